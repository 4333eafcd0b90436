"""Looking over a sample of the training rows with the finished model."""

import numpy as np

from app.learn.findings import Findings
from app.learn.matrices import sample_rows
from app.learn.model import Prediction
from app.learn.problem import Array, Matrix, Problem
from app.learn.projection import principal_components


def survey_rows(problem: Problem) -> Array:
    """A bounded sample with both labeled and unlabeled rows."""
    rng = problem.rng("survey")
    labeled = problem.labeled[sample_rows(len(problem.labeled), 500, rng)]
    return np.union1d(labeled, problem.unlabeled[sample_rows(len(problem.unlabeled), 1500, rng)])


def make_findings(
    problem: Problem,
    rows: Array,
    scaled: Matrix,
    answers: Prediction,
    trust: Array,
    checked: Array,
    held_out: Prediction,
) -> Findings:
    """From the survey's `rows` and `answers`, and the `held_out` answers for `checked` labels."""
    is_labeled = np.isin(rows, problem.labeled)
    values = answers.predictions.copy()
    values[is_labeled] = problem.y[np.isin(problem.labeled, rows)]
    y = problem.y[checked]
    if held_out.probabilities is None:
        assert held_out.intervals is not None
        misses = np.abs(held_out.predictions - y)
        doubt = misses / (misses + np.ptp(held_out.intervals, axis=1) + 1e-300)
    else:
        best = held_out.probabilities.max(axis=1)
        doubt = best / (best + held_out.probabilities[np.arange(len(y)), y])
    places = principal_components(scaled, 64, problem.rng("places")).apply(scaled)
    return Findings(
        rows,
        places,
        is_labeled,
        trust < 1,
        values,
        answers.probabilities,
        problem.labeled[checked],
        y,
        held_out.predictions,
        doubt,
    )
