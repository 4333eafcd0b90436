"""How far a row is from the training rows, and from those that labels can reach."""

import numpy as np

from app.learn.geometry.scaling import Scaling
from app.learn.matrices import distinct_rows, sample_rows, squared_distances, squared_norms
from app.learn.problem import Array, Matrix, Problem
from app.learn.stored import stored

_RANDOM_ANCHORS = 96
_OUTLYING_ANCHORS = 32


@stored
class Familiarity:
    """A few training rows, the anchors, such that every training row is near one of them."""

    scaling: Scaling
    anchors: Matrix  # scaled; those that labels reach come first
    norms: Array
    n_reached: int
    reach: float  # the squared distance past which a row is far

    def judge(self, X: Matrix) -> tuple[Array, Array]:
        """Whether each row is far from all training rows, and the trust in (0, 1] it earns."""
        distances = squared_distances(self.scaling.apply(X), self.anchors, self.norms)
        excess = distances[:, : self.n_reached].min(axis=1) / self.reach
        if excess.max(initial=0) <= 1:
            return np.zeros(len(excess), bool), np.ones(len(excess))
        trust = np.where(excess > 1, 0.5 / np.maximum(excess, 1), 1)
        return distances.min(axis=1) > self.reach, trust.astype(np.float64)


def fit_familiarity(problem: Problem, scaling: Scaling, rows: Array, sample: Matrix) -> Familiarity:
    """From the `sample` of the training rows at `rows`, which include labeled ones."""
    scaled = scaling.apply(sample)
    labeled = scaled[np.flatnonzero(np.isin(rows, problem.labeled))]
    sample = scaled[distinct_rows(scaled)]  # copies would make the anchors seem to cover well
    norms = squared_norms(sample)
    n_random = min(_RANDOM_ANCHORS, (len(norms) + 1) // 2)
    chosen = list(sample_rows(len(norms), n_random, problem.rng("anchors")))
    gaps = squared_distances(sample, sample[chosen], norms[chosen]).min(axis=1)
    usual = np.quantile(gaps, 0.98, method="lower")
    for _ in range(min(_OUTLYING_ANCHORS, len(norms) // 8)):
        chosen.append(int(gaps.argmax()))
        gaps = np.minimum(gaps, squared_distances(sample[chosen[-1:]], sample, norms)[0])
    anchors = sample[chosen]
    # Twice the distance of the worst-covered row, and never a small part of the data's spread.
    reach = max(4 * float(max(gaps.max(), usual)), 0.25)

    reached = squared_distances(labeled, anchors).min(axis=0) <= reach
    linked = squared_distances(anchors, anchors) <= reach
    while (spread := linked[reached].any(axis=0) & ~reached).any():
        reached |= spread
    order = np.argsort(~reached, kind="stable")
    return Familiarity(scaling, anchors[order], norms[chosen][order], int(reached.sum()), reach)
