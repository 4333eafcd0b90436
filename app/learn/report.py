"""The honest account of a fit: estimated metrics, and warnings about what they hide."""

from typing import Any

import numpy as np

from app.errors import Notice
from app.learn.candidates import Algorithm
from app.learn.metrics import class_metrics, value_metrics
from app.learn.model import Prediction
from app.learn.problem import Array, Problem

_METHOD = (
    "Cross-validation on {count} labeled rows, with the choice of settings repeated without "
    "each held-out row. It assumes that rows are independent."
)
_LEAST_UNLABELED = 30
_CLASS_FIGURES = ("accuracy", "accuracy_interval", "interval_level", "macro_f1", "log_loss")
_VALUE_FIGURES = ("rmse", "mae", "r2")


def estimate(
    problem: Problem,
    rows: Array,
    held_out: Prediction,
    labels_only: Prediction | None,
    unlabeled: Array | None,
) -> dict[str, Any]:
    """Metrics from the held-out predictions for `rows`, positions among the labeled rows.

    `unlabeled` holds the model's probabilities for a sample of the unlabeled rows.
    """
    headline = ("accuracy",) if problem.classes else _VALUE_FIGURES
    if not len(rows):
        names = (*_CLASS_FIGURES, "confusion", "per_class") if problem.classes else headline
        return {
            **dict.fromkeys(names),
            "labels_only": dict.fromkeys(headline),
            "method": "Not estimated: there are too few labels to hold any out.",
        }
    y, weights, method = problem.y[rows], np.ones(len(rows)), _METHOD.format(count=len(rows))
    if problem.class_prior is not None:
        weights = (problem.population_shares / problem.shares)[y]
        method += " Rows are weighted to `class_prior`."
    if problem.picked.any() and unlabeled is not None and len(unlabeled) >= _LEAST_UNLABELED:
        assert held_out.probabilities is not None
        weights = _as_hard_as(unlabeled, held_out.probabilities, weights)
        method += " As added labels tend to be hard ones, rows are weighted to be as hard as the unlabeled rows."

    def measure(prediction: Prediction) -> dict[str, Any]:
        if problem.classes:
            return class_metrics(prediction, y, problem.classes, weights)
        return value_metrics(prediction, y)

    baseline = measure(labels_only) if labels_only else {}
    beside = {name: baseline.get(name) for name in headline}
    return {**measure(held_out), "labels_only": beside, "method": method}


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


def warnings(problem: Problem, rows: Array, predicted: Array) -> list[Notice]:
    """`rows` are the labeled rows that were validated; `predicted` covers a sample of all."""
    notices = []
    if not len(rows):
        needed = "two labels for each of two classes" if problem.classes else "three labels"
        message = (
            f"Performance cannot be estimated: holding labels out takes at least {needed}. "
            "Settings and confidence are defaults. Label a few more rows."
        )
        notices.append(Notice("too-few-labels", message))
    if len(problem.set_aside):
        message = f"The model learned from {len(problem.y)} of the labels, chosen at random."
        notices.append(Notice("labels-sampled", message))
    if not problem.classes:
        return notices
    names = np.array(problem.classes, dtype=object)
    single = names[np.bincount(problem.y) == 1]
    if len(rows) and len(single):
        message = f"The metrics leave out classes that have one label: {_listed(single)}."
        notices.append(Notice("class-not-validated", message))
    unseen = np.delete(names, predicted)
    if len(unseen):
        message = (
            f"No training row that was tried is predicted as {_listed(unseen)}. Label more "
            "such rows, or set class_weight to balanced."
        )
        notices.append(Notice("class-never-predicted", message))
    return notices


def unlabeled_unused(method: Algorithm[Any]) -> Notice:
    if method.supervised:
        message = f"{method.name} is supervised: unlabeled rows served only to scale the columns."
    else:
        message = (
            "The model rests on the labeled rows alone: using the unlabeled ones was turned off, "
            "they were too few, or they did not help in validation."
        )
    return Notice("unlabeled-unused", message)


def _listed(names: Array) -> str:
    shown = ", ".join(repr(name) for name in names[:10])
    return shown if len(names) <= 10 else f"{shown} and {len(names) - 10} more"
