"""From a basis, a penalty and a loss to candidates.

With HᵀMH = UΣUᵀ and Z = H_l U (I + λΣ)^(−1/2), the penalty is part of the norm, and what is left
is a linear model on the labeled rows' Z. One eigendecomposition serves every graph weight λ.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from scipy import linalg

from app.learn.candidates import Candidate
from app.learn.framework.bases import FEW_ROWS, Basis, basis_choices, basis_size, make_basis
from app.learn.framework.losses import LinearFit
from app.learn.framework.penalties import Penalty, penalty_matrix
from app.learn.functions import Expansion
from app.learn.geometry.neighbors import nearest_neighbors
from app.learn.matrices import sample_rows
from app.learn.parameters import worth_trying
from app.learn.problem import Array, Problem
from app.learn.sample import Sample, take_sample, typical_distance
from app.learn.validation.folds import Folds

# An algorithm's parameters inherit from those of its parts, and each part reads its own.
Loss: TypeAlias = Callable[[Array, Problem, Any, Folds], Iterator[LinearFit]]
MakePenalty: TypeAlias = Callable[[Array, Any, np.random.Generator], Penalty]

# Graph weights to try, the default first, as multiples of n / tr(HᵀMH).
_GRAPH_WEIGHTS = (0.7, 7.0, 0.07)
# The plain Laplacian is chosen where the basis cannot spike at a label, so it can weigh more.
_PLAIN_FACTOR = 3
_COMPONENTS = 64


@dataclass(frozen=True, eq=False)
class Space:
    """The labeled rows' features, on axes along which the penalty is diagonal."""

    sample: Sample
    basis: Basis
    features: Array  # (l, m) H_l U
    rotation: Array | None  # (m, m) U; None with no penalty
    roughness: Array  # (m,) Σ

    def shrink(self, graph_weight: float) -> Array:
        return (1 + graph_weight * self.roughness) ** -0.5

    def candidate(self, fit: LinearFit, shrink: Array) -> Candidate:
        """For a fit on `features · shrink`."""

        def build() -> Expansion:
            weights, offsets = fit.solve()
            weights = weights * shrink[:, None]
            if self.rotation is not None:
                weights = self.rotation @ weights
            steps = (*self.sample.steps, self.basis.functions)
            return Expansion(steps, self.basis.coefficients(weights), offsets)

        used = self.basis.params | self.sample.params | fit.params
        return Candidate(used, fit.held_out, build, self.sample.has_unlabeled)


def supervised(problem: Problem, params: Any, folds: Folds, *, loss: Loss) -> Iterator[Candidate]:
    """Candidates with no penalty, fitted on the labeled rows alone."""
    sample = take_sample(problem, params.scaling, 0)
    choices = worth_trying(basis_choices(sample.X, params, problem.rng("width")), problem, folds)
    for done, choice in enumerate(choices):
        problem.progress("labels-only", 0.75 + 0.15 * done / len(choices))
        basis = make_basis(sample, choice, problem.rng("basis"))
        features = basis.features(sample.X).astype(np.float64)
        space = Space(sample, basis, features, None, np.zeros(basis.size))
        for fit in loss(features, problem, params, folds):
            yield space.candidate(fit, np.ones(basis.size))


def semi_supervised(
    problem: Problem, params: Any, folds: Folds, *, penalty: MakePenalty, loss: Loss
) -> Iterator[Candidate]:
    """Candidates for a few graph weights, then the labels-only ones."""
    if params.graph_weight != 0:
        space = penalised_space(problem, params, penalty)
        unit = min(space.sample.X.shape[0] / (float(space.roughness.sum()) + 1e-30), 1e7)
        unit *= _PLAIN_FACTOR if space.basis.params.get("laplacian") == "plain" else 1
        weights = worth_trying([unit * weight for weight in _GRAPH_WEIGHTS], problem, folds)
        for done, weight in enumerate([params.graph_weight] if params.graph_weight else weights):
            problem.progress("solve", 0.6 + 0.05 * done)
            shrink = space.shrink(weight)
            for fit in loss(space.features * shrink, problem, params, folds):
                candidate = space.candidate(fit, shrink)
                yield replace(candidate, params=candidate.params | {"graph_weight": weight})
    yield from labels_only(problem, params, folds, loss)


def labels_only(problem: Problem, params: Any, folds: Folds, loss: Loss) -> Iterator[Candidate]:
    """The graph weight 0. It competes unless another weight was asked for."""
    for candidate in supervised(problem, params, folds, loss=loss):
        used = candidate.params | {"graph_weight": 0.0}
        yield replace(candidate, params=used, eligible=not params.graph_weight)


def penalised_space(problem: Problem, params: Any, make_penalty: MakePenalty) -> Space:
    problem.progress("graph", 0.02)
    sample = take_sample(problem, params.scaling, params.sample_rows)
    params = _suited(params, sample, problem.rng("shape"))
    # Neighbours in the leading components are quicker to find, and less noisy.
    projected = sample.projected(_COMPONENTS, problem.rng("components"))
    penalty = make_penalty(projected.X, params, problem.rng("graph"))
    sample = projected if params.project else sample

    problem.progress("features", 0.15)
    choice = basis_choices(sample.X, params, problem.rng("width"))[0]
    basis = make_basis(sample, choice, problem.rng("basis"))
    H = basis.features(sample.X)

    matrix = penalty_matrix(H, penalty, lambda done: problem.progress("solve", 0.3 + 0.25 * done))
    roughness, rotation = linalg.eigh(matrix, lower=False, driver="evd", overwrite_a=True)
    features = (H[sample.labeled] @ rotation).astype(np.float64)
    return Space(sample, basis, features, rotation, np.maximum(roughness, 0, dtype=np.float64))


def _suited(params: Any, sample: Sample, rng: np.random.Generator) -> Any:
    """Fill in what was left out so that the basis can follow the graph.

    Far fewer functions than rows follow it better in few dimensions. Rows on a thin shape, whose
    neighbours are close, need narrow functions. In neither case can the basis follow √degree from
    row to row, as the normalised Laplacian asks.
    """
    rows, columns = sample.X.shape
    coarse = rows > max(FEW_ROWS, basis_size(params, rows, len(sample.labeled), columns))
    some = sample.X[sample_rows(rows, 1000, rng)]
    typical = typical_distance(some, rng)
    reach = 3 * float(np.median(nearest_neighbors(some, 10, rng)[1][:, -1])) ** 0.5
    thin = reach < typical
    suited = {
        "project": coarse,
        "laplacian": "plain" if coarse or thin else "normalized",
        "kernel_width": max(reach, typical / 5) if thin else None,
    }
    return params.model_copy(update={k: suited[k] for k, v in params if k in suited and v is None})
