"""The suite, and fitting `auto` on a draw."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from app.learn.fitting import fit
from app.learn.problem import Problem
from benchmarks import datasets

DEVELOPMENT = [
    "usps_roweis",
    "cbcl",
    "yaleb",
    "coil20",
    "isolet",
    "pendigits",
    "magic",
    "sonar",
    "pima",
]
CONFIRMATION = ["mnist", "optdigits", "phoneme", "ionosphere", "wine"]
LABEL_COUNTS = (5, 25)
ERROR_FLOOR = 0.005


@dataclass(frozen=True)
class Run:
    folder: Path
    sets: list[str]
    first_seed: int
    plot: Path | None

    def datasets(self):
        return (datasets.load(self.folder, name) for name in self.sets)

    def seeds(self, count):
        return range(self.first_seed, self.first_seed + count)


def fit_auto(dataset, draw, params=None, labels=None, **options):
    """The fit, and its answers for the draw's new rows. Labeled rows come first in the data."""
    y = dataset.y[draw.labeled] if labels is None else labels
    is_class = y.dtype.kind in "iu"
    classes = tuple(map(str, range(dataset.y.max() + 1))) if is_class else ()
    y = y.astype(int if is_class else float)
    problem = Problem(dataset.X[draw.training], np.arange(len(y)), y, classes, **options)
    result = fit(problem, "auto", params or {})
    return result, result.model.predict(dataset.X[draw.new])


def error(dataset, draw, predictions):
    return float(np.mean(predictions != dataset.y[draw.new]))


def auto_error(dataset, draw, params=None, **options):
    return error(dataset, draw, fit_auto(dataset, draw, params, **options)[1].predictions)


def ratio(errors, others):
    """The geometric mean of error ratios, with errors floored so that no zero decides it."""
    ratios = np.maximum(errors, ERROR_FLOOR) / np.maximum(others, ERROR_FLOOR)
    return float(np.exp(np.log(ratios).mean()))


def percent(values):
    return [f"{100 * value:.1f}" for value in values]


def print_table(header, rows):
    for cells in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, cells)), "|")
    print(flush=True)
