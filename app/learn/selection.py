"""Choosing among candidates by their held-out scores, and validating that choice itself."""

from dataclasses import dataclass

import numpy as np

from app.learn.calibration import fit_sharpness, log_losses, smoothed_targets
from app.learn.folds import Folds
from app.learn.problem import Array, Problem

_OUTER_FOLDS = 10
_DEFAULT_HEAD_START = 1.5  # in log likelihood


@dataclass(frozen=True)
class Choice:
    weights: Array  # (K,) the model's scores are the candidates' scores summed with these
    held_out: Array  # (l, C) its scores, each from a choice and fits made without that row


def choose(problem: Problem, folds: Folds, held_out: Array) -> Choice:
    """The best of K candidates, given their (K, l, C) held-out scores."""
    rows = folds.rows
    nested = np.full(held_out.shape[1:], np.nan)
    if not len(rows):
        return Choice(np.eye(len(held_out))[0], nested)
    scores = np.nan_to_num(held_out[:, rows])
    if problem.classes:
        targets = smoothed_targets(problem.y[rows], len(problem.classes))
        scales = fit_sharpness(scores, targets)
        losses = log_losses(scores * scales[:, None, None], targets)
    else:
        scales = np.ones(len(scores))
        losses = (scores[:, :, 0] - problem.y[rows]) ** 2
        losses /= 2 * losses.mean(axis=1).min() + 1e-300

    def weigh(kept: Array) -> Array:
        totals = losses[:, kept].sum(axis=1)
        totals[0] -= _DEFAULT_HEAD_START
        return np.asarray(np.eye(len(totals))[totals.argmin()] * scales)

    for group in folds.merged(_OUTER_FOLDS):
        left_out = np.isin(rows, group)
        nested[rows[left_out]] = np.tensordot(weigh(~left_out), scores[:, left_out], 1)
    return Choice(weigh(np.ones(len(rows), bool)), nested)
