"""Suggested labels against random ones, and finding labels that were flipped."""

import numpy as np

from benchmarks import datasets
from benchmarks.accuracy.common import auto_error, error, fit_auto, percent, print_table, ratio

ROUNDS = 4


def suggestions(run):
    table = {
        dataset.name: np.mean([_loop(dataset, seed) for seed in run.seeds(3)], axis=0)
        for dataset in run.datasets()
        if dataset.y.max() > 1
    }
    rows = [[name, *percent(figures)] for name, figures in table.items()]
    print_table(["Set", "Random", "Suggested", "Reported after suggestions"], rows)
    for title, left_out in (("Error ratio", None), ("Without coil20", "coil20")):
        random, suggested, _ = np.transpose([v for name, v in table.items() if name != left_out])
        print(f"{title}: {ratio(suggested, random):.2f}\n")


def _loop(dataset, seed):
    start = datasets.draw(dataset.y, 2, seed, equal=True)
    batch, training = len(start.labeled), start.training
    random = auto_error(
        dataset, datasets.Draw(*np.split(training, [batch * (ROUNDS + 1)]), start.new)
    )
    draw = start
    for _ in range(ROUNDS + 1):
        result, answers = fit_auto(dataset, draw, first_labels=np.arange(len(draw.labeled)) < batch)
        picked = draw.training[[item.row for item in result.findings.suggestions(batch)]]
        rest = draw.unlabeled[~np.isin(draw.unlabeled, picked)]
        draw = datasets.Draw(np.r_[draw.labeled, picked], rest, draw.new)
    return random, error(dataset, draw, answers.predictions), 1 - result.metrics["accuracy"]


def suspects(run):
    rows = []
    for name in ("optdigits", "pendigits"):
        dataset = datasets.load(run.folder, name)
        rows.append(
            [name, *percent([np.mean([_flipped_found(dataset, s) for s in run.seeds(10)])])]
        )
    print_table(["Set", "Flipped labels among the top 50 suspects (%)"], rows)


def _flipped_found(dataset, seed):
    rng = np.random.default_rng(seed)
    draw = datasets.draw(dataset.y, 50, seed, equal=True)
    labels, flipped = dataset.y[draw.labeled].astype(int), rng.choice(500, 50, replace=False)
    labels[flipped] = (labels[flipped] + rng.integers(1, 10, 50)) % 10
    found = fit_auto(dataset, draw, labels=labels)[0].findings.suspects(50)
    return np.isin([item.row for item in found], flipped).sum() / 50
