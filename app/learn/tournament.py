"""Many classes from a linear solver for two: a fit for every pair of classes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any, TypeAlias

import numpy as np

from app.learn.candidates import Candidate
from app.learn.functions import Expansion
from app.learn.geometry.scaling import ScalingKind
from app.learn.matrices import dense, in_blocks
from app.learn.parameters import refit_folds
from app.learn.problem import Array, Matrix, Problem
from app.learn.sample import take_sample
from app.learn.stored import stored
from app.learn.validation.folds import Folds

# (centred rows, signs) ↦ each view's weights and offset, and the objective's history.
Solver: TypeAlias = Callable[[Array, Array], tuple[Array, Array, Array]]


@stored
class OneAgainstOne:
    """A class's score is its least output against any rival, so one that wins every duel leads."""

    duels: Expansion  # an output for each pair of classes, positive for the first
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


@dataclass(frozen=True)
class Method:
    """One setting: a solver for two classes, and the shares in which its views decide."""

    solver: Solver
    shares: Array


class Tournament:
    """Fits a method to every pair of classes, on all labeled rows or without a fold."""

    def __init__(self, problem: Problem, scaling: ScalingKind | None, folds: Folds) -> None:
        self.problem, self.folds = problem, folds
        self.sample = take_sample(problem, scaling, 0)
        self.groups = refit_folds(problem, folds)
        self.schedule = duel_schedule(len(problem.classes))
        self._fits = 0

    def candidate(
        self, used: dict[str, Any], method: Method, by_fold: Sequence[Method] = ()
    ) -> Candidate:
        """`by_fold` replaces the method in each fold, where it was tuned without that fold."""
        held_out = np.full(self.problem.targets.shape, np.nan)
        for fold, group in enumerate(self.groups):
            scorer = self.fit(by_fold[fold] if by_fold else method, group)
            held_out[group] = scorer.scores(self.problem.X[self.problem.labeled[group]])
        used = used | self.sample.params
        return Candidate(used, held_out, partial(self.fit, method, []), uses_unlabeled=False)

    def fit(self, method: Method, without: Array | list[int]) -> OneAgainstOne:
        weights, offsets = self._duels(method, without)
        return self._scorer(np.tensordot(method.shares, weights, 1), method.shares @ offsets)

    def view_margins(self, method: Method) -> Array:
        """(l, C − 1, M) each view's held-out outputs for a row's own class against each rival."""
        margins = np.zeros((len(self.problem.y), self.schedule.shape[1], len(method.shares)))
        for group in self.groups:
            for view, duels in enumerate(zip(*self._duels(method, group), strict=True)):
                own = partial(self._own_margins, self._scorer(*duels))
                margins[group, :, view] = in_blocks(own, group, self.schedule.size)
        return margins

    def _own_margins(self, scorer: OneAgainstOne, rows: Array) -> Array:
        margins = scorer.margins(self.problem.X[self.problem.labeled[rows]])
        return margins[np.arange(len(rows)), self.problem.y[rows]]

    def _duels(self, method: Method, without: Array | list[int]) -> tuple[Array, Array]:
        """(M, d, pairs) weights and (M, pairs) offsets."""
        self._fits += 1  # their number is not known ahead, so progress only approaches its end
        self.problem.progress("solve", 0.9 * self._fits / (self._fits + 10))
        X, y = self.sample.X, self.problem.y.copy()
        y[without] = -1
        members = [np.flatnonzero(y == k) for k in range(len(self.problem.classes))]
        pairs = list(combinations(members, 2))
        weights = np.zeros((len(pairs), len(method.shares), X.shape[1]), np.float32)
        offsets = np.zeros((len(pairs), len(method.shares)))
        for pair, (first, second) in enumerate(pairs):
            if len(first) + len(second):  # a fold can hold all the labels of two small classes
                rows = dense(X[np.concatenate([first, second])]).astype(np.float64)
                mean = rows.mean(axis=0)
                signs = np.repeat([1.0, -1.0], [len(first), len(second)])
                w, offset, _ = method.solver(rows - mean, signs)
                weights[pair], offsets[pair] = w, offset - w @ mean
        return weights.transpose(1, 2, 0), offsets.T

    def _scorer(self, weights: Array, offsets: Array) -> OneAgainstOne:
        duels = Expansion(self.sample.steps, np.ascontiguousarray(weights, np.float32), offsets)
        return OneAgainstOne(duels, self.schedule)
