"""One fit, for any algorithm: candidates, a choice, the model, and the report on it."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from app.errors import Notice
from app.learn.admission import resolve
from app.learn.candidates import Params
from app.learn.familiarity import fit_familiarity
from app.learn.geometry.scaling import default_scaling
from app.learn.insight.cautions import cautions
from app.learn.insight.findings import Findings
from app.learn.insight.survey import make_findings, survey_rows
from app.learn.model import Model
from app.learn.problem import Problem
from app.learn.threads import side_by_side
from app.learn.validation import report
from app.learn.validation.folds import make_folds
from app.learn.validation.outcome import Outcome


@dataclass(frozen=True)
class Fit:
    model: Model
    params: dict[str, Any]
    metrics: dict[str, Any]
    warnings: list[Notice]
    timings: dict[str, float]
    findings: Findings


def fit(problem: Problem, algorithm: str, params: Mapping[str, Any]) -> Fit:
    method, settings = resolve(algorithm, params)
    clock = _StageClock(problem)
    problem = replace(problem, progress=clock.progress)
    if method.most_labels:
        problem = problem.with_labels(method.most_labels)
    folds = make_folds(problem)
    candidates = list(method.candidates(problem, settings, folds))

    problem.progress("validate", 0.9)
    rows = survey_rows(problem)
    sample = problem.X[rows]
    outcome = Outcome(problem, folds, method, [c for c in candidates if c.eligible], sample)
    labels_only = outcome
    if any(candidate.uses_unlabeled for candidate in outcome.candidates):
        plain = [replace(c, blur=0) for c in candidates if not c.uses_unlabeled]
        labels_only = replace(outcome, candidates=plain)
    scorer, link = outcome.built

    problem.progress("report", 0.95)

    def survey() -> tuple[Model, Findings]:
        model = Model(
            scorer, link, fit_familiarity(problem, default_scaling(problem), rows, sample)
        )
        return model, make_findings(outcome, model, rows)

    jobs: list[Callable[[], Any]] = [survey, partial(report.estimate, outcome, labels_only, rows)]
    (model, findings), metrics = side_by_side(jobs)
    warnings = list(cautions(outcome, findings))
    return Fit(model, _used(outcome, settings), metrics, warnings, clock.stop(), findings)


def _used(outcome: Outcome, settings: Params) -> dict[str, Any]:
    if not outcome.method.combine:
        return outcome.chosen[0].params
    blend = [
        outcome.candidates[i].params | {"weight": round(part, 3)}
        for i, part in outcome.members.items()
    ]
    return settings.model_dump() | {"blend": blend}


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
