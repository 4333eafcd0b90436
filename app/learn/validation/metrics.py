"""Figures for how good predictions are, on held-out or on newly labeled rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import special

from app.learn.model import Prediction
from app.learn.problem import Array
from app.learn.validation.calibration import REGRESSION_LEVEL

ACCURACY_LEVEL = 0.95


def evaluate(prediction: Prediction, y: Array, classes: Sequence[str]) -> dict[str, Any]:
    """Metrics on rows with known labels: class numbers (−1 for one the model lacks) or values."""
    figures = class_metrics(prediction, y, classes) if classes else value_metrics(prediction, y)
    return {**figures, "method": f"Measured on the {len(y)} labeled rows that were sent."}


def class_metrics(
    prediction: Prediction, y: Array, classes: Sequence[str], weights: Array | None = None
) -> dict[str, Any]:
    """`weights` make the rows stand for another population; the confusion matrix stays counts."""
    assert prediction.probabilities is not None
    predicted, n_classes = prediction.predictions, len(classes)
    weights = np.ones(len(y)) if weights is None else weights
    known, right = y >= 0, predicted == y
    cells = y[known] * n_classes + predicted[known]
    confusion = np.bincount(cells, minlength=n_classes**2).reshape(n_classes, n_classes)
    hits = np.bincount(y[right], weights[right], n_classes)
    actual = np.bincount(y[known], weights[known], n_classes)
    claimed = np.bincount(predicted, weights, n_classes)
    with np.errstate(invalid="ignore"):
        precision, recall, f1 = hits / claimed, hits / actual, 2 * hits / (actual + claimed)
    chances = np.where(known, prediction.probabilities[np.arange(len(y)), y], 0)
    accuracy = float(np.average(right, weights=weights))
    return {
        "accuracy": accuracy,
        "accuracy_interval": wilson(accuracy, effective_count(weights)),
        "interval_level": ACCURACY_LEVEL,
        "balanced_accuracy": _mean(recall),
        "macro_f1": _mean(f1),
        "log_loss": float(np.average(-np.log(np.maximum(chances, 1e-15)), weights=weights)),
        "confusion": confusion.tolist(),
        "per_class": {
            name: {
                "precision": _figure(precision[k]),
                "recall": _figure(recall[k]),
                "f1": _figure(f1[k]),
                "support": int(confusion[k].sum()),
            }
            for k, name in enumerate(classes)
        },
        "commonest_class": {"accuracy": float(actual.max() / weights.sum())},
    }


def value_metrics(prediction: Prediction, y: Array) -> dict[str, Any]:
    assert prediction.intervals is not None
    errors = prediction.predictions - y
    squared, variance = np.mean(errors**2), np.var(y)
    low, high = prediction.intervals.T
    return {
        "rmse": _figure(np.sqrt(squared)),
        "mae": _figure(np.abs(errors).mean()),
        "r2": _figure(1 - squared / variance) if variance else None,
        "interval_level": REGRESSION_LEVEL,
        "interval_coverage": float(np.mean((low <= y) & (y <= high))),
    }


def wilson(share: float, count: float) -> list[float]:
    """Wilson's interval for a share seen in `count` independent trials."""
    pull = special.ndtri((1 + ACCURACY_LEVEL) / 2) ** 2 / count
    centre = (share + pull / 2) / (1 + pull)
    half_width = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return [
        float(np.clip(centre - half_width, 0, share)),
        float(np.clip(centre + half_width, share, 1)),
    ]


def effective_count(weights: Array) -> float:
    """The number of equally weighted rows that would be as informative."""
    return float(weights.sum() ** 2 / (weights**2).sum())


def _figure(value: Any) -> float | None:
    return float(value) if np.isfinite(value) else None


def _mean(values: Array) -> float | None:
    defined = values[np.isfinite(values)]
    return float(defined.mean()) if len(defined) else None
