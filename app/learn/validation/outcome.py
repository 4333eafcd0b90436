"""From candidates to one calibrated function, with the held-out answers that vouch for it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from app.learn.candidates import Algorithm, Candidate, Scorer
from app.learn.problem import Matrix, Problem
from app.learn.validation.folds import Folds
from app.learn.validation.links import (
    ClassLink,
    Prediction,
    ValueLink,
    blind_offsets,
    blind_sharpness,
    fit_link,
)
from app.learn.validation.selection import Choice, choose, nested


@dataclass(frozen=True, eq=False)
class Outcome:
    problem: Problem
    folds: Folds
    method: Algorithm[Any]
    candidates: list[Candidate]
    sample: Matrix  # some training rows

    @property
    def held_out(self) -> Prediction:
        """Answers for `folds.rows`, each from fits and a choice made without that row."""
        return self._calibration[1]

    @cached_property
    def members(self) -> dict[int, float]:
        """The chosen candidates' positions and their shares of the say, largest first."""
        parts = self._choice.parts
        return {int(i): float(parts[i]) for i in np.argsort(-parts) if parts[i]}

    @property
    def chosen(self) -> list[Candidate]:
        return [self.candidates[i] for i in self.members]

    @cached_property
    def built(self) -> tuple[Scorer, ClassLink | ValueLink]:
        scorers = [candidate.build() for candidate in self.chosen]
        factors = self._choice.factors[list(self.members)]
        link, offsets = self._calibration[0], self._choice.offsets
        if self.problem.classes and not len(self.folds.rows):
            scores = np.stack([scorer.scores(self.sample) for scorer in scorers])
            factors = factors * [blind_sharpness(part) for part in scores]
            if np.ptp(self.problem.shares):
                offsets = blind_offsets(np.tensordot(factors, scores, 1))
        if self.method.combine:
            return self.method.combine(scorers, factors), link.after(1.0, offsets)
        return scorers[0], link.after(float(factors[0]), offsets)

    @cached_property
    def _choice(self) -> Choice:
        return choose(self.problem, self.folds.rows, self.candidates, bool(self.method.combine))

    @cached_property
    def _calibration(self) -> tuple[ClassLink | ValueLink, Prediction]:
        scores = nested(self.problem, self.folds, self.candidates, bool(self.method.combine))
        return fit_link(self.problem, self.folds.rows, scores)
