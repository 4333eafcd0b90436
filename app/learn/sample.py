"""The scaled rows that an algorithm learns from: all labeled ones, and a bounded number more."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from app.learn.matrices import sample_rows
from app.learn.problem import Array, Matrix, Problem
from app.learn.scaling import Scaling, ScalingKind, fit_scaling, suitable_kind


@dataclass(frozen=True, eq=False)
class Sample:
    scaling: Scaling
    X: Matrix  # scaled
    labeled: Array  # (l,) positions in X

    @property
    def has_unlabeled(self) -> bool:
        return bool(self.X.shape[0] > len(self.labeled))

    @property
    def params(self) -> dict[str, Any]:
        return {"scaling": self.scaling.kind}


def take_sample(problem: Problem, kind: ScalingKind | None, most_rows: int) -> Sample:
    """With `most_rows` 0, unlabeled rows serve only to find the columns' scales."""
    scaling = fit_scaling(problem, kind or suitable_kind(problem))
    room = max(most_rows - len(problem.labeled), 0)
    others = problem.unlabeled[sample_rows(len(problem.unlabeled), room, problem.rng("sample"))]
    rows = np.union1d(problem.labeled, others)
    X = problem.X if len(rows) == problem.n_rows else problem.X[rows]
    return Sample(scaling, scaling.apply(X), np.searchsorted(rows, problem.labeled))
