"""A fitted model: scores, made into answers by a link and tempered by familiarity."""

import numpy as np

from app.learn.candidates import Scorer
from app.learn.familiarity import Familiarity
from app.learn.links import ClassLink, Prediction, ValueLink
from app.learn.matrices import blocks
from app.learn.problem import Array, Matrix
from app.learn.stored import stored

__all__ = ["Model", "Prediction"]


@stored
class Model:
    scorer: Scorer
    link: ClassLink | ValueLink
    familiarity: Familiarity

    def predict(self, X: Matrix) -> Prediction:
        width = X.shape[1] if isinstance(X, np.ndarray) else 0
        first, *rest = blocks(max(X.shape[0], 1), max(width, 1024))
        if not rest:
            return self.link.answer(*self.assess(X))
        parts = zip(*(self.assess(X[rows]) for rows in (first, *rest)), strict=True)
        return self.link.answer(*(np.concatenate(part) for part in parts))

    def assess(self, X: Matrix) -> tuple[Array, Array, Array]:
        """Scores, trust and unfamiliarity: what the link makes answers from."""
        unfamiliar, trust = self.familiarity.judge(X)
        return self.scorer.scores(X).astype(np.float64, copy=False), trust, unfamiliar
