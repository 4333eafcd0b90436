"""The honest account of a fit: estimated metrics, and warnings about what they hide."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from app.errors import Notice
from app.learn.findings import Findings
from app.learn.metrics import class_metrics, value_metrics
from app.learn.outcome import Outcome
from app.learn.problem import Array

_CLASS_FIGURES = ("accuracy", "accuracy_interval", "interval_level", "macro_f1", "log_loss")
_VALUE_FIGURES = ("rmse", "mae", "r2")
_LEAST_UNLABELED = 30  # to say how hard the population is


def estimate(outcome: Outcome, labels_only: Outcome, rows: Array) -> dict[str, Any]:
    """Metrics on new rows, from held-out ones. `rows` are the positions of the sample."""
    problem, count = outcome.problem, len(outcome.folds.rows)
    headline = ("accuracy",) if problem.classes else _VALUE_FIGURES
    if not count:
        names = (*_CLASS_FIGURES, "confusion", "per_class") if problem.classes else headline
        return {
            **dict.fromkeys(names),
            "labels_only": dict.fromkeys(headline),
            "method": "Not estimated: there are too few labels to hold any out.",
        }
    y, unlabeled = problem.y[outcome.folds.rows], np.flatnonzero(~np.isin(rows, problem.labeled))
    weights = problem.credit[outcome.folds.rows]
    method = (
        f"Cross-validation on {count} labeled rows, with the choice of settings repeated "
        "without each held-out row. It assumes that rows are independent."
    )
    if problem.class_prior is not None:
        weights = weights * (problem.population_shares / np.bincount(problem.y, problem.credit))[y]
        method += " Rows are weighted to class_prior."
    stratified = problem.classes and problem.picked.any() and len(unlabeled) >= _LEAST_UNLABELED
    if stratified:
        method += " Added labels tend to be hard ones, so rows are weighted to match the unlabeled."

    def measure(outcome: Outcome) -> dict[str, Any]:
        held_out = outcome.held_out
        if held_out.probabilities is None:
            return value_metrics(held_out, y)
        if not stratified:
            return class_metrics(held_out, y, problem.classes, weights)
        scorer, link = outcome.build()
        scores, trust = scorer.scores(outcome.sample[unlabeled]), np.ones(len(unlabeled))
        population = link.answer(scores.astype(np.float64), trust, trust < 1).probabilities
        assert population is not None
        matched = _as_hard_as(population, held_out.probabilities, weights)
        return class_metrics(held_out, y, problem.classes, matched)

    baseline = measure(labels_only) if labels_only.candidates else {}
    beside = {name: baseline.get(name) for name in headline}
    return {**measure(outcome), "labels_only": beside, "method": method}


def _as_hard_as(population: Array, sample: Array, weights: Array) -> Array:
    """Weights under which the sample's margins between its two best classes are spread like
    the population's (post-stratification)."""
    sample_margins, population_margins = (
        np.diff(np.log(np.sort(probabilities, axis=1)[:, -2:] + 1e-30))[:, 0]
        for probabilities in (sample, population)
    )
    count = np.clip(len(sample) // 10, 2, 10)
    edges = np.quantile(sample_margins, np.arange(1, count) / count)
    strata = np.searchsorted(edges, sample_margins)
    wanted = np.bincount(np.searchsorted(edges, population_margins), minlength=count) + 0.5
    return np.asarray(weights * wanted[strata] / np.bincount(strata, weights)[strata])


def warnings(outcome: Outcome, findings: Findings) -> list[Notice]:
    return [Notice(code, message) for code, message in _warnings(outcome, findings)]


def _warnings(outcome: Outcome, findings: Findings) -> Iterator[tuple[str, str]]:
    problem, validated = outcome.problem, len(outcome.folds.rows)
    if not validated:
        needed = "two labels for each of two classes" if problem.classes else "three labels"
        yield (
            "too-few-labels",
            (
                f"Performance cannot be estimated: holding labels out takes at least {needed}. "
                "Settings and confidence are defaults. Label a few more rows."
            ),
        )
    if problem.classes:
        names = np.array(problem.classes, dtype=object)
        single, unseen = names[np.bincount(problem.y) == 1], np.delete(names, findings.predictions)
        if validated and len(single):
            yield (
                "class-not-validated",
                f"The metrics leave out classes with one label: {_listed(single)}.",
            )
        if len(unseen):
            yield (
                "class-never-predicted",
                (
                    f"None of {len(findings.rows)} training rows is predicted as {_listed(unseen)}. "
                    "Label more such rows, or set class_weight to balanced."
                ),
            )
    if findings.unreached.any():
        yield (
            "unlabeled-group",
            (
                "Some rows are far from every label. The metrics do not cover them and their answers "
                "have low confidence; the first suggestions are among them."
            ),
        )
    if len(problem.set_aside):
        yield (
            "labels-sampled",
            f"The model learned from {len(problem.y)} of the labels, chosen at random.",
        )
    if len(problem.unlabeled) and not any(member.uses_unlabeled for member in outcome.chosen):
        yield (
            "unlabeled-unused",
            (
                f"{outcome.method.name} is supervised: unlabeled rows served only to scale the columns."
                if outcome.method.supervised
                else "The model rests on the labeled rows alone: using the unlabeled ones was turned "
                "off, they were too few, or they did not help in validation."
            ),
        )


def _listed(names: Array) -> str:
    shown = ", ".join(repr(name) for name in names[:10])
    return shown if len(names) <= 10 else f"{shown} and {len(names) - 10} more"
