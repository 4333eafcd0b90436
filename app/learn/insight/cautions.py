"""Warnings about what a model's metrics do not show."""

from collections.abc import Iterator

import numpy as np

from app.errors import Notice
from app.learn.insight.findings import Findings
from app.learn.problem import Array
from app.learn.validation.outcome import Outcome


def cautions(outcome: Outcome, findings: Findings) -> Iterator[Notice]:
    problem, validated = outcome.problem, len(outcome.folds.rows)
    if not validated:
        needed = "two labels for each of two classes" if problem.classes else "three labels"
        yield Notice(
            "too-few-labels",
            f"Performance cannot be estimated: holding labels out takes at least {needed}. "
            "Settings and confidence are defaults. Label a few more rows.",
        )
    if problem.classes:
        names = np.array(problem.classes, dtype=object)
        if validated and len(single := names[np.bincount(problem.y) == 1]):
            message = f"The metrics leave out classes that have one label: {_listed(single)}."
            yield Notice("class-not-validated", message)
        if len(unseen := np.delete(names, findings.predictions)):
            yield Notice(
                "class-never-predicted",
                f"None of {len(findings.rows)} training rows is predicted as {_listed(unseen)}. "
                "Label more such rows, or give that class more class_weight.",
            )
    if findings.unreached.any():
        yield Notice(
            "unlabeled-group",
            "Some rows are far from every label. The metrics do not cover them and their answers "
            "have low confidence; the first suggestions are among them.",
        )
    if len(problem.set_aside):
        message = f"The model learned from {len(problem.y)} of the labels, chosen at random."
        yield Notice("labels-sampled", message)
    if len(problem.unlabeled) and not any(member.uses_unlabeled for member in outcome.chosen):
        reason = "using the others was turned off, or they were too few or did not help"
        if outcome.method.supervised:
            reason = f"{outcome.method.name} is supervised, so the others only set column scales"
        yield Notice("unlabeled-unused", f"The model rests on the labeled rows alone: {reason}.")


def _listed(names: Array) -> str:
    shown = ", ".join(repr(name) for name in names[:10])
    return shown if len(names) <= 10 else f"{shown} and {len(names) - 10} more"
