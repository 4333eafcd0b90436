"""Which labeled rows are held out together. The same data and seed give the same folds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from app.learn.matrices import row_keys, sample_rows
from app.learn.problem import Array, Problem

# Past this many held-out rows, more would cost time and hardly sharpen a choice or an estimate.
_MOST_ROWS = (4000, 20_000)
_MOST_SCORES = 200_000  # rows × classes


@dataclass(frozen=True, eq=False)
class Folds:
    fold_of: Array  # (l,) each labeled row's fold, or −1 for a row that is never held out

    @cached_property
    def rows(self) -> Array:
        """The labeled rows that some fold holds out."""
        return np.flatnonzero(self.fold_of >= 0)

    @cached_property
    def groups(self) -> list[Array]:
        """Each fold's labeled rows; none when nothing can be validated."""
        ordered = self.rows[np.argsort(self.fold_of[self.rows], kind="stable")]
        ends = np.cumsum(np.bincount(self.fold_of[self.rows]))
        return [group for group in np.split(ordered, ends[:-1]) if len(group)]

    @cached_property
    def stacks(self) -> list[Array]:
        """The folds of each size as one (folds, size) array, for batched linear algebra."""
        sizes = sorted({len(group) for group in self.groups})
        return [np.stack([group for group in self.groups if len(group) == s]) for s in sizes]

    @cached_property
    def outer(self) -> list[Array]:
        """The groups on which a choice that was made by validation is itself validated."""
        return self.merged(5)

    def without(self, rows: Array) -> "Folds":
        fold_of = self.fold_of.copy()
        fold_of[rows] = -1
        return Folds(fold_of)

    def merged(self, most: int) -> list[Array]:
        """At most `most` larger groups, for work that is repeated for each."""
        return Folds(np.where(self.fold_of < 0, -1, self.fold_of % most)).groups


def make_folds(problem: Problem) -> Folds:
    """Folds of about one label from each class; single rows in regression.

    Holding out one row alone leaves its class short of the others, which with few labels
    makes the estimate far too low. A class's only label is never held out, and one class
    alone is not worth validating on.
    """
    original = _originals(problem)
    order = problem.rng("folds").permutation(len(problem.y))
    fold_of, order = np.full(len(order), -1), order[original[order] == order]
    n_classes = 1
    if problem.classes:
        counts = np.bincount(problem.y[order])
        order = order[np.argsort(problem.y[order], kind="stable")]
        order, n_classes = order[counts[problem.y[order]] > 1], int(np.count_nonzero(counts > 1))
    if n_classes > 1 or (not problem.classes and len(order) > 2):
        fold_of[order] = np.arange(len(order)) % (len(order) // n_classes)
        most_rows = np.clip(_MOST_SCORES // n_classes, *_MOST_ROWS)
        fold_of[fold_of >= max(most_rows // n_classes, 2)] = -1
    return Folds(fold_of[original])


def _originals(problem: Problem) -> Array:
    """(l,) the labeled row whose fold each one shares.

    A row that was sent twice would vouch for itself, so copies are held out together. But where
    unlabeled rows repeat labeled ones about as often, new rows will too, and copies are fair.
    """
    keys, themselves = row_keys(problem.X[problem.labeled]), np.arange(len(problem.y))
    _, first, copy_of = np.unique(keys + 1j * problem.y, return_index=True, return_inverse=True)
    others = problem.unlabeled[sample_rows(len(problem.unlabeled), 1000, problem.rng("copies"))]
    if len(first) == len(keys) or not len(others):
        return themselves
    repeats = np.isin(row_keys(problem.X[others]), keys).mean()
    return first[copy_of] if repeats < (1 - len(first) / len(keys)) / 4 else themselves
