"""Semi-supervised ELM: `‖Y − H_l w‖² + λ tr(FᵀLF)`, with no penalty on ‖w‖².

Of the many solutions it takes the shortest, which is the limit of a vanishing ridge.
"""

from collections.abc import Iterator

from app.learn.candidates import Algorithm, Candidate
from app.learn.framework.losses import LinearFit, ridge_fit
from app.learn.framework.memory import memory
from app.learn.framework.params import GraphParams, NodeParams
from app.learn.framework.penalties import graph_penalty
from app.learn.framework.recipe import labels_only, penalised_space
from app.learn.problem import Array, Problem
from app.learn.solvers.ridge import RidgePath
from app.learn.validation.folds import Folds

# The vanishing ridge, as a share of the largest eigenvalue: just above single-precision noise.
_VANISHING = 3e-7
_GRAPH_WEIGHTS = (0.01, 1e-3, 0.1, 1.0)


class SelmParams(GraphParams, NodeParams):
    pass


def _candidates(problem: Problem, params: SelmParams, folds: Folds) -> Iterator[Candidate]:
    if params.graph_weight != 0:
        space = penalised_space(problem, params, graph_penalty)
        # On axes where the penalty is ‖w‖², the graph weight is a ridge.
        shrink = (space.roughness + _VANISHING * max(space.roughness.max(), 1e-3)) ** -0.5
        Z = space.features * shrink
        path = RidgePath.from_features(Z)
        for weight in [params.graph_weight] if params.graph_weight else _GRAPH_WEIGHTS:
            ridge = max(weight, 1e-12 * path.scale)
            fit = ridge_fit(Z, path, ridge, problem, folds, {"graph_weight": weight})
            yield space.candidate(fit, shrink)
    yield from labels_only(problem, params, folds, _least_squares)


def _least_squares(Z: Array, problem: Problem, _: SelmParams, folds: Folds) -> Iterator[LinearFit]:
    path = RidgePath.from_features(Z)
    yield ridge_fit(Z, path, _VANISHING * path.scale, problem, folds, {})


SELM = Algorithm(
    name="selm",
    summary="Semi-supervised ELM: as mr-elm, but with only the graph to keep scores smooth.",
    tasks=("classification", "regression"),
    params=SelmParams,
    candidates=_candidates,
    memory=memory,
)
