"""Errors and time beside the seven peers, at 5 and 25 labels per class."""

import time

import numpy as np

from benchmarks import datasets, peers
from benchmarks.accuracy.common import (
    CONFIRMATION,
    ERROR_FLOOR,
    LABEL_COUNTS,
    auto_error,
    error,
    percent,
    print_table,
    ratio,
)

DRAWS = 3


def suite(run):
    cases = [_case(run, dataset, count) for dataset in run.datasets() for count in LABEL_COUNTS]
    names = ["auto", "no images", *peers.CLASSIFIERS]
    rows = [
        [c["set"], c["labels"], *percent(c[n] for n in names), f"{c['time']:.2f}"] for c in cases
    ]
    print_table(["Set", "Labels", *names, "Time"], rows)

    groups = {
        "All sets": (cases, "auto"),
        "All sets, `find_images` off": (cases, "no images"),
        "Confirmation sets": ([c for c in cases if c["set"] in CONFIRMATION], "auto"),
        "Image sets, with `image_shape`": ([c for c in cases if "shaped" in c], "shaped"),
    }
    rows = [[title, *_ratios(*group)] for title, group in groups.items() if group[0]]
    print_table(["Error ratio", "To the best single peer", "To the best for each case"], rows)
    if run.plot:
        _plot(cases, run.plot)


def _case(run, dataset, count):
    draws = [_draw(dataset, datasets.draw(dataset.y, count, seed)) for seed in run.seeds(DRAWS)]
    means = {name: np.mean([draw[name] for draw in draws]) for name in draws[0]}
    return {"set": dataset.name, "labels": count, **means}


def _draw(dataset, draw):
    """Each tool's error, and `auto`'s time as a share of the seven peers' together."""
    prepared = peers.scaled(dataset, draw)
    started = time.perf_counter()
    errors = {
        name: error(dataset, draw, peer(*prepared)) for name, peer in peers.CLASSIFIERS.items()
    }
    between = time.perf_counter()
    errors["auto"] = auto_error(dataset, draw)
    errors["time"] = (time.perf_counter() - between) / (between - started)
    errors["no images"] = auto_error(dataset, draw, {"find_images": False})
    if dataset.image_shape:
        errors["shaped"] = auto_error(dataset, draw, image_shape=dataset.image_shape)
    return errors


def _ratios(cases, name):
    ours = [case[name] for case in cases]
    theirs = {peer: [case[peer] for case in cases] for peer in peers.CLASSIFIERS}
    best = max(theirs, key=lambda peer: ratio(ours, theirs[peer]))
    each = np.min(list(theirs.values()), axis=0)
    return f"{ratio(ours, theirs[best]):.2f} ({best})", f"{ratio(ours, each):.2f}"


def _plot(cases, path):
    import matplotlib.pyplot as plt  # only `make bench-setup` installs it

    figure, panels = plt.subplots(1, 2, figsize=(10, 5), sharey=True, layout="constrained")
    for panel, count in zip(panels, LABEL_COUNTS, strict=True):
        shown = [case for case in cases if case["labels"] == count][::-1]
        styles = {peer: {"color": "0.7", "s": 18} for peer in peers.CLASSIFIERS}
        styles["no images"] = {"edgecolor": "C0", "facecolor": "none", "s": 50}
        styles["auto"] = {"color": "C0", "s": 50}
        titles = {"SVC": "each peer", "no images": "auto, find_images off", "auto": "auto"}
        for name, style in styles.items():
            errors = [100 * max(case[name], ERROR_FLOOR) for case in shown]
            panel.scatter(errors, [case["set"] for case in shown], label=titles.get(name), **style)
        panel.set(xscale="log", title=f"{count} labels per class", xlabel="Error on new rows (%)")
        panel.set_xticks([0.5, 1, 2, 5, 10, 20, 50], ["≤0.5", 1, 2, 5, 10, 20, 50])
        panel.grid(axis="y", color="0.92")
        panel.set_axisbelow(True)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    figure.savefig(path, dpi=90)
