"""From scores to probabilities, and from residuals to intervals."""

import numpy as np
from scipy import special

from app.learn.problem import Array

REGRESSION_LEVEL = 0.9


def softmax(logits: Array) -> Array:
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    weights /= weights.sum(axis=-1, keepdims=True)
    return np.asarray(weights)


def smoothed_targets(y: Array, n_classes: int) -> Array:
    """One-hot rows that leave room for one error in l + 2, so that no fit becomes certain."""
    doubt = 1 / (len(y) + 2)
    targets = np.full((len(y), n_classes), doubt / (n_classes - 1))
    targets[np.arange(len(y)), y] = 1 - doubt
    return targets


def fit_sharpness(scores: Array, targets: Array) -> Array:
    """For (..., m, C) scores, the factors β > 0 at which softmax(β·scores) has least log loss."""
    centred = scores - scores.mean(axis=-1, keepdims=True)
    spread = np.sqrt(np.mean(centred**2, axis=(-1, -2))) + 1e-30
    standard = (centred / spread[..., None, None]).astype(np.float32)
    aim = np.einsum("...mc,mc->...", standard, targets)
    sharpness = np.ones_like(spread)
    for _ in range(7):  # Newton's method on a convex function, with bounded steps
        weighted = softmax(standard * sharpness[..., None, None].astype(np.float32)) * standard
        means = weighted.sum(axis=-1)
        slope = means.sum(axis=-1) - aim
        curvature = (weighted * standard).sum(axis=(-1, -2)) - (means**2).sum(axis=-1)
        step = slope / np.maximum(curvature, 1e-6)
        sharpness = np.clip(sharpness - step, sharpness / 1.5, sharpness * 3)
    return np.asarray(sharpness / spread)


def log_losses(logits: Array, targets: Array) -> Array:
    """(..., m) cross-entropy of each row."""
    return np.asarray(-(targets * special.log_softmax(logits, axis=-1)).sum(axis=-1))


def interval_half_width(residuals: Array) -> float:
    """The conformal bound on a new row's error; Student's where there are too few for one."""
    count = len(residuals)
    rank = int(np.ceil((count + 1) * REGRESSION_LEVEL))
    if rank <= count:
        return float(np.sort(np.abs(residuals))[rank - 1])
    quantile = special.stdtrit(count, (1 + REGRESSION_LEVEL) / 2)
    return float(quantile * np.sqrt(np.mean(residuals**2)))
