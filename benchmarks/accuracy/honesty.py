"""Whether the report can be believed, and whether unlabeled rows ever do harm."""

import numpy as np

from app.learn.validation.metrics import wilson
from benchmarks import datasets
from benchmarks.accuracy.common import LABEL_COUNTS, auto_error, error, fit_auto, print_table

DRAWS = 10


def honesty(run):
    rows = []
    for count in LABEL_COUNTS:
        fits = {
            dataset.name: [
                _fit(dataset, datasets.draw(dataset.y, count, s)) for s in run.seeds(DRAWS)
            ]
            for dataset in run.datasets()
        }
        bias, held, width, calibration, _ = np.mean(list(fits.values()), axis=(0, 1))
        harm, worst = max((np.mean(figures, axis=0)[-1], name) for name, figures in fits.items())
        figures = f"{100 * bias:+.1f}", f"{held:.0%}", f"{width:.2f}", f"{calibration:.3f}"
        rows.append([count, *figures, f"{100 * harm:+.1f} ({worst})"])
    header = ["Labels per class", "Reported − true accuracy (points)", "Interval holds it"]
    header += ["Width ÷ Wilson's", "Calibration error", "Worst loss to labels-only (points)"]
    print_table(header, rows)


def _fit(dataset, draw):
    result, answers = fit_auto(dataset, draw)
    accuracy = 1 - error(dataset, draw, answers.predictions)
    reported, (low, high) = result.metrics["accuracy"], result.metrics["accuracy_interval"]
    return (
        reported - accuracy,
        low <= accuracy <= high,
        (high - low) / np.ptp(wilson(reported, len(draw.labeled))),
        calibration_error(answers.probabilities, dataset.y[draw.new]),
        1 - accuracy - auto_error(dataset, draw, {"use_unlabeled": False}),
    )


def calibration_error(probabilities, y):
    """The mean gap between confidence and accuracy, over ten equal ranges of confidence."""
    confidence, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == y
    bins = np.minimum(confidence * 10, 9).astype(int)
    return np.abs(np.bincount(bins, confidence - right)).sum() / len(y)
