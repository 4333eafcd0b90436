"""The Ho-Kashyap family: linear classifiers on rows as vectors or as matrices ("views").

The equations are those of Wang et al., Neurocomputing 97 (2012), page 203.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from math import isqrt
from typing import Annotated, Any, TypeAlias

import numpy as np
from pydantic import Field

from app.errors import InvalidRequest, LimitExceeded
from app.learn.candidates import Algorithm, Candidate, Params, Size
from app.learn.parameters import Cost, ScalingChoice, worth_trying
from app.learn.problem import Array, Problem
from app.learn.sample import typical_distance
from app.learn.solvers.ho_kashyap import fit_vector, fit_views
from app.learn.solvers.response_surface import best_weights
from app.learn.tournament import Method, Tournament
from app.learn.validation.folds import Folds

View: TypeAlias = Annotated[
    list[Annotated[int, Field(ge=1, le=100_000_000)]], Field(min_length=2, max_length=2)
]

# Costs to try, the default first, in units that suit the data's spread.
_COSTS = (3.0, 0.3, 30.0, 300.0)
_DEFAULT_VIEWS = 4
# Past this many values in all pairs of classes together, only the default cost is tried.
_SEARCH_VALUES = 1_000_000


class MhksParams(Params):
    scaling: ScalingChoice = None
    cost: Cost = None


class MatMhksParams(MhksParams):
    view: View | None = Field(
        None, description="[height, width] of the matrix that each row is reshaped to."
    )


class MultiViewParams(MhksParams):
    views: list[View] | None = Field(
        None,
        min_length=1,
        max_length=12,
        description="The [height, width] of each matrix that a row is reshaped to.",
    )
    coupling: float = Field(
        1.0, ge=0, le=1e6, description="Weight of the penalty on views that disagree."
    )


class WeightedViewParams(MultiViewParams):
    view_weights: list[Annotated[float, Field(ge=0, le=1e6)]] | None = Field(
        None,
        max_length=12,
        description="Each view's share in the decision. A view of weight 0 is dropped.",
    )


def _mhks(problem: Problem, params: MhksParams, folds: Folds) -> Iterator[Candidate]:
    tournament = Tournament(problem, params.scaling, folds)
    for cost in _costs(tournament, params, matrices=False):
        yield tournament.candidate(
            params.model_dump() | {"cost": cost},
            Method(partial(fit_vector, ridge=1 / cost), np.ones(1)),
        )


def _matmhks(problem: Problem, params: MatMhksParams, folds: Folds) -> Iterator[Candidate]:
    tournament = Tournament(problem, params.scaling, folds)
    views = _views(params, problem.X.shape[1], problem.image_shape)
    for view in worth_trying(views, problem, folds):
        for cost in _costs(tournament, params, matrices=True):
            method = _coupled([view], np.ones(1), cost, 0.0)
            yield tournament.candidate(params.model_dump() | {"cost": cost, "view": view}, method)


def _multiview(problem: Problem, params: MultiViewParams, folds: Folds) -> Iterator[Candidate]:
    tournament = Tournament(problem, params.scaling, folds)
    views = _views(params, problem.X.shape[1], problem.image_shape)
    for cost in _costs(tournament, params, matrices=True):
        method = _coupled(views, np.ones(len(views)), cost, params.coupling)
        yield tournament.candidate(params.model_dump() | {"cost": cost, "views": views}, method)


def _weighted(problem: Problem, params: WeightedViewParams, folds: Folds) -> Iterator[Candidate]:
    tournament = Tournament(problem, params.scaling, folds)
    views = _views(params, problem.X.shape[1], problem.image_shape)
    for cost in _costs(tournament, params, matrices=True):
        method_for = partial(_coupled, views, cost=cost, coupling=params.coupling)
        weights, by_fold = np.array(params.view_weights or [1.0] * len(views)), []
        if params.view_weights is None and tournament.groups:
            margins = tournament.view_margins(method_for(weights))
            weights = _tuned_weights(margins[folds.rows])
            for group in tournament.groups:
                by_fold.append(method_for(_tuned_weights(margins[np.setdiff1d(folds.rows, group)])))
        used = {"cost": cost, "views": views, "view_weights": (weights / weights.sum()).tolist()}
        yield tournament.candidate(params.model_dump() | used, method_for(weights), by_fold)


def _costs(tournament: Tournament, params: MhksParams, matrices: bool) -> Sequence[float]:
    if params.cost:
        return [params.cost]
    problem, X = tournament.problem, tournament.sample.X
    spread = typical_distance(X, problem.rng("width"))
    # A matrix's penalty, at its least, is 2√d‖w‖ where a vector's is ‖w‖².
    unit = np.sqrt(X.shape[1]) / spread if matrices else spread**-2
    costs = [float(np.clip(cost * unit, 1e-12, 1e12)) for cost in _COSTS]
    if X.shape[0] * X.shape[1] * len(problem.classes) > _SEARCH_VALUES:
        return costs[:1]
    return worth_trying(costs, problem, tournament.folds)


def _tuned_weights(margins: Array) -> Array:
    """The view weights with the least logistic loss on held-out rows."""
    return best_weights(
        lambda r: float(np.logaddexp(0, -3 * (margins @ r)).sum()), margins.shape[2]
    )


def _coupled(views: list[list[int]], weights: Array, cost: float, coupling: float) -> Method:
    heights = np.array([height for height, _ in views], np.int64)[weights > 0]
    shares = weights[weights > 0] / weights.sum()
    solver = partial(fit_views, ridge=1 / cost, heights=heights, shares=shares, coupling=coupling)
    return Method(solver, shares)


def _views(
    params: MhksParams, columns: int, image_shape: tuple[int, ...] | None
) -> list[list[int]]:
    """Those asked for; or the image, the plain vector, then the squarest factor pairs."""
    given = params.model_dump()
    views = [given["view"]] if given.get("view") else given.get("views")
    if views is None:
        lower = [side for side in range(isqrt(columns), 0, -1) if columns % side == 0]
        heights = [*(image_shape or ())[:1], 1, *(h for s in lower for h in (s, columns // s))]
        views = [[h, columns // h] for h in dict.fromkeys(heights)][:_DEFAULT_VIEWS]
    for height, width in views:
        if height * width != columns:
            raise InvalidRequest(
                f"The view {height} × {width} holds {height * width} values, but a row has "
                f"{columns}. Give a height and a width whose product is {columns}."
            )
    weights = given.get("view_weights")
    if weights is not None and (len(weights) != len(views) or not any(weights)):
        raise InvalidRequest(
            f"params.view_weights needs one weight for each of the views {views}, not all zero."
        )
    return views


def _memory(size: Size, params: MhksParams) -> int:
    views = len(_views(params, size.columns, size.image_shape))
    pairs = size.classes * (size.classes - 1) // 2
    weights = 4 * pairs * (size.columns * (views + 4) + 2000)
    # Two classes' rows are dense while they are fitted, and they may be nearly all the rows.
    rows = 32 * size.labeled * size.columns + 24 * min(size.labeled, size.columns) ** 2
    needed = weights + rows + 400 * size.labeled * size.classes
    if needed > size.memory_limit:
        raise LimitExceeded(
            f"Dense weights for {pairs:,} pairs of classes on {size.columns:,} columns and "
            f"{size.labeled:,} labeled rows would need about {needed / 1e9:,.1f} GB of memory and "
            f"the limit is {size.memory_limit / 1e9:.1f} GB. Use algorithm rls or mcsvm instead."
        )
    return needed


_family = partial(Algorithm[Any], tasks=("classification",), memory=_memory, supervised=True)

MHKS = _family(
    name="mhks",
    summary="Modified Ho-Kashyap: a linear classifier with a margin, by repeated least squares.",
    params=MhksParams,
    candidates=_mhks,
)

MATMHKS = _family(
    name="matmhks",
    summary="Ho-Kashyap on each row as a matrix A, with the rank-one function uᵀAv.",
    params=MatMhksParams,
    candidates=_matmhks,
)

MULTIV_MHKS = _family(
    name="multiv-mhks",
    summary="Ho-Kashyap on several reshapings of each row, trained to agree and then averaged.",
    params=MultiViewParams,
    candidates=_multiview,
)

RMULTIV_MHKS = _family(
    name="rmultiv-mhks",
    summary="As multiv-mhks, with a weight for each reshaping tuned on held-out labels.",
    params=WeightedViewParams,
    candidates=_weighted,
)
