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
from app.learn.candidates import Algorithm, Params, Size
from app.learn.familiarity import fit_familiarity
from app.learn.findings import Findings
from app.learn.folds import make_folds
from app.learn.links import blind_sharpness, fit_link
from app.learn.model import Model
from app.learn.problem import Problem
from app.learn.registry import ALGORITHMS
from app.learn.scaling import default_scaling
from app.learn.selection import Selector
from app.learn.survey import make_findings, survey_rows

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
    problem = replace(problem, progress=clock.progress).with_labels(
        method.most_labels or len(problem.y)
    )
    folds = make_folds(problem)
    candidates = list(method.candidates(problem, settings, folds))

    problem.progress("validate", 0.9)
    rows = survey_rows(problem)
    eligible = [candidate for candidate in candidates if candidate.eligible]
    selector = Selector(problem, folds, eligible, blend=bool(method.combine))
    choice = selector.choose()
    order = np.argsort(-choice.parts)[: np.count_nonzero(choice.parts)]
    members, scorers = [eligible[i] for i in order], [eligible[i].build() for i in order]
    factors = choice.factors[order]
    if problem.classes and not len(folds.rows):
        factors = factors * [blind_sharpness(s.scores(problem.X[rows])) for s in scorers]
    if method.combine:
        scorer, factor = method.combine(scorers, factors), 1.0
        blend = [
            c.params | {"weight": round(float(choice.parts[i]), 3)}
            for c, i in zip(members, order, strict=True)
        ]
        used = settings.model_dump() | {"blend": blend}
    else:
        scorer, factor, used = scorers[0], float(factors[0]), members[0].params
    link, held_out = fit_link(problem, folds.rows, selector.nested())

    plain = [candidate for candidate in candidates if not candidate.uses_unlabeled]
    labels_only = None
    if not any(candidate.uses_unlabeled for candidate in eligible):
        labels_only = held_out
    elif plain:
        nested = Selector(problem, folds, plain, blend=bool(method.combine)).nested()
        labels_only = fit_link(problem, folds.rows, nested)[1]

    problem.progress("report", 0.95)
    scaling = default_scaling(problem)
    scaled = scaling.apply(problem.X[rows])
    familiarity = fit_familiarity(problem, scaling, rows, scaled)
    model = Model(scorer, link.after(factor, choice.offsets), familiarity)
    answers = model.predict(problem.X[rows])
    trust = familiarity.judge(problem.X[rows])[1]
    seen = members[0].view(problem.X[rows]) if members[0].view else scaled
    findings = make_findings(problem, rows, seen, answers, trust, folds.rows, held_out)
    chances = findings.probabilities
    unlabeled = None if chances is None else chances[~findings.is_labeled]
    metrics = report.estimate(problem, folds.rows, held_out, labels_only, unlabeled)
    warnings = report.warnings(problem, folds.rows, answers.predictions)
    if len(problem.unlabeled) and not any(member.uses_unlabeled for member in members):
        warnings.append(report.unlabeled_unused(method))
    return Fit(model, used, metrics, warnings, clock.stop(), findings)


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
