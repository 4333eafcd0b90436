"""A fitted model: scores made into answers. Predicting needs only numpy and scipy."""

from dataclasses import dataclass

import numpy as np

from app.learn.calibration import softmax
from app.learn.candidates import Scorer
from app.learn.familiarity import Familiarity
from app.learn.matrices import blocks
from app.learn.problem import Array, Matrix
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


@stored
class ValueLink:
    """Values are the scores, with an interval that widens where trust is low."""

    half_width: float

    def answer(self, scores: Array, trust: Array, unfamiliar: Array) -> Prediction:
        half_widths = self.half_width / np.sqrt(trust[:, None])
        return Prediction(scores[:, 0], None, scores + half_widths * (-1, 1), unfamiliar)


@stored
class Model:
    scorer: Scorer
    link: ClassLink | ValueLink
    familiarity: Familiarity

    def predict(self, X: Matrix) -> Prediction:
        width = X.shape[1] if isinstance(X, np.ndarray) else 0
        first, *rest = blocks(max(X.shape[0], 1), max(width, 1024))
        if not rest:
            return self.link.answer(*self._assess(X))
        parts = zip(*(self._assess(X[rows]) for rows in (first, *rest)), strict=True)
        return self.link.answer(*(np.concatenate(part) for part in parts))

    def _assess(self, X: Matrix) -> tuple[Array, Array, Array]:
        unfamiliar, trust = self.familiarity.judge(X)
        return self.scorer.scores(X).astype(np.float64, copy=False), trust, unfamiliar
