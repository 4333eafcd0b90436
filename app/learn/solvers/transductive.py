"""The linear transductive SVM of Sindhwani and Keerthi (2006), with ℓ(z) = max(0, 1 − z)²:

    (ridge/2)‖w‖² + ½ Σ_labeled weightᵢ·ℓ(yᵢoᵢ) + (strength/2u) Σ_unlabeled ℓ(yⱼoⱼ),    o = Xw

over w and the unlabeled yⱼ, a given share of them positive. Each column of W is a problem of its
own, so that all classes and folds share every matrix product.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from app.learn.problem import Array

_NEWTON_STEPS = 30
_CONJUGATE_STEPS = 25
_SETTLED = 1e-4  # the relative fall in the objective that a Newton step may still promise
_ROUNDS_PER_LEVEL = 5


@dataclass(frozen=True, eq=False)
class Design:
    """Float32 rows, with a constant column for the bias."""

    X: Array
    ridge: float

    @cached_property
    def _squares(self) -> Array:
        return np.asarray(np.square(self.X))

    def minimise(self, W: Array, up: Array, down: Array) -> Array:
        """Newton's method on `(ridge/2)‖w‖² + ½ Σ upᵢ·ℓ(oᵢ) + downᵢ·ℓ(−oᵢ)`, from W."""
        W, unsettled = W.copy(), np.arange(W.shape[1])
        w, outputs = W.copy(), self.X @ W
        value = self.objective(w, outputs, up, down)
        for _ in range(_NEWTON_STEPS):
            rising, falling = up * (outputs < 1), down * (outputs > -1)
            curvature = rising + falling
            gradient = self.ridge * w + self.X.T @ (curvature * outputs - rising + falling)
            step = self._newton_step(curvature, gradient)
            promise, change = -_dots(gradient, step), self.X @ step
            length = np.ones_like(value)
            for _ in range(20):
                reached = self.objective(w + length * step, outputs + length * change, up, down)
                overshot = reached > value * (1 + 1e-5) - 0.1 * length * promise
                if not overshot.any():
                    break
                length[overshot] /= 2
            w, outputs = w + length * step, outputs + length * change
            W[:, unsettled] = w
            going = promise > _SETTLED * value
            if not going.any():
                break
            unsettled, value = unsettled[going], reached[going]
            w, outputs, up, down = (part.compress(going, axis=1) for part in (w, outputs, up, down))
        return W

    def objective(self, W: Array, outputs: Array, up: Array, down: Array) -> Array:
        losses = _dots(up, _loss(outputs)) + _dots(down, _loss(-outputs))
        return np.asarray((self.ridge * _dots(W, W) + losses) / 2)

    def _newton_step(self, curvature: Array, gradient: Array) -> Array:
        """Conjugate gradients with a diagonal preconditioner, to a tenth of the gradient."""
        diagonal = self.ridge + self._squares.T @ curvature
        step, residual = np.zeros_like(gradient), -gradient
        direction = residual / diagonal
        size = first_size = _dots(residual, direction)
        for _ in range(_CONJUGATE_STEPS):
            image = self.ridge * direction + self.X.T @ (curvature * (self.X @ direction))
            length = size * (size > 1e-8 * first_size) / (_dots(direction, image) + 1e-30)
            step += length * direction
            residual -= length * image
            scaled = residual / diagonal
            size, last_size = _dots(residual, scaled), size
            if (size <= 0.01 * first_size).all():
                break
            direction = scaled + size / (last_size + 1e-30) * direction
        return step


