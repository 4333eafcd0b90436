"""Which models `auto` tries on which views, and which it tries again at full size."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, TypeAlias, TypeVar

import numpy as np
from pydantic import Field
from scipy import sparse
from threadpoolctl import ThreadpoolController

from app.learn.auto import forests, images, ridges, self_training
from app.learn.auto.blend import combine
from app.learn.auto.lenses import Lens, fit_ranks
from app.learn.candidates import Algorithm, Candidate, Params, Size
from app.learn.folds import Folds
from app.learn.matrices import sample_rows
from app.learn.problem import Array, Problem
from app.learn.scaling import default_scaling, measured_columns
from app.learn.selection import Selector

_SAMPLE_ROWS = 4000  # every model is first tried with at most this many rows
_FIRST_LANDMARKS = 600
_MOST_TABLE_COLUMNS = 1000
_COMPONENTS = 64
_BLAS = ThreadpoolController().select(user_api="blas")

T = TypeVar("T")


class AutoParams(Params):
    use_unlabeled: Annotated[
        bool, Field(description="False restricts the choice to labels-only models.")
    ] = True
    find_images: Annotated[
        bool,
        Field(
            description="Without `image_shape`, try image features if the columns look like pixels."
        ),
    ] = True


Family: TypeAlias = Callable[[], Iterable[Candidate]]


@dataclass(frozen=True)
class Trial:
    """Models that share their costly part, and the same with more rows or landmarks, if any."""

    lens: Lens
    first: Family
    larger: Family | None = None
    blind_weight: float = 0  # its part in the blend when no label can be held out


@dataclass(frozen=True)
class _Plan:
    problem: Problem
    folds: Folds
    given: Lens
    unlabeled: Array | None  # which sample rows have no label; None if they are not to be used

    def columns(self, thorough: bool) -> Iterator[Trial]:
        """The columns as they are. With image features to try, less is spent here."""
        scaling = default_scaling(self.problem)
        scaled = self.given.then("scaled columns", scaling)
        n_columns = scaled.sample.shape[1]
        is_table = (
            not sparse.issparse(scaled.sample)
            and thorough
            and n_columns <= (_MOST_TABLE_COLUMNS if scaling.kind == "standard" else _COMPONENTS)
        )
        yield from self.labels_only(scaled, (1, 0.25), (0.1, 1, 10) if is_table else (0.01, 0.1, 1))
        if is_table:
            yield Trial(scaled, partial(forests.forest, scaled, self.folds))
            if measured_columns(self.problem).any():
                ranked = scaled.then("ranked columns", fit_ranks(scaled))
                yield from self.labels_only(ranked, (1, 0.25, 4), (1, 10))
                if self.unlabeled is not None:
                    yield self.graph(ranked.balanced(_COMPONENTS), 4)
                    yield from self.self_trained(ranked.leading(_COMPONENTS), self_training.linear)
                    yield from self.self_trained(
                        ranked.balanced(_COMPONENTS), self_training.gaussian
                    )
        if self.unlabeled is None:
            return
        yield self.graph(scaled.leading(_COMPONENTS), 8)
        if thorough:
            balanced = scaled.balanced(_COMPONENTS)
            yield self.graph(balanced, 4)
            yield from self.self_trained(balanced, self_training.gaussian)
            if is_table:
                yield from self.self_trained(scaled.leading(_COMPONENTS), self_training.linear)
            else:
                whitened = scaled.whitened()
                yield self.graph(whitened, 4)
                yield from self.self_trained(whitened, self_training.linear)

    def pixels(self, shape: tuple[int, ...]) -> Iterator[Trial]:
        step = images.fit_gradients(shape, self.given.sample)
        gradients = self.given.then("gradients", step)
        size = " × ".join(map(str, shape))
        strokes = gradients.then(f"strokes of {size} images", images.fit_strokes(step))
        texture = gradients.then(f"texture of {size} images", images.Texture())
        yield from self.labels_only(strokes, (0.5,), ())
        yield from self.labels_only(texture, (0.5,), (0.01, 0.1))
        if self.unlabeled is not None:
            balanced, whitened = strokes.balanced(_COMPONENTS), texture.whitened()
            yield replace(self.graph(balanced, 4), blind_weight=3)
            yield from self.self_trained(balanced, self_training.gaussian)
            yield replace(self.graph(whitened, 4), blind_weight=3)
            yield from self.self_trained(whitened, self_training.linear)
            yield from self.self_trained(texture.balanced(_COMPONENTS), self_training.gaussian)

    def labels_only(
        self, lens: Lens, rates: tuple[float, ...], linear_ridges: tuple[float, ...]
    ) -> Iterator[Trial]:
        n_labeled = len(self.problem.y)
        first = n_labeled if n_labeled <= 1000 else _FIRST_LANDMARKS
        most = n_labeled if n_labeled <= 4000 else 2500
        for rate in rates:
            kernel = partial(ridges.gaussian, lens, self.folds, rate)
            larger = partial(kernel, most) if most > first else None
            yield Trial(lens, partial(kernel, first), larger, blind_weight=0.5 * (rate == rates[0]))
        if linear_ridges and min(lens.labeled.shape) <= 4000:
            yield Trial(lens, partial(ridges.linear, lens, self.folds, linear_ridges))

    def graph(self, lens: Lens, steepness: float) -> Trial:
        family = partial(ridges.graph, lens, self.folds, steepness)
        n_rows = self.problem.n_rows
        rows = sample_rows(n_rows, graph_rows(n_rows), self.problem.rng("graph"))
        larger = partial(family, rows) if n_rows > 1.25 * _SAMPLE_ROWS else None
        return Trial(lens, partial(family, None), larger, blind_weight=1)

    def self_trained(
        self, lens: Lens, family: Callable[[Lens, Folds, Array], Iterable[Candidate]]
    ) -> Iterator[Trial]:
        if self.problem.classes and self.unlabeled is not None:
            yield Trial(lens, partial(family, lens, self.folds, self.unlabeled))


def graph_rows(n_rows: int) -> int:
    """A graph's gain from more rows falls off, so its size grows with their square root."""
    return min(n_rows, int(100 * np.sqrt(n_rows)))


