"""Losses on the labeled rows. Each is a linear model on the features Z, for a few costs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from app.learn.folds import Folds
from app.learn.framework.params import HingeParams, SquaredParams
from app.learn.problem import Array, Problem
from app.learn.ridge import RidgePath
from app.learn.solvers.hinge import HingeSolution, solve_hinge, solve_one_against_rest

# Costs to try, the default first, as multiples of 1 / (the mean squared length of Z's rows).
SQUARED_COSTS = (100.0, 1.0, 10.0, 1e3, 1e4)
HINGE_COSTS = (100.0, 3.0)
# Past this, rounding error in single-precision features would decide the fit.
_LARGEST_COST = 1e9
_VALIDATION_GAP = 0.02
# With more labels than this, trying many settings costs much and gains little.
MANY_LABELS = 2000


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
    for cost in _costs(params.cost, SQUARED_COSTS, path.scale):
        yield ridge_fit(Z, path, 1 / cost, problem, params.single_output, folds, {"cost": cost})


def ridge_fit(
    Z: Array,
    path: RidgePath,
    ridge: float,
    problem: Problem,
    single_output: bool,
    folds: Folds,
    params: dict[str, Any],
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
    costs = _costs(params.cost, HINGE_COSTS, float(np.vdot(Z, Z)) / len(Z) or 1.0)
    # The weights lie in the span of the rows, so at most l columns are needed.
    span = np.linalg.qr(Z.T)[0] if len(Z) < Z.shape[1] else np.eye(Z.shape[1])
    Z = Z @ span

    def along_costs(rows: Array, tolerance: float) -> Iterator[tuple[float, HingeSolution]]:
        start = None
        for cost in sorted(costs):
            solution = solver(Z[rows], y[rows], n_classes, cost, start=start, tolerance=tolerance)
            start = solution.multipliers
            yield cost, solution

    everyone = np.arange(len(y))
    held_out = {cost: np.full((len(y), n_classes), np.nan) for cost in costs}
    for group in folds.merged(5 if len(y) <= MANY_LABELS else 3):
        for cost, solution in along_costs(np.delete(everyone, group), _VALIDATION_GAP):
            held_out[cost][group] = Z[group] @ solution.weights
    solutions = dict(along_costs(everyone, params.duality_gap))
    for cost in costs:
        used = {"cost": cost, "duality_gap": solutions[cost].gap}
        fitted = span @ solutions[cost].weights, np.zeros(n_classes)
        yield LinearFit(used, held_out[cost], partial(tuple, fitted))


multiclass_hinge = partial(_hinge_loss, solve_hinge)
binary_hinge = partial(_hinge_loss, solve_one_against_rest)


def _costs(given: float | None, multiples: tuple[float, ...], scale: float) -> list[float]:
    if given is not None:
        return [min(given, _LARGEST_COST / scale)]
    return [multiple / scale for multiple in multiples]