@dataclass(frozen=True, eq=False)
class Transduction:
    design: Design  # the labeled rows first
    positive: Array  # (l, K) a labeled row's weight where it is a positive example, else 0
    negative: Array
    shares: Array  # (K,) of positives among the unlabeled rows
    strength: float

    def labels_only(self) -> Array:
        labeled = replace(self.design, X=self.design.X[: len(self.positive)])
        start = np.zeros((labeled.X.shape[1], len(self.shares)), np.float32)
        return labeled.minimise(start, self.positive, self.negative)

    def switching(self) -> Array:
        """Raise the strength by steps, swapping guessed labels that are in the wrong order."""
        W = self.labels_only()
        guesses = self._top_share(W)
        for strength in self.strength / 1.5 ** np.arange(28, -1, -1):  # from about 1e-5 of it
            moving = np.arange(W.shape[1])
            for _ in range(_ROUNDS_PER_LEVEL):
                W[:, moving] = self._refit(W, guesses, strength, moving)
                guesses, before = self._top_share(W), guesses
                moving = np.flatnonzero((guesses != before).any(axis=0))
                if not len(moving):
                    break
        return self._refit(W, guesses, self.strength, np.arange(W.shape[1]))

    def annealing(self) -> Array:
        """Cool soft guesses by steps, and keep the weights whose objective was lowest."""
        W, everyone = self.labels_only(), np.arange(len(self.shares))
        chances = np.tile(self.shares.astype(np.float32), (self._n_unlabeled, 1))
        best, lowest = W.copy(), np.full(len(everyone), np.inf)
        for temperature in 10 / 1.5 ** np.arange(18):  # in units of the strength
            moving = everyone
            for _ in range(_ROUNDS_PER_LEVEL):
                W[:, moving] = self._refit(W, chances, self.strength, moving)
                outputs = self._unlabeled_outputs(W[:, moving])
                before = chances[:, moving]
                chances[:, moving] = soft_labels(outputs, self.shares[moving], float(temperature))
                change = np.abs(chances[:, moving] - before).mean(axis=0)
                moving = moving[change > 0.02 * np.minimum(self.shares, 1 - self.shares)[moving]]
                if not len(moving):
                    break
            value = self.objective(W)
            best[:, value < lowest] = W[:, value < lowest]
            lowest = np.minimum(lowest, value)
        return best

    def objective(self, W: Array) -> Array:
        """With the best unlabeled labels for W that keep the shares."""
        weights = self._weights(self._top_share(W), self.strength)
        return self.design.objective(W, self.design.X @ W, *weights)

    @property
    def _n_unlabeled(self) -> int:
        return int(self.design.X.shape[0] - len(self.positive))

    def _unlabeled_outputs(self, W: Array) -> Array:
        return np.asarray(self.design.X @ W)[len(self.positive) :]

    def _top_share(self, W: Array) -> Array:
        """1 for the unlabeled rows of highest output: what is left when no pair can be swapped."""
        outputs = self._unlabeled_outputs(W)
        return np.asarray(outputs >= _cuts(outputs, self.shares), np.float32)

    def _weights(self, chances: Array, strength: float) -> tuple[Array, Array]:
        each = np.float32(strength / self._n_unlabeled)
        return np.vstack([self.positive, each * chances]), np.vstack(
            [self.negative, each * (1 - chances)]
        )

    def _refit(self, W: Array, chances: Array, strength: float, columns: Array) -> Array:
        parts = (W, *self._weights(chances, strength))
        return self.design.minimise(*(part.take(columns, axis=1) for part in parts))


def soft_labels(outputs: Array, shares: Array, temperature: float) -> Array:
    """p = 1 / (1 + exp((g − ν)/T)) with g = ℓ(o) − ℓ(−o), and ν such that p averages `shares`."""
    leanings = (_loss(-outputs) - _loss(outputs)) / (2 * temperature)
    level, reach = _cuts(leanings, shares), 4.0
    for _ in range(12):  # bisection: the level is within a few units of the hard cut
        chances = (1 + np.tanh(leanings - level)) / 2
        level += np.where(chances.mean(axis=0) > shares, reach, -reach).astype(np.float32)
        reach /= 2
    return np.asarray(chances)


def _cuts(values: Array, shares: Array) -> Array:
    """For each column, the least value among its top share."""
    places = np.minimum(np.round(len(values) * (1 - shares)).astype(int), len(values) - 1)
    return np.asarray(np.sort(values.T)[np.arange(len(shares)), places])


def _loss(outputs: Array) -> Array:
    return np.asarray(np.square(np.maximum(1 - outputs, 0)))


def _dots(A: Array, B: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->j", A, B))
