"""One fit, for any algorithm: candidates, a choice, calibration and the report."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any

import numpy as np
from pydantic import ValidationError

from app.errors import InvalidRequest, LimitExceeded, Notice
from app.learn import report
from app.learn.calibration import fit_sharpness, interval_half_width, smoothed_targets
from app.learn.candidates import Algorithm, Params, Size
from app.learn.familiarity import fit_familiarity
from app.learn.findings import Findings
from app.learn.folds import make_folds
from app.learn.matrices import sample_rows
from app.learn.model import ClassLink, Model, Prediction, ValueLink
from app.learn.problem import Array, Problem
from app.learn.projection import principal_components
from app.learn.registry import ALGORITHMS
from app.learn.scaling import default_scaling
from app.learn.selection import choose

__all__ = ["Fit", "Size", "check", "fit"]


@dataclass(frozen=True)
class Fit:
    model: Model
    params: dict[str, Any]
    metrics: dict[str, Any]
    warnings: list[Notice]
    timings: dict[str, float]
    findings: Findings


def check(algorithm: str, params: Mapping[str, Any], size: Size) -> int:
    """Refuse a fit that cannot work, before it is queued. Returns the bytes it will need."""
    method, settings = _resolve(algorithm, params)
    task = "classification" if size.classes else "regression"
    if task not in method.tasks:
        able = ", ".join(name for name, other in ALGORITHMS.items() if task in other.tasks)
        raise InvalidRequest(f"{algorithm} does not do {task}. These do: {able}.")
    needed = 8 * size.stored_values + method.memory(size, settings)
    if needed > size.memory_limit:
        raise LimitExceeded(
            f"This fit would need about {needed / 1e9:.1f} GB of memory and the limit is "
            f"{size.memory_limit / 1e9:.1f} GB. Send fewer rows or columns, or raise the limit."
        )
    return needed


def fit(problem: Problem, algorithm: str, params: Mapping[str, Any]) -> Fit:
    method, settings = _resolve(algorithm, params)
    clock = _StageClock(problem)
    problem = replace(problem, progress=clock.progress)
    folds = make_folds(problem)
    rows = folds.rows
    candidates = list(method.candidates(problem, settings, folds))
    problem.progress("validate", 0.9)
    eligible = [c for c in candidates if c.eligible]
    choice = choose(problem, folds, np.stack([c.held_out for c in eligible]))
    baseline = [c.held_out for c in candidates if not c.uses_unlabeled]
    best = eligible[int(choice.weights.argmax())]
    scorer = best.build()

    problem.progress("report", 0.95)
    rng = problem.rng("sample")
    sample = np.union1d(
        problem.labeled[sample_rows(len(problem.labeled), 500, rng)],
        problem.unlabeled[sample_rows(len(problem.unlabeled), 1500, rng)],
    )
    scaling = default_scaling(problem)

    def linked(held_out: Array) -> tuple[ClassLink | ValueLink, Prediction]:
        scores = held_out[rows]
        link: ClassLink | ValueLink
        if problem.classes:
            n = len(problem.classes)
            targets = smoothed_targets(problem.y[rows], n)
            sharpness = float(fit_sharpness(scores, targets)) if len(rows) else 5.0
            link = ClassLink(sharpness, np.zeros(n), np.ones(n))
        else:
            residuals = (
                scores[:, 0] - problem.y[rows] if len(rows) else problem.y - problem.y.mean()
            )
            link = ValueLink(interval_half_width(residuals))
        return link, link.answer(scores, np.ones(len(rows)), np.zeros(len(rows), bool))

    link, held_out = linked(choice.held_out)
    if isinstance(link, ClassLink):
        link = replace(link, sharpness=link.sharpness * float(choice.weights.max()))
    labels_only = (
        linked(choose(problem, folds, np.stack(baseline)).held_out)[1] if baseline else None
    )
    model = Model(scorer, link, fit_familiarity(problem, scaling, sample))
    answers = model.predict(problem.X[sample])
    scaled = scaling.apply(problem.X[sample])
    is_labeled = np.isin(sample, problem.labeled)
    values = answers.predictions.copy()
    values[is_labeled] = problem.y[np.isin(problem.labeled, sample)]
    y = problem.y[rows]
    if held_out.probabilities is None:
        misses = np.abs(held_out.predictions - y)
        doubt = misses / (misses + 2 * getattr(link, "half_width") + 1e-300)
    else:
        best_chance = held_out.probabilities.max(axis=1, initial=0)
        doubt = best_chance / (best_chance + held_out.probabilities[np.arange(len(y)), y])
    findings = Findings(
        sample,
        principal_components(scaled, 32, rng).apply(scaled),
        is_labeled,
        values,
        answers.probabilities,
        problem.labeled[rows],
        y,
        held_out.predictions,
        doubt,
    )
    warnings = report.warnings(problem, rows, answers.predictions)
    if method.supervised and len(problem.unlabeled):
        message = f"{algorithm} is supervised, so it made no use of the unlabeled rows."
        warnings.append(Notice("unlabeled-unused", message))
    metrics = report.estimate(problem, rows, held_out, labels_only)
    return Fit(model, best.params, metrics, warnings, clock.stop(), findings)


def _resolve(name: str, params: Mapping[str, Any]) -> tuple[Algorithm[Any], Params]:
    if name not in ALGORITHMS:
        raise InvalidRequest(f"There is no algorithm {name!r}. {_nearest(name, ALGORITHMS)}")
    method = ALGORITHMS[name]
    known = method.params.model_fields
    for key in params.keys() - known.keys():
        raise InvalidRequest(f"{name} has no parameter {key!r}. {_nearest(key, known)}")
    try:
        return method, method.params.model_validate(params)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(["params", *map(str, first["loc"][:1])])
        raise InvalidRequest(f"{place}: {first['msg']}, not {first['input']!r:.100}.") from error


def _nearest(name: str, known: Iterable[str]) -> str:
    close = get_close_matches(name.lower()[:100], list(known), n=1)
    listed = f"Known names: {', '.join(known) or 'none'}."
    return f"Did you mean {close[0]!r}? {listed}" if close else listed


class _StageClock:
    """Passes progress on, and adds up the seconds spent in each stage."""

    def __init__(self, problem: Problem) -> None:
        self._report = problem.progress
        self._seconds: dict[str, float] = {}
        self._stage, self._since, self._fraction = "prepare", time.perf_counter(), 0.0

    def progress(self, stage: str, fraction: float) -> None:
        self.stop()
        self._stage, self._fraction = stage, max(self._fraction, fraction)
        self._report(stage, self._fraction)

    def stop(self) -> dict[str, float]:
        now = time.perf_counter()
        self._seconds[self._stage] = self._seconds.get(self._stage, 0) + now - self._since
        self._since = now
        return self._seconds
