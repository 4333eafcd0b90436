"""From scores to answers: calibrated probabilities, or values with intervals."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from app.learn.calibration import fit_factors, interval_half_width, smoothed_targets, softmax
from app.learn.problem import Array, Problem
from app.learn.stored import stored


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
        targets = smoothed_targets(problem.y[rows], len(problem.classes))
        sharpness = fit_factors(held_out.T[None], targets, np.ones(1), 2.0)[0] if len(rows) else 1
        shares = problem.shares if problem.class_prior is None else problem.population_shares
        weights = 1 / shares if isinstance(problem.class_weight, str) else problem.class_weight
        weights = np.ones(len(shares)) if weights is None else weights
        link = ClassLink(float(sharpness), np.log(shares / problem.shares), weights)
    else:
        misses = held_out[:, 0] - problem.y[rows] if len(rows) else problem.y - problem.y.mean()
        link = ValueLink(interval_half_width(misses))
    return link, link.answer(held_out, np.ones(len(rows)), np.zeros(len(rows), bool))


def blind_sharpness(scores: Array) -> float:
    """With nothing to calibrate on: a factor at which a typical row's best class gets about ⅔."""
    spread = (scores - scores.mean(axis=1, keepdims=True)).std()
    return float((0.1 + 0.5 * np.log(scores.shape[1])) / (spread + 1e-12))
