"""Fitted functions: what a stored model evaluates. They need only numpy and scipy."""

from typing import Protocol

import numpy as np
from scipy import sparse

from app.learn.matrices import dense, in_blocks, squared_norms, unit_rows
from app.learn.problem import Array, Matrix
from app.learn.stored import stored


class Step(Protocol):
    def apply(self, X: Matrix) -> Matrix:
        """Float32 values for each row, which depend on that row alone."""


@stored
class Gaussians:
    """exp(−rate·‖x − centre‖²) + bias."""

    doubled: Matrix  # (d, m) twice the centres
    norms: Array  # (m,) the centres' squared norms
    rates: Array  # (m,)
    bias: float

    def apply(self, X: Matrix) -> Array:
        values = dense(X @ self.doubled)
        values -= self.norms
        values -= squared_norms(X)[:, None]
        values *= self.rates
        # The floor keeps out subnormal numbers, which slow every later product.
        np.exp(values.clip(-30, 0, out=values), out=values)
        if self.bias:
            values += self.bias
        return values


@stored
class Sigmoids:
    """sigmoid(2t) with t = x·direction + offset, as (1 + tanh t)/2, which numpy vectorises."""

    directions: Matrix  # (d, m)
    offsets: Array  # (m,)

    def apply(self, X: Matrix) -> Array:
        values = dense(X @ self.directions)
        values += self.offsets
        np.tanh(values, out=values)
        values += 1
        values *= 0.5
        return values


@stored
class Polynomials:
    """(x·direction + 1)^degree, of the row itself or of the row at length 1."""

    directions: Matrix  # (d, m)
    degree: int
    unit_length: bool

    def apply(self, X: Matrix) -> Array:
        values = dense((unit_rows(X) if self.unit_length else X) @ self.directions)
        values += 1
        if self.degree == 1:
            return values
        largest = 1e9 ** (1 / self.degree)  # a wild row must not overflow
        base = values.clip(-largest, largest)
        for power in range(self.degree - 1):
            np.multiply(values if power else base, base, out=values)
        return values


@stored
class Expansion:
    """Scores that are a weighted sum of what some steps make of the row."""

    steps: tuple[Step, ...]
    weights: Array  # (m, C) float32
    offsets: Array  # (C,)

    def scores(self, X: Matrix) -> Array:
        return in_blocks(self._block_scores, X, len(self.weights))

    def _block_scores(self, X: Matrix) -> Array:
        for step in self.steps:
            X = step.apply(X)
        scores: Array = X @ self.weights + self.offsets
        return scores


def gaussians(centres: Matrix, rates: Array | float, bias: float = 0.0) -> Gaussians:
    rates = np.full(centres.shape[0], rates, np.float32)
    return Gaussians(as_columns(centres * 2), squared_norms(centres), rates, bias)


def as_columns(rows: Matrix) -> Matrix:
    """The transpose, laid out so that multiplying by it needs no conversion."""
    columns = rows.T.astype(np.float32)
    return columns.tocsr() if sparse.issparse(rows) else np.ascontiguousarray(columns)
