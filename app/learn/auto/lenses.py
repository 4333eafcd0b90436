"""Views of the data, each with the training rows as it sees them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from app.learn.auto.blend import Step, View
from app.learn.compiled import compiled, read_only
from app.learn.geometry.projection import Projection, principal_components
from app.learn.geometry.scaling import measured_columns
from app.learn.matrices import squared_norms, unit_rows
from app.learn.problem import Array, Matrix, Problem
from app.learn.stored import stored

_COMPONENTS = 160
_KNOTS = 33


@stored
class UnitRows:
    def apply(self, X: Matrix) -> Matrix:
        return unit_rows(X)


@stored
class Ranks:
    """Each measured column as its place among the training rows, which tames long tails."""

    knots: Array  # (d, k) ascending values
    ranks: Array  # (d, k) what each becomes

    def __post_init__(self) -> None:
        if self.knots.shape != self.ranks.shape or not self.knots.size:
            raise ValueError("knots and ranks differ in shape")

    def apply(self, X: Array) -> Array:
        result = np.array(X, np.float32, order="C")
        _interpolate(result, self.knots, self.ranks)
        return result


@dataclass(frozen=True, eq=False)
class Lens:
    problem: Problem
    name: str
    view: View | None  # None: the rows as given
    sample: Matrix  # rows drawn without regard to labels, so what is learned here can be reused
    labeled: Matrix

    def then(self, name: str, *steps: Step) -> Self:
        view, sample, labeled = self.view, self.sample, self.labeled
        for step in steps:
            view, sample, labeled = View(view, step), step.apply(sample), step.apply(labeled)
        return type(self)(self.problem, name, view, sample, labeled)

    @property
    def path(self) -> View:
        assert self.view is not None
        return self.view

    @cached_property
    def mean(self) -> Array:
        return np.asarray(self.sample.mean(axis=0))

    @cached_property
    def variance(self) -> float:
        """The sample's total variance, or 1 where it has none."""
        mean_square = float(squared_norms(self.sample).mean())
        variance = mean_square - float(self.mean @ self.mean)
        return variance if variance > 1e-6 * mean_square else 1.0

    def leading(self, count: int) -> Self:
        """The leading principal components."""
        return self.then(self.name, self._rescaled(count, 0))

    def balanced(self, count: int) -> Self:
        """Half whitened, so that a few strong directions do not decide every distance."""
        # With few columns, a row's length is too much of what is known about it to drop.
        unit = [UnitRows()] if self.sample.shape[1] >= 16 else []
        return self.then(f"{self.name}, half whitened", self._rescaled(count, 0.5), *unit)

    def whitened(self) -> Self:
        """Every component alike: what finds a face, when lighting holds most of the variance."""
        return self.then(f"{self.name}, whitened", self._rescaled(_COMPONENTS, 1), UnitRows())

    def _rescaled(self, count: int, power: float) -> Projection:
        components, spreads = self._components
        factors = (spreads[:count] + 0.01 * spreads[0] + 1e-12) ** -power
        return Projection(components.axes[:, :count] * factors, components.offset[:count] * factors)

    @cached_property
    def _components(self) -> tuple[Projection, Array]:
        def find() -> tuple[Projection, Array]:
            found = principal_components(self.sample, _COMPONENTS, self.problem.rng(self.name))
            return found, found.apply(self.sample).std(axis=0)

        return self.problem.reuse(f"components of {self.name}", find)


def fit_ranks(scaled: Lens) -> Ranks:
    ordered = np.sort(scaled.sample.T, axis=1)
    knots = ordered[:, np.linspace(0, ordered.shape[1] - 1, _KNOTS).astype(int)]
    # Tied values share their middle rank. A uniform variable spans √12 standard deviations.
    below = (knots[:, None, :] < knots[:, :, None]).mean(axis=2)
    up_to = (knots[:, None, :] <= knots[:, :, None]).mean(axis=2)
    measured = measured_columns(scaled.problem)
    span = np.sqrt(12 * ordered[measured].var(axis=1).mean())
    ranks = np.where(measured[:, None], (below + up_to - 1) / 2 * span, knots)
    return Ranks(np.ascontiguousarray(knots), np.ascontiguousarray(ranks, np.float32))


@compiled(
    f"void(f4[:, ::1], {read_only('f4', 2)}, {read_only('f4', 2)})", nogil=True, boundscheck=True
)
def _interpolate(X: Array, knots: Array, ranks: Array) -> None:
    last = knots.shape[1] - 1
    for i in range(X.shape[0]):
        for j in range(X.shape[1]):
            value = min(max(X[i, j], knots[j, 0]), knots[j, last])
            above = np.searchsorted(knots[j], value)
            X[i, j] = ranks[j, above]
            if value < knots[j, above]:
                share = (knots[j, above] - value) / (knots[j, above] - knots[j, above - 1])
                X[i, j] -= share * (ranks[j, above] - ranks[j, above - 1])
