"""From a basis, a penalty and a loss to candidates.

With HᵀMH = UΣUᵀ and Z = H_l U (I + λΣ)^(−1/2), the penalty is part of the norm, and what is left
is a linear model on the labeled rows' Z. One eigendecomposition serves every graph weight λ.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from scipy import linalg

from app.learn.candidates import Candidate
from app.learn.folds import Folds
from app.learn.framework.bases import Basis, has_width, make_basis, typical_distance
from app.learn.framework.functions import Expansion
from app.learn.framework.losses import LinearFit
from app.learn.framework.params import BasisParams, PenaltyParams
from app.learn.framework.penalties import Penalty, penalty_matrix
from app.learn.problem import Array, Matrix, Problem
from app.learn.sample import Sample, take_sample

Loss: TypeAlias = Callable[[Array, Problem, Any, Folds], Iterator[LinearFit]]
MakePenalty: TypeAlias = Callable[[Matrix, Any, np.random.Generator], Penalty]

# Settings to try, the default first. Widths are multiples of the typical distance between rows.
WIDTHS = (1.0, 0.5, 2.0)
GRAPH_WEIGHTS = (3.0, 0.3, 30.0)


@dataclass(frozen=True, eq=False)
class Space:
    """The labeled rows in a basis, turned so that the penalty is diagonal."""

    sample: Sample
    basis: Basis
    features: Array  # (l, m) H_l U
    rotation: Array | None  # (m, m) U; None with no penalty
    roughness: Array  # (m,) Σ

    def candidate(
        self, fit: LinearFit, shrink: Array, used: dict[str, Any], eligible: bool = True
    ) -> Candidate:
        """For a fit on `features · shrink`."""
        used = self.sample.params | self.basis.params | fit.params | used
        build = partial(self._build, fit, shrink)
        return Candidate(used, fit.held_out, build, self.sample.has_unlabeled, eligible)

    def _build(self, fit: LinearFit, shrink: Array) -> Expansion:
        weights, offsets = fit.solve()
        weights = weights * shrink[:, None]
        if self.rotation is not None:
            weights = self.rotation @ weights
        coefficients = self.basis.coefficients(weights)
        return Expansion(self.sample.scaling, self.basis.functions, coefficients, offsets)


def supervised(
    problem: Problem, params: Any, folds: Folds, *, loss: Loss, eligible=True
) -> Iterator[Candidate]:
    """Candidates that see only the labeled rows."""
    for space in plain_spaces(problem, params):
        for fit in loss(space.features, problem, params, folds):
            yield space.candidate(fit, np.ones(1), {"graph_weight": 0}, eligible)


def semi_supervised(
    problem: Problem, params: Any, folds: Folds, *, penalty: MakePenalty, loss: Loss
) -> Iterator[Candidate]:
    if params.graph_weight != 0:
        space = penalised_space(problem, params, penalty)
        for weight in [params.graph_weight] if params.graph_weight else GRAPH_WEIGHTS:
            shrink = (1 + weight * space.roughness) ** -0.5
            for fit in loss(space.features * shrink, problem, params, folds):
                yield space.candidate(fit, shrink, {"graph_weight": weight})
    yield from supervised(problem, params, folds, loss=loss, eligible=not params.graph_weight)


def plain_spaces(problem: Problem, params: BasisParams) -> Iterator[Space]:
    sample = take_sample(problem, params.scaling, 0)
    for width in _widths(sample, problem, params):
        basis = make_basis(sample.X, sample.labeled, params, width, problem.rng("basis"))
        features = basis.features(sample.X).astype(np.float64)
        yield Space(sample, basis, features, None, np.zeros(basis.size))


def penalised_space(problem: Problem, params: Any, make_penalty: MakePenalty) -> Space:
    problem.progress("graph", 0.02)
    sample = take_sample(problem, params.scaling, params.sample_rows)
    penalty = make_penalty(sample.X, params, problem.rng("graph"))

    problem.progress("features", 0.2)
    width = _widths(sample, problem, params)[0]
    basis = make_basis(sample.X, sample.labeled, params, width, problem.rng("basis"))
    H = basis.features(sample.X)

    matrix = penalty_matrix(H, penalty, lambda done: problem.progress("solve", 0.4 + 0.3 * done))
    roughness, rotation = linalg.eigh(matrix, lower=False, driver="evd", overwrite_a=True)
    features = (H[sample.labeled] @ rotation).astype(np.float64)
    return Space(sample, basis, features, rotation, np.maximum(roughness, 0, dtype=np.float64))


def _widths(sample: Sample, problem: Problem, params: BasisParams) -> list[float]:
    if params.kernel_width or not has_width(params):
        return [params.kernel_width or 1.0]
    distance = typical_distance(sample.X, problem.rng("width"))
    return [distance * multiple for multiple in WIDTHS]
