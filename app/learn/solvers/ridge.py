"""Ridge regression for every strength at once, with exact held-out scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from app.learn.problem import Array
from app.learn.validation.folds import Folds


@dataclass(frozen=True, eq=False)
class RidgePath:
    """The Gram matrix of the labeled rows as Q = U diag(spectrum) Uᵀ."""

    U: Array  # (l, r) orthonormal columns
    spectrum: Array  # (r,)

    @classmethod
    def from_gram(cls, Q: Array) -> Self:
        spectrum, U = np.linalg.eigh(Q.astype(np.float64, copy=False))
        return cls(U, np.maximum(spectrum, 0))

    @classmethod
    def from_features(cls, Z: Array) -> Self:
        """For Q = ZZᵀ, by the smaller of the two Gram matrices."""
        Z = Z.astype(np.float64, copy=False)
        if Z.shape[0] <= Z.shape[1]:
            return cls.from_gram(Z @ Z.T)
        spectrum, V = np.linalg.eigh(Z.T @ Z)
        kept = spectrum > 1e-12 * spectrum[-1]
        return cls(Z @ (V[:, kept] / np.sqrt(spectrum[kept])), spectrum[kept])

    @property
    def scale(self) -> float:
        """Q's mean diagonal: the unit in which a ridge is large or small."""
        return float(self.spectrum.sum() / len(self.U)) or 1.0

    def dual(self, Y: Array, ridge: float) -> Array:
        """T = (Q + ridge·I)⁻¹Y. The weights on features Z are ZᵀT."""
        inside, outside = self._inverse(ridge)
        return np.asarray(self.U @ (inside[:, None] * (self.U.T @ Y)) + outside * Y)

    def held_out(
        self, Y: Array, ridge: float, folds: Folds, also: Sequence[int] | Array = ()
    ) -> Array:
        """Each row's scores from a fit without its fold and `also` these rows; NaN in no fold.

        With G = (Q + ridge·I)⁻¹, the residuals of held-out rows B are (G_BB)⁻¹ (GY)_B.
        """
        inside, outside = self._inverse(ridge)
        T = self.dual(Y, ridge)
        scores = np.full(Y.shape, np.nan)
        for stack in folds.stacks:
            B = np.hstack([stack, np.tile(np.asarray(also, int), (len(stack), 1))])
            U = self.U[B]
            G = (U * inside) @ U.mT + outside * np.eye(B.shape[1])
            scores[stack] = Y[stack] - np.linalg.solve(G, T[B])[:, : stack.shape[1]]
        return scores

    def _inverse(self, ridge: float) -> tuple[Array, float]:
        """(Q + ridge·I)⁻¹ as U diag(inside) Uᵀ + outside·I."""
        outside = 0.0 if self.U.shape[0] == self.U.shape[1] else 1 / ridge
        return 1 / (self.spectrum + ridge) - outside, outside
