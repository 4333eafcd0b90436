"""How a model will do on new rows, estimated from held-out ones."""

from typing import Any

import numpy as np

from app.learn.problem import Array
from app.learn.validation.metrics import class_metrics, value_metrics
from app.learn.validation.outcome import Outcome

_CLASS_FIGURES = ("accuracy", "accuracy_interval", "interval_level", "macro_f1", "log_loss")
_VALUE_FIGURES = ("rmse", "mae", "r2")
# Held-out answers come from overlapping fits, so they vary more than independent trials do.
_WIDER = 1.4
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
        scorer, link = outcome.built
        scores, trust = scorer.scores(outcome.sample[unlabeled]), np.ones(len(unlabeled))
        population = link.answer(scores.astype(np.float64), trust, trust < 1).probabilities
        assert population is not None
        matched = _as_hard_as(population, held_out.probabilities, weights)
        return class_metrics(held_out, y, problem.classes, matched)

    baseline = measure(labels_only) if labels_only.candidates else {}
    beside = {name: baseline.get(name) for name in headline}
    figures = measure(outcome)
    if problem.classes:
        gaps = np.array(figures["accuracy_interval"]) - figures["accuracy"]
        figures["accuracy_interval"] = np.clip(figures["accuracy"] + _WIDER * gaps, 0, 1).tolist()
    return {**figures, "labels_only": beside, "method": method}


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
