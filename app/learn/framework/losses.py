"""Losses on the labeled rows. Each is a linear model on the features Z, for a few costs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from app.learn.framework.params import HingeParams, SquaredParams
from app.learn.parameters import refit_folds, worth_trying
from app.learn.problem import Array, Problem
from app.learn.solvers.hinge import (
    HingeSolution,
    on_principal_axes,
    solve_hinge,
    solve_one_against_rest,
)
from app.learn.solvers.ridge import RidgePath
from app.learn.validation.folds import Folds

# Costs to try, the default first, as multiples of 1 / (the total variance of Z's rows).
_SQUARED_COSTS = (10.0, 1.0, 100.0, 1e3, 1e4)
_HINGE_COSTS = (10.0, 1.0, 100.0)
# Past this multiple of 1 / (their mean square), rounding error would decide the fit.
_LARGEST_COST = 1e11
_VALIDATION_GAP = 0.02


@dataclass(frozen=True)
class LinearFit:
    params: dict[str, Any]  # as used
    held_out: Array
    solve: Callable[[], tuple[Array, Array]]  # weights on Z, and an offset for each score


def squared_loss(
    Z: Array, problem: Problem, params: SquaredParams, folds: Folds
) -> Iterator[LinearFit]:
    """(cost/2)·‖Y − Zw‖²."""
    path = RidgePath.from_features(Z)
    for cost in _costs(params.cost, _SQUARED_COSTS, Z):
        yield ridge_fit(Z, path, 1 / cost, problem, folds, {"cost": cost}, params.single_output)


def ridge_fit(
    Z: Array,
    path: RidgePath,
    ridge: float,
    problem: Problem,
    folds: Folds,
    params: dict[str, Any],
    single_output: bool = False,
) -> LinearFit:
    """One point of a ridge path. The scores are `outputs · slopes + offsets`."""
    Y, slopes = problem.targets, np.ones(1)
    offsets = np.zeros(Y.shape[1])
    if not problem.classes:
        offsets = Y.mean(axis=0)
        slopes = np.array([np.abs(Y - offsets).max() or 1.0])
        Y = (Y - offsets) / slopes
    elif single_output:
        # The class k nearest the output f has the largest kf − k²/2.
        slopes = np.arange(Y.shape[1]) - (Y.shape[1] - 1) / 2
        Y, offsets = slopes[problem.y, None], -(slopes**2) / 2
    held_out = path.held_out(Y, ridge, folds) * slopes + offsets
    return LinearFit(params, held_out, lambda: (Z.T @ path.dual(Y, ridge) * slopes, offsets))


def _hinge_loss(
    solver: Callable[..., HingeSolution],
    Z: Array,
    problem: Problem,
    params: HingeParams,
    folds: Folds,
) -> Iterator[LinearFit]:
    y, n_classes = problem.y, len(problem.classes)
    costs = _costs(params.cost, worth_trying(_HINGE_COSTS, problem, folds, least=2), Z)
    Z, turn_back = on_principal_axes(Z)

    def along_costs(rows: Array, tolerance: float) -> Iterator[tuple[float, HingeSolution]]:
        start, features = None, Z[rows]
        for cost in sorted(costs):
            solution = solver(features, y[rows], n_classes, cost, start=start, tolerance=tolerance)
            start = solution.multipliers
            yield cost, solution

    everyone = np.arange(len(y))
    held_out = {cost: np.full((len(y), n_classes), np.nan) for cost in costs}
    for group in refit_folds(problem, folds):
        for cost, solution in along_costs(np.delete(everyone, group), _VALIDATION_GAP):
            held_out[cost][group] = Z[group] @ solution.weights
    solutions = dict(along_costs(everyone, params.duality_gap))

    def fitted(cost: float) -> tuple[Array, Array]:
        return turn_back(solutions[cost].weights), np.zeros(n_classes)

    for cost in costs:
        used = {"cost": cost, "duality_gap": solutions[cost].gap}
        yield LinearFit(used, held_out[cost], partial(fitted, cost))


multiclass_hinge = partial(_hinge_loss, solve_hinge)
binary_hinge = partial(_hinge_loss, solve_one_against_rest)


def _costs(given: float | None, multiples: Sequence[float], Z: Array) -> list[float]:
    mean_square = float(np.vdot(Z, Z)) / len(Z) + 1e-12
    # The mean row is left out of the scale: it is the bias, which a graph hardly penalises.
    variance = float(Z.var(axis=0).sum()) + 1e-12
    costs = [given] if given else [multiple / variance for multiple in multiples]
    return [float(np.clip(cost, 1e-12, min(_LARGEST_COST / mean_square, 1e12))) for cost in costs]
