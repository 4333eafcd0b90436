"""What the sections share. A section yields cells, which `page` sets out as tables."""

import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from app.learn.fitting import fit
from app.learn.problem import Problem
from app.learn.registry import ALGORITHMS
from app.learn.validation.folds import Folds
from benchmarks.datasets import Draw, load


@dataclass(frozen=True)
class Run:
    data: Path
    effort: int  # multiplies every number of draws

    def load(self, name):
        return load(self.data, name)

    def seeds(self, count):
        return range(count * self.effort)


def cell(table, row, column, values, digits=1):
    """The mean of one figure over draws."""
    mean = round(float(np.mean(values)), digits)
    return {"table": table, "row": row, "column": str(column), "value": mean, "draws": len(values)}


def stratified(y, per_class, new_share, seed, most_per_class=None):
    """Of each class's rows, a share is new, `per_class` are labeled, and the rest unlabeled."""
    rng, parts = np.random.default_rng(seed), []
    for label in np.unique(y):
        rows = rng.permutation(np.flatnonzero(y == label))[:most_per_class]
        new, rest = np.split(rows, [round(new_share * len(rows))])
        parts.append((rest[:per_class], rest[per_class:], new))
    return Draw(*(np.concatenate(part) for part in zip(*parts, strict=True)))


def problem_of(X, y, draw, **options):
    classes = tuple(map(str, range(y.max() + 1)))
    labeled = np.arange(len(draw.labeled))
    return Problem(X[draw.training], labeled, y[draw.labeled].astype(int), classes, **options)


def validated(problem, algorithm, params):
    """A predictor fitted as the service fits it."""
    model = fit(problem, algorithm, params).model
    return lambda X: model.predict(X).predictions


def unvalidated(problem, algorithm, params):
    """A predictor from fixed settings, without the refits that estimate its accuracy."""
    method, no_folds = ALGORITHMS[algorithm], Folds(np.full(len(problem.y), -1))
    scorer = next(iter(method.candidates(problem, method.params(**params), no_folds))).build()
    return lambda X: scorer.scores(X).argmax(axis=1)


def cpu_timed(call, *args, **kwargs):
    """(CPU seconds, result)"""
    start = time.process_time()
    result = call(*args, **kwargs)
    return time.process_time() - start, result
