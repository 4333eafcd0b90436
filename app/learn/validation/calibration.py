"""From scores to probabilities, and from residuals to intervals."""

import numpy as np
from scipy import special

from app.learn.problem import Array

REGRESSION_LEVEL = 0.9
LEAST_SPREAD = 1e-5  # scores that differ by less are rounding error, not to be magnified


def softmax(logits: Array, axis: int = -1) -> Array:
    weights = np.exp(logits - logits.max(axis=axis, keepdims=True))
    weights /= weights.sum(axis=axis, keepdims=True)
    return np.asarray(weights)


def smoothed_targets(y: Array, n_classes: int, errors: float = 1) -> Array:
    """(C, m) one-hot columns that allow `errors` in m + 2, so that no fit becomes certain."""
    doubt = errors / (len(y) + 2)
    targets = np.full((n_classes, len(y)), doubt / (n_classes - 1), np.float32)
    targets[y, np.arange(len(y))] = 1 - doubt
    return targets


def fit_factors(parts: Array, targets: Array, prior: Array, pull: Array | float) -> Array:
    """Positive factors (..., K) for which the sum of (..., K, C, m) parts best fits (C, m) targets.

    The loss is the log loss of the sum's softmax, or half the squared error when C is 1, plus
    `pull` times the factors' relative entropy to `prior`. That is convex; Newton's steps are
    taken on the factors' logarithms, so that they stay positive.
    """
    flat = parts.reshape(*parts.shape[:-2], -1)
    factors = prior.astype(np.float64)
    for _ in range(12):
        fitted = factors.astype(parts.dtype)[..., None, :] @ flat
        if len(targets) == 1:
            curvature = flat @ flat.mT
        else:
            chances = softmax(fitted.reshape(*fitted.shape[:-1], *targets.shape), axis=-2)
            weighted = parts * chances
            means, fitted = weighted.sum(axis=-2), chances.reshape(fitted.shape)
            curvature = weighted.reshape(flat.shape) @ flat.mT - means @ means.mT
        slope = flat @ (fitted - targets.ravel()).mT
        slope = slope + (pull * np.log(factors / prior))[..., None]
        curvature = curvature + (pull / factors)[..., None] * np.eye(factors.shape[-1])
        step = np.clip(np.linalg.solve(curvature, slope)[..., 0] / factors, -1, 1)
        factors *= np.exp(-step)
        if (np.abs(step) * factors < 0.02 * factors.sum(axis=-1, keepdims=True)).all():
            break
    return factors


def divergences(logits: Array, targets: Array) -> Array:
    """(..., m) each row's log loss for (..., C, m) logits, less the least that it could be."""
    return np.asarray((targets * np.log(targets / (softmax(logits, axis=-2) + 1e-30))).sum(axis=-2))


def interval_half_width(residuals: Array) -> float:
    """The conformal bound on a new row's error; Student's where there are too few for one."""
    count = len(residuals)
    if (count + 1) * REGRESSION_LEVEL <= count:
        # Rank 0.9(m + 1), interpolated: rounding it up would cover 92% with 25 labels.
        return float(np.quantile(np.abs(residuals), REGRESSION_LEVEL, method="weibull"))
    quantile = special.stdtrit(count, (1 + REGRESSION_LEVEL) / 2)
    return float(quantile * np.sqrt(np.mean(residuals**2)))
