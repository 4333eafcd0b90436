"""From scores to answers: calibrated probabilities, or values with intervals."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from app.learn.problem import Array, Problem
from app.learn.stored import stored
from app.learn.validation.calibration import (
    LEAST_SPREAD,
    fit_factors,
    interval_half_width,
    smoothed_targets,
    softmax,
)

_MOST_SWING = 9.0  # in log odds; a share of zero must stay out of reach


@dataclass(frozen=True)
class Prediction:
    predictions: Array  # (n,) class numbers, or values
    probabilities: Array | None  # (n, C)
    intervals: Array | None  # (n, 2)
    unfamiliar: Array  # (n,)


@stored
class ClassLink:
    """Probabilities are softmax(sharpness · scores + offsets)."""

    sharpness: float
    offsets: Array  # (C,)
    class_weight: Array  # (C,)

    def answer(self, scores: Array, trust: Array, unfamiliar: Array) -> Prediction:
        probabilities = softmax(self.sharpness * scores + self.offsets)
        if trust.min(initial=1) < 1:
            probabilities += (1 - trust[:, None]) * (1 / scores.shape[1] - probabilities)
        predictions = (probabilities * self.class_weight).argmax(axis=1)
        return Prediction(predictions, probabilities, None, unfamiliar)

    def after(self, factor: float, offsets: Array) -> Self:
        """This link, applied to `factor` · scores + `offsets`."""
        shifted = self.offsets + self.sharpness * offsets
        return replace(self, sharpness=self.sharpness * factor, offsets=shifted)


@stored
class ValueLink:
    """Values are the scores, with an interval that widens where trust is low."""

    half_width: float

    def answer(self, scores: Array, trust: Array, unfamiliar: Array) -> Prediction:
        half_widths = self.half_width / np.sqrt(trust[:, None])
        return Prediction(scores[:, 0], None, scores + half_widths * (-1, 1), unfamiliar)

    def after(self, factor: float, offsets: Array) -> Self:
        """Values need no factor or offset: a blend of them is an average."""
        return self


def fit_link(
    problem: Problem, rows: Array, held_out: Array
) -> tuple[ClassLink | ValueLink, Prediction]:
    """The link that calibrates the held-out scores of labeled `rows`, and its answers for them."""
    link: ClassLink | ValueLink
    if problem.classes:
        link = _class_link(problem, rows, held_out)
    else:
        misses = held_out[:, 0] - problem.y[rows] if len(rows) else problem.y - problem.y.mean()
        link = ValueLink(interval_half_width(misses))
    return link, link.answer(held_out, np.ones(len(rows)), np.zeros(len(rows), bool))


def _class_link(problem: Problem, rows: Array, held_out: Array) -> ClassLink:
    n_classes = len(problem.classes)
    # Calibrated scores refer to the labels' class shares, and blind ones to equal shares.
    assumed = problem.shares if len(rows) else np.full(n_classes, 1 / n_classes)
    shares = assumed if problem.class_prior is None else problem.population_shares
    offsets = np.log(shares / assumed)
    # The doubt that is kept for want of labels shrinks by the prior's odds, or a rare class
    # could never be predicted, however far apart it lay.
    swing = min(float(np.ptp(offsets)), _MOST_SWING)
    if len(rows):
        targets = smoothed_targets(problem.y[rows], n_classes, np.exp(-swing))
        sharpness = fit_factors(held_out.T[None], targets, np.ones(1), 2 * np.exp(-swing))[0]
    else:
        sharpness = 1 + swing / (0.2 + np.log(n_classes))
    weights = 1 / shares if isinstance(problem.class_weight, str) else problem.class_weight
    return ClassLink(float(sharpness), offsets, np.ones(n_classes) if weights is None else weights)


def blind_sharpness(scores: Array) -> float:
    """With nothing to calibrate on: a factor at which a typical row's best class gets about ⅔."""
    scores = scores - scores.mean(axis=0)
    spread = (scores - scores.mean(axis=1, keepdims=True)).std()
    return float((0.1 + 0.5 * np.log(scores.shape[1])) / (spread + LEAST_SPREAD))


def blind_offsets(scores: Array) -> Array:
    """With nothing to calibrate on: offsets that put the origin between the classes' rows,
    nearer the tighter ones, however many labels each class had."""
    least = 0.1 * scores.std(axis=0).mean() + LEAST_SPREAD

    def settle(origin: Array) -> tuple[float, Array]:
        for _ in range(10):
            winners = (scores - origin).argmax(axis=1)
            groups = [scores[winners == k] for k in np.unique(winners)]
            spreads = np.array([group.std(axis=0).mean() + least for group in groups])
            origin = np.average([group.mean(axis=0) for group in groups], 0, 1 / spreads)
        sizes = np.array([len(group) for group in groups])
        return sizes @ np.log(spreads / sizes), -origin  # the misfit of a Gaussian to each group

    # The mean suits classes of like size, and the middle of the range suits a rare one.
    starts = scores.mean(axis=0), (scores.min(axis=0) + scores.max(axis=0)) / 2
    return min(map(settle, starts), key=lambda settled: settled[0])[1]
