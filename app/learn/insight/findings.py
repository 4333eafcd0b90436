"""What a fit learned about its own rows: which to label next, which to doubt, and a map."""

from dataclasses import dataclass

import numpy as np

from app.learn.insight.layout import lay_out
from app.learn.insight.suggestions import pick_rows
from app.learn.problem import Array
from app.learn.stored import stored


@dataclass(frozen=True)
class Suggestion:
    row: int
    predicted: int | float
    confidence: float | None
    reason: str


@dataclass(frozen=True)
class Suspect:
    row: int
    label: int | float
    predicted: int | float
    score: float


@dataclass(frozen=True)
class Point:
    row: int
    x: float
    y: float
    labeled: bool
    value: int | float  # the label, or the prediction for a row without one


@stored
class Findings:
    # A bounded sample of the training rows.
    rows: Array  # (p,) positions in the data
    places: Array  # (p, k) where each lies, in a few dimensions
    is_labeled: Array  # (p,)
    unreached: Array  # (p,) in a group far from every label
    predictions: Array  # (p,)
    probabilities: Array | None  # (p, C)
    known: Array  # the labels of those that have one
    # The labeled rows that could be held out.
    checked: Array  # (m,) positions in the data
    labels: Array  # (m,)
    held_out: Array  # (m,) predictions made without the row
    doubt: Array  # (m,) above ½ where another answer is likelier than the label

    def suggestions(self, count: int) -> list[Suggestion]:
        picks = pick_rows(self.places, self.is_labeled, self.probabilities, self.unreached, count)
        confidence = None if self.probabilities is None else self.probabilities.max(axis=1)
        return [
            Suggestion(
                int(self.rows[i]),
                self.predictions[i].item(),
                None if confidence is None else float(confidence[i]),
                reason,
            )
            for i, reason in picks
        ]

    def suspects(self, count: int) -> list[Suspect]:
        order = np.argsort(-self.doubt, kind="stable")[:count]
        return [
            Suspect(
                int(self.checked[i]),
                self.labels[i].item(),
                self.held_out[i].item(),
                float(self.doubt[i]),
            )
            for i in order[self.doubt[order] > 0.5]
        ]

    def points(self) -> list[Point]:
        values = self.predictions.copy()
        values[self.is_labeled] = self.known
        columns = (self.rows, *lay_out(self.places).T, self.is_labeled, values)
        return [Point(*row) for row in zip(*(c.tolist() for c in columns), strict=True)]

    def residuals(self) -> tuple[Array, Array]:
        """Labels, and the predictions made for them while they were held out."""
        return self.labels, self.held_out
