"""Minimising a smooth loss over weights on the simplex, by a fitted quadratic."""

from collections.abc import Callable

import numpy as np
from scipy import optimize

from app.learn.problem import Array

_ROUNDS = 3
_NEGLIGIBLE = 0.01


def best_weights(loss: Callable[[Array], float], count: int) -> Array:
    """Score a design, fit a quadratic, score its minimum, and repeat. Tiny weights become 0."""
    first, second = np.triu_indices(count)
    corners, centre = np.eye(count), np.full(count, 1 / count)
    design = [centre, *(corners[first] + corners[second]) / 2]  # corners and edges' middles
    losses = [loss(point) for point in design]
    for _ in range(_ROUNDS):
        # On the simplex every quadratic is rᵀBr, with no linear or constant term.
        points, surface = np.array(design), np.zeros((count, count))
        heights = (losses - np.min(losses)) / (np.ptp(losses) or 1)
        surface[first, second] = np.linalg.lstsq(points[:, first] * points[:, second], heights)[0]
        lowest = optimize.minimize(
            lambda r, B: (r @ B @ r, (B + B.T) @ r),
            design[int(np.argmin(losses))],
            args=(surface,),
            jac=True,
            method="SLSQP",
            bounds=optimize.Bounds(0, 1),
            constraints=optimize.LinearConstraint(np.ones(count), 1, 1),
        ).x
        lowest[lowest < _NEGLIGIBLE] = 0
        design.append(lowest / lowest.sum())
        losses.append(loss(design[-1]))
    return design[int(np.argmin(losses))]
