"""Which models `auto` tries on which views of the data."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import TypeAlias

import numpy as np
from scipy import sparse

from app.learn.auto import forests, images, ridges, self_training
from app.learn.auto.lenses import Lens, fit_ranks
from app.learn.auto.logistic import logistic
from app.learn.candidates import Candidate
from app.learn.geometry.scaling import default_scaling, measured_columns
from app.learn.matrices import sample_rows
from app.learn.problem import Array, Problem
from app.learn.validation.folds import Folds

_COMPONENTS = 64
_MOST_TABLE_COLUMNS = 1000
_MOST_COSTLY_CLASSES = 50  # past these, trees and logistic regression are slow
_FIRST_LANDMARKS = 400
MOST_LANDMARKS = 2500

Family: TypeAlias = Callable[[], Iterable[Candidate]]


@dataclass(frozen=True)
class Trial:
    """Candidates that share their costly part, and the same with more rows or landmarks."""

    lens: Lens
    first: Family
    larger: Family | None = None
    # By position, its candidates' parts in the blend when no label can be held out.
    blind_weights: dict[int, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Plan:
    problem: Problem
    folds: Folds
    given: Lens
    unlabeled: Array | None  # which sample rows have no label; None if they are not to be used

    def columns(self, brief: bool) -> Iterator[Trial]:
        """The columns as they are; `brief` where image features will probably do better."""
        scaling = default_scaling(self.problem)
        scaled = self.given.then("scaled columns", scaling)
        most = _MOST_TABLE_COLUMNS if scaling.kind == "standard" else _COMPONENTS
        if self.unlabeled is not None:
            # Steep weights follow thin manifolds, which a smoother graph would join.
            yield self._graph(scaled.leading(_COMPONENTS), steepness=8)
        if brief or sparse.issparse(scaled.sample) or scaled.sample.shape[1] > most:
            yield from self._labels_only(scaled, rates=(1, 0.25), linear=(0.005, 0.05, 0.5))
            if self.unlabeled is not None and not brief:
                yield from self._semi_supervised(
                    scaled.balanced(_COMPONENTS), self_training.gaussian
                )
                yield from self._semi_supervised(scaled.whitened(), self_training.linear)
        else:
            yield from self._table(scaled)

    def pixels(self, shape: tuple[int, ...]) -> Iterator[Trial]:
        step = images.fit_gradients(shape, self.given.sample)
        gradients, size = self.given.then("gradients", step), " × ".join(map(str, shape))
        strokes = gradients.then(f"strokes of {size} images", images.fit_strokes(step))
        texture = gradients.then(f"texture of {size} images", images.Texture())
        yield from self._labels_only(strokes, rates=(0.5,), linear=())
        yield from self._labels_only(texture, rates=(0.5,), linear=(0.005, 0.05))
        if self.unlabeled is not None:
            yield from self._semi_supervised(
                strokes.balanced(_COMPONENTS), self_training.gaussian, 3
            )
            yield from self._semi_supervised(texture.whitened(), self_training.linear, 3)
            yield from self._self_trained(texture.balanced(_COMPONENTS), self_training.gaussian)

    def _table(self, scaled: Lens) -> Iterator[Trial]:
        """Columns that each mean something of their own."""
        if len(self.problem.classes) <= _MOST_COSTLY_CLASSES:
            yield Trial(scaled, partial(forests.forest, scaled, self.folds))
            if self.problem.classes:
                yield Trial(scaled, partial(logistic, scaled, self.folds))
        lenses = [scaled]
        yield from self._labels_only(scaled, rates=(1, 0.25), linear=(0.05, 0.5, 5))
        if measured_columns(self.problem).any():
            lenses.append(scaled.then("ranked columns", fit_ranks(scaled)))
            yield from self._labels_only(lenses[-1], rates=(1, 0.25, 4), linear=(0.5, 5))
        for lens in lenses if self.unlabeled is not None else ():
            yield from self._semi_supervised(lens.balanced(_COMPONENTS), self_training.gaussian)
            yield from self._self_trained(lens.leading(_COMPONENTS), self_training.linear)

    def _labels_only(
        self, lens: Lens, rates: tuple[float, ...], linear: tuple[float, ...]
    ) -> Iterator[Trial]:
        n_labeled, n_columns = lens.labeled.shape
        first = n_labeled if n_labeled <= 2 * _FIRST_LANDMARKS else _FIRST_LANDMARKS
        # In few dimensions a smooth kernel has few directions, so more landmarks add nothing.
        most = min(n_labeled, MOST_LANDMARKS, 800 + 25 * n_columns)
        for rate in rates:
            kernel = partial(ridges.gaussian, lens, self.folds, rate)
            larger = partial(kernel, most) if most > first else None
            yield Trial(lens, partial(kernel, first), larger, {0: 0.5 * (rate == rates[0])})
        if linear:
            linear += () if self.problem.classes else (1e-4,)  # values may have next to no noise
            yield Trial(lens, partial(ridges.linear, lens, self.folds, linear))

    def _semi_supervised(
        self, lens: Lens, learner: self_training.Learner, blind_weight: float = 1
    ) -> Iterator[Trial]:
        yield self._graph(lens, 4, blind_weight)
        yield from self._self_trained(lens, learner)

    def _graph(self, lens: Lens, steepness: float, blind_weight: float = 1) -> Trial:
        family = partial(ridges.graph, lens, self.folds, steepness)
        n_rows = self.problem.n_rows
        rows = sample_rows(n_rows, graph_rows(n_rows), self.problem.rng("graph"))
        larger = partial(family, rows) if len(rows) > 1.25 * lens.sample.shape[0] else None
        return Trial(lens, partial(family, None), larger, {0: blind_weight, -1: blind_weight})

    def _self_trained(self, lens: Lens, learner: self_training.Learner) -> Iterator[Trial]:
        if self.problem.classes and self.unlabeled is not None:
            yield Trial(lens, partial(learner, lens, self.folds, self.unlabeled))


def graph_rows(n_rows: int) -> int:
    """A graph's gain from more rows falls off, so its size grows with their square root."""
    return min(n_rows, int(100 * np.sqrt(n_rows)))
