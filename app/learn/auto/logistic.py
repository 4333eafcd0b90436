"""Logistic regression: for tables whose columns add up on the scale of log odds."""

from collections.abc import Iterator

import numpy as np

from app.learn.auto.blend import single
from app.learn.auto.lenses import Lens
from app.learn.candidates import Candidate
from app.learn.problem import Array
from app.learn.validation.folds import Folds


def logistic(lens: Lens, folds: Folds) -> Iterator[Candidate]:
    from sklearn.linear_model import LogisticRegression  # slow to import, and only fits need it

    X, y = lens.labeled, lens.problem.y
    # The usual strength for columns of unit variance, halved since labels are few.
    cost = 0.5 / max(float(lens.sample.var(axis=0).max()), 1e-6)
    model = LogisticRegression(C=cost, tol=1e-3, max_iter=300)

    def solve(rows: Array) -> tuple[Array, Array]:
        model.fit(X[rows], y[rows])
        # With two classes there is one row of weights, for the second class.
        padding = (len(model.classes_) - len(model.coef_), 0)
        return np.pad(model.coef_.T, ((0, 0), padding)), np.pad(model.intercept_, padding)

    everyone, held_out = np.arange(len(y)), np.full(lens.problem.targets.shape, np.nan)
    for group in folds.outer:
        weights, offsets = solve(np.delete(everyone, group))
        held_out[group] = X[group] @ weights + offsets
    fitted = single(lens.path, *solve(everyone))
    yield Candidate({"model": f"logistic on {lens.name}"}, held_out, lambda: fitted, False)
