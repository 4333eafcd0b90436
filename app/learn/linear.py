"""Fitted linear functions. They need only numpy and scipy."""

import numpy as np

from app.learn.matrices import in_blocks
from app.learn.problem import Array, Matrix
from app.learn.scaling import Scaling
from app.learn.stored import stored


@stored
class Linear:
    scaling: Scaling
    weights: Array  # (d, outputs) float32
    offsets: Array  # (outputs,)

    def scores(self, X: Matrix) -> Array:
        return np.asarray(self.scaling.apply(X) @ self.weights + self.offsets)


@stored
class OneAgainstOne:
    """A class's score is its least output against any rival, so one that wins every duel leads."""

    duels: Linear  # an output for each pair of classes, positive for the first
    schedule: Array  # from `duel_schedule`

    def scores(self, X: Matrix) -> Array:
        return in_blocks(lambda rows: self.margins(rows).min(axis=2), X, self.schedule.size)

    def margins(self, X: Matrix) -> Array:
        """(n, C, C − 1) outputs in favour of each class against each of its rivals."""
        outputs = self.duels.scores(X)
        return np.hstack([outputs, -outputs])[:, self.schedule]


def duel_schedule(n_classes: int) -> Array:
    """(C, C − 1) places in [outputs, −outputs], with pairs ordered as `itertools.combinations`."""
    first, second = np.triu_indices(n_classes, 1)
    places = np.zeros((n_classes, n_classes), np.int32)
    places[first, second] = np.arange(len(first))
    places[second, first] = np.arange(len(first)) + len(first)
    return places[~np.eye(n_classes, dtype=bool)].reshape(n_classes, -1)