def candidates(problem: Problem, params: AutoParams, folds: Folds) -> list[Candidate]:
    rows = sample_rows(problem.n_rows, _SAMPLE_ROWS, problem.rng("lens"))
    given = Lens(problem, "columns", None, problem.X[rows], problem.X[problem.labeled])
    unlabeled = ~np.isin(rows, problem.labeled)
    enough = params.use_unlabeled and unlabeled.sum() >= max(10, len(rows) / 5)
    plan = _Plan(problem, folds, given, unlabeled if enough else None)
    shape = problem.image_shape
    if not shape and params.find_images and not sparse.issparse(given.sample):
        shape = images.recognise_shape(given.sample)
    views = [plan.columns(thorough=not shape), *([plan.pixels(shape)] if shape else [])]
    trials = [
        trial
        for view in _side_by_side(problem, "views", 0.1, [partial(list, v) for v in views])
        for trial in view
    ]

    results = _side_by_side(problem, "candidates", 0.5, [partial(_run, t, t.first) for t in trials])
    found = [candidate for result in results for candidate in result]
    if any(trial.larger for trial in trials):
        weights = Selector(problem, folds, found, blend=True).choose().parts
        owners = np.repeat(np.arange(len(trials)), [len(result) for result in results])
        shares = np.bincount(owners, weights, len(trials))
        leaders = [trials[i] for i in np.argsort(-shares) if trials[i].larger and shares[i] > 0.1]
        jobs = [partial(_run, trial, trial.larger) for trial in leaders[:2]]
        found = [c for result in _side_by_side(problem, "solve", 0.9, jobs) for c in result] + found
    return found


def _run(trial: Trial, family: Family) -> list[Candidate]:
    found = list(family())
    return [
        replace(c, view=trial.lens.path.rows, blind_weight=trial.blind_weight * (c is found[0]))
        for c in found
    ]


def _side_by_side(problem: Problem, stage: str, end: float, jobs: list[Callable[[], T]]) -> list[T]:
    """Jobs on matrices this small use the cores better than BLAS's own threads would."""
    cores = max([library.num_threads for library in _BLAS.lib_controllers], default=1)
    workers = max(min(cores, len(jobs)), 1)
    results = []
    problem.progress(stage, end - 0.4)
    with _BLAS.limit(limits=cores // workers), ThreadPoolExecutor(workers) as pool:
        for future in [pool.submit(job) for job in jobs]:
            results.append(future.result())
            problem.progress(stage, end - 0.4 * (1 - len(results) / len(jobs)))
    return results


def memory(size: Size, params: AutoParams) -> int:
    width = size.stored_values // size.rows + 1
    lenses = 4 * (min(size.rows, _SAMPLE_ROWS) + size.labeled) * (4 * width + 2500)
    kernels = 8 * 8 * size.labeled * min(size.labeled, 2500)
    graphs = 2 * graph_rows(size.rows) * (4 * width + 8000)
    return (100 << 20) + lenses + kernels + graphs + 4000 * size.columns


AUTO = Algorithm(
    name="auto",
    summary="Tries kernel, graph, tree and self-trained models on several views of the data, "
    "and blends the best by validation on the labeled rows.",
    tasks=("classification", "regression"),
    params=AutoParams,
    candidates=candidates,
    memory=memory,
    combine=combine,
)
