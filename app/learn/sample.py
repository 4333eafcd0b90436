"""The scaled rows that an algorithm learns from: all labeled ones, and a bounded number more."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from app.learn.functions import Step
from app.learn.geometry.projection import principal_components
from app.learn.geometry.scaling import ScalingKind, fit_scaling, suitable_kind
from app.learn.matrices import sample_rows, squared_norms
from app.learn.problem import Array, Matrix, Problem


@dataclass(frozen=True, eq=False)
class Sample:
    scaling: ScalingKind
    steps: tuple[Step, ...]  # what was done to the rows
    X: Matrix
    labeled: Array  # (l,) positions in X

    def projected(self, count: int, rng: np.random.Generator) -> "Sample":
        """Dense rows, on at most `count` principal components."""
        step = principal_components(self.X, count, rng)
        return replace(self, steps=(*self.steps, step), X=step.apply(self.X))

    @property
    def has_unlabeled(self) -> bool:
        return bool(self.X.shape[0] > len(self.labeled))

    @property
    def params(self) -> dict[str, Any]:
        """The parameters that it settles, as used."""
        rows = {"sample_rows": self.X.shape[0]} if self.has_unlabeled else {}
        return {"scaling": self.scaling} | rows


def take_sample(problem: Problem, kind: ScalingKind | None, most_rows: int) -> Sample:
    """With `most_rows` 0, unlabeled rows serve only to find the columns' scales."""
    scaling = fit_scaling(problem, kind or suitable_kind(problem))
    room = max(most_rows - len(problem.labeled), 0)
    others = problem.unlabeled[sample_rows(len(problem.unlabeled), room, problem.rng("sample"))]
    rows = np.union1d(problem.labeled, others)
    X = problem.X if len(rows) == problem.n_rows else problem.X[rows]
    return Sample(
        scaling.kind, (scaling,), scaling.apply(X), np.searchsorted(rows, problem.labeled)
    )


def typical_distance(X: Matrix, rng: np.random.Generator) -> float:
    """The root mean squared distance between two rows."""
    rows = X[sample_rows(X.shape[0], 2000, rng)].astype(np.float64)
    mean = np.asarray(rows.mean(axis=0))
    variance = squared_norms(rows).mean() - mean @ mean
    return float(np.sqrt(2 * variance)) if variance > 1e-11 else 1.0
