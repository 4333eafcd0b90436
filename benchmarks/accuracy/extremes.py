"""One label per class, every row labeled, a rare class, and regression."""

import numpy as np
import polars as pl

from benchmarks import datasets, peers
from benchmarks.accuracy.common import auto_error, error, fit_auto, percent, print_table


def one_label(run):
    _beside(run, 1, 5, "Poisson")


def all_labels(run):
    _beside(run, None, 1, "SVC")


def _beside(run, per_class, n_draws, peer):
    def errors(dataset, seed):
        draw = datasets.draw(dataset.y, per_class, seed, equal=True)
        theirs = peers.CLASSIFIERS[peer](*peers.scaled(dataset, draw))
        return auto_error(dataset, draw), error(dataset, draw, theirs)

    table = {d.name: np.mean([errors(d, s) for s in run.seeds(n_draws)], 0) for d in run.datasets()}
    table["mean"] = np.mean(list(table.values()), axis=0)
    print_table(["Set", "auto", peer], [[name, *percent(pair)] for name, pair in table.items()])


def rare_class(run):
    """One class of each large set against the rest, thinned to 2% of the rows; 250 labels."""
    table = {}
    for dataset in run.datasets():
        if len(dataset.y) >= 5000:
            table[dataset.name] = np.mean([_rare(dataset, seed) for seed in run.seeds(5)], axis=0)
    table["mean"] = np.mean(list(table.values()), axis=0)
    rows = [[name, *percent(pair)] for name, pair in table.items()]
    print_table(["Balanced accuracy", "auto", "Class-weighted SVC"], rows)


def _rare(dataset, seed):
    rng = np.random.default_rng(seed)
    is_rare = dataset.y == rng.integers(1, dataset.y.max() + 1)
    common, rare = (rng.permutation(np.flatnonzero(rows)) for rows in (~is_rare, is_rare))
    draw = datasets.Draw(
        np.r_[common[:245], rare[:5]],
        np.r_[common[245:2940], rare[5:60]],
        np.r_[common[2940:3440], rare[60:560]],
    )
    dataset = datasets.Dataset(dataset.name, dataset.X, is_rare.astype(int), None, {})
    ours = fit_auto(dataset, draw, class_weight="balanced")[1].predictions
    theirs = peers.tuned_svc(*peers.scaled(dataset, draw), class_weight="balanced")
    y = dataset.y[draw.new]
    return [np.mean([np.mean(guess[y == k] == k) for k in (0, 1)]) for guess in (ours, theirs)]


def regression(run):
    rows = []
    for name in ("concrete", "abalone", "california_housing"):
        dataset = _regression_set(run.folder, name)
        for count in (25, 100, 500):
            figures = np.mean([_regress(dataset, count, seed) for seed in run.seeds(10)], axis=0)
            rows.append([name, count, *percent(figures)])
    header = ["Set", "Labels", "auto R² (%)", "Kernel ridge", "Forest", "90% intervals cover"]
    print_table(header, rows)


def _regression_set(folder, name):
    if (folder / f"{name}.npz").exists():
        return datasets.load(folder, name)
    table = pl.read_csv(folder / f"{name}.csv.gz")
    features = table[:, :-1].to_dummies(pl.selectors.string()).fill_null(strategy="mean")
    return datasets.Dataset(name, features.to_numpy(), table[:, -1].to_numpy() * 1.0, None, {})


def _regress(dataset, count, seed):
    whole = datasets.draw(dataset.y, None, seed)
    draw = datasets.Draw(*np.split(whole.labeled, [count]), whole.new)
    measured = np.array([len(np.unique(column)) > 2 for column in dataset.X.T])
    answers, y = fit_auto(dataset, draw, measured=measured)[1], dataset.y[draw.new]
    prepared = peers.scaled(dataset, draw)
    guesses = (
        answers.predictions,
        peers.tuned_kernel_ridge(*prepared),
        peers.regression_forest(*prepared),
    )
    low, high = answers.intervals.T
    return *(1 - np.mean((g - y) ** 2) / y.var() for g in guesses), np.mean(
        (low <= y) & (y <= high)
    )
