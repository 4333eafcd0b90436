"""Looking over a sample of the training rows with the finished model."""

import numpy as np

from app.learn.geometry.projection import principal_components
from app.learn.insight.findings import Findings
from app.learn.matrices import sample_rows
from app.learn.model import Model, Prediction
from app.learn.problem import Array, Problem
from app.learn.validation.outcome import Outcome

_LEAST_GROUP = 8  # fewer rows far from every label are stragglers, not worth a label


def survey_rows(problem: Problem) -> Array:
    """A bounded sample with both labeled and unlabeled rows."""
    rng = problem.rng("survey")
    labeled = problem.labeled[sample_rows(len(problem.labeled), 500, rng)]
    return np.union1d(labeled, problem.unlabeled[sample_rows(len(problem.unlabeled), 1500, rng)])


def make_findings(outcome: Outcome, model: Model, rows: Array) -> Findings:
    """`rows` are the positions of the outcome's sample."""
    problem, checked = outcome.problem, outcome.folds.rows
    scores, trust, unfamiliar = model.assess(outcome.sample)
    answers = model.link.answer(scores, trust, unfamiliar)
    seen = (outcome.chosen[0].view or model.familiarity.scaling.apply)(outcome.sample)
    unreached = trust < 1
    labels = problem.y[np.isin(problem.labeled, rows)]
    return Findings(
        rows=rows,
        places=principal_components(seen, 64, problem.rng("places")).apply(seen),
        is_labeled=np.isin(rows, problem.labeled),
        unreached=unreached & (unreached.sum() >= _LEAST_GROUP),
        predictions=answers.predictions,
        probabilities=answers.probabilities,
        known=labels,
        checked=problem.labeled[checked],
        labels=problem.y[checked],
        held_out=outcome.held_out.predictions,
        doubt=_doubt(outcome.held_out, problem.y[checked]),
    )


def _doubt(held_out: Prediction, y: Array) -> Array:
    """Above ½ where another class is likelier than the label, or a value is off by more than
    the whole width of its interval."""
    if held_out.probabilities is None:
        assert held_out.intervals is not None
        misses = np.abs(held_out.predictions - y)
        return np.asarray(misses / (misses + np.ptp(held_out.intervals, axis=1) + 1e-300))
    best = held_out.probabilities.max(axis=1)
    return np.asarray(best / (best + held_out.probabilities[np.arange(len(y)), y]))
