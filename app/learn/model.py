"""A fitted model: scores, made into answers by a link and tempered by familiarity."""

from functools import partial

import numpy as np

from app.learn.candidates import Scorer
from app.learn.familiarity import Familiarity
from app.learn.matrices import BLOCK_VALUES, blocks
from app.learn.problem import Array, Matrix
from app.learn.stored import stored
from app.learn.threads import side_by_side
from app.learn.validation.links import ClassLink, Prediction, ValueLink

__all__ = ["Model", "Prediction"]

_BLOCK_ROWS = 1024


@stored
class Model:
    scorer: Scorer
    link: ClassLink | ValueLink
    familiarity: Familiarity

    def predict(self, X: Matrix) -> Prediction:
        if X.shape[0] <= _BLOCK_ROWS:
            return self.link.answer(*self.assess(X))
        width = X.shape[1] if isinstance(X, np.ndarray) else 0
        runs = blocks(X.shape[0], max(width, BLOCK_VALUES // _BLOCK_ROWS))
        parts = side_by_side([partial(self._assess_rows, X, rows) for rows in runs])
        return self.link.answer(*map(np.concatenate, zip(*parts, strict=True)))

    def assess(self, X: Matrix) -> tuple[Array, Array, Array]:
        """Scores, trust and unfamiliarity: what the link makes answers from."""
        unfamiliar, trust = self.familiarity.judge(X)
        return self.scorer.scores(X).astype(np.float64, copy=False), trust, unfamiliar

    def _assess_rows(self, X: Matrix, rows: slice) -> tuple[Array, Array, Array]:
        return self.assess(X[rows])
