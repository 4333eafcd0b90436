"""Choosing or blending candidates by their held-out scores, and validating that choice itself."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from app.learn.candidates import Candidate
from app.learn.problem import Array, Problem
from app.learn.validation.calibration import (
    LEAST_SPREAD,
    divergences,
    fit_factors,
    smoothed_targets,
    softmax,
)
from app.learn.validation.folds import Folds

_DEFAULT_HEAD_START = 1.5  # in log likelihood, for an algorithm's first candidate
_BLUR_COST = 15  # in log likelihood, so it decides only where the labels cannot
_SHORTLIST = 10
_MOST_MEMBERS = 5  # each one costs time in every prediction
_LEAST_PART = 0.05
_PULL = 2.0  # of a blend's weights toward what its members earn alone
# The factor on the log class shares is the difference of two positive ones, with these priors.
_LEAN_PRIOR = np.array([1.2, 0.5])
# With more labels than these, one fold's labels hardly sway the other folds' scores.
_FEW_LABELS = 40


@dataclass(frozen=True)
class Choice:
    """Logits, or values, are `factors` · the candidates' scores + `offsets`."""

    factors: Array  # (K,)
    offsets: Array  # (C,)
    parts: Array  # (K,) each candidate's share of the say


def choose(problem: Problem, rows: Array, candidates: Sequence[Candidate], blend: bool) -> Choice:
    """By the held-out scores of labeled `rows`. With none, the factors are only shares."""
    handicaps = _BLUR_COST * np.array([candidate.blur for candidate in candidates])
    if not len(rows):
        weights = np.array([c.blind_weight if blend else 1 for c in candidates]) * np.exp(
            -handicaps
        )
        weights[np.argsort(-weights, kind="stable")[_MOST_MEMBERS if blend else 1 :]] = 0
        parts = weights / weights.sum()
        return Choice(parts, np.zeros(problem.targets.shape[1]), parts)

    evidence = (_class_evidence if problem.classes else _value_evidence)(problem, rows, candidates)
    losses = evidence.losses
    if blend:
        # Differences in loss are read against their noise, which grows with the loss.
        merit = softmax(-(losses + handicaps) / np.sqrt(max(losses.min(), 0) + 0.1))
        members = np.argsort(-merit, kind="stable")[:_SHORTLIST]
        weights = evidence.stack(members, merit[members])[0]
        best = np.argsort(-weights)[:_MOST_MEMBERS]
        best = best[weights[best] >= _LEAST_PART * weights[best].sum()]
        members, prior = members[best], weights[best]
    else:
        head_start = _DEFAULT_HEAD_START * (np.arange(len(losses)) == 0)
        if len(problem.y) < 3 * len(problem.classes):
            head_start *= 4  # each held-out score came from half the labels, so it says less
        members, prior = (losses - head_start).argmin()[None], np.ones(1)
    weights = np.zeros(len(candidates))
    weights[members], lean = evidence.stack(members, prior)
    parts = weights / weights.sum()
    if not problem.classes:
        return Choice(parts, np.zeros(1), parts)
    return Choice(weights * evidence.scales, lean - weights @ evidence.shifts, parts)


def nested(problem: Problem, folds: Folds, candidates: Sequence[Candidate], blend: bool) -> Array:
    """(m, C) logits or values for `folds.rows`, each from a choice that was made without it."""
    result = np.zeros(problem.targets.shape)
    exact = len(folds.groups) > 2 and len(problem.y) <= _FEW_LABELS
    for number, group in enumerate(folds.outer):
        inner = [
            replace(c, held_out=c.held_out_without(number)) if exact and c.held_out_without else c
            for c in candidates
        ]
        choice = choose(problem, folds.without(group).rows, inner, blend)
        scores = np.nan_to_num([candidate.held_out[group] for candidate in candidates])
        result[group] = np.tensordot(choice.factors, scores, 1) + choice.offsets
    return result[folds.rows]


@dataclass(frozen=True, eq=False)
class _Evidence:
    """Candidates' held-out scores, each calibrated alone: `scales` · scores − `shifts`."""

    parts: Array  # (K, C, m): sums over the few classes are quickest with rows along memory
    scales: Array  # (K,)
    shifts: Array  # (K, C)
    losses: Array  # (K,)
    targets: Array  # (C, m)
    leans: Array  # (0 or 2, C) the centred log class shares, and their negative

    def stack(self, members: Array, prior: Array) -> tuple[Array, Array]:
        """The members' weights, and the offsets that lean toward large classes."""
        prior = prior / prior.sum() + 1e-3
        factors = _fit(self.parts[members], self.leans, self.targets, prior, _PULL)[0]
        return factors[: len(members)], factors[len(members) :] @ self.leans


def _class_evidence(problem: Problem, rows: Array, candidates: Sequence[Candidate]) -> _Evidence:
    targets = smoothed_targets(problem.y[rows], len(problem.classes))
    scores = _stacked(candidates, rows)
    scores -= scores.mean(axis=1, keepdims=True)
    # Methods lean toward large classes by different amounts. The lean is taken out here and
    # fitted again, unless some class can never be held out and would be lost.
    lean = np.log(problem.shares) - np.log(problem.shares).mean()
    leans, shifts = np.zeros((0, len(lean))), np.zeros(scores.shape[:2])
    if np.ptp(lean) > 0.1 and np.bincount(problem.y).min() > 1:
        leans = np.outer([1, -1], lean)
        shifts += np.outer(scores.mean(axis=2) @ lean / (lean @ lean), lean)
        scores -= shifts[:, :, None]
    scales = 1 / (np.sqrt(np.mean(scores**2, axis=(1, 2))) + LEAST_SPREAD)
    parts = (scores * scales[:, None, None]).astype(np.float32)
    factors, logits = _fit(parts[:, None], leans, targets, np.full((len(parts), 1), 1.5), 0.3)
    parts *= factors[:, :1, None]
    scales *= factors[:, 0]
    losses = divergences(logits, targets).sum(axis=1, dtype=np.float64)
    return _Evidence(parts, scales, shifts * scales[:, None], losses, targets, leans)


def _value_evidence(problem: Problem, rows: Array, candidates: Sequence[Candidate]) -> _Evidence:
    centre = problem.y[rows].mean()
    y, values = problem.y[rows] - centre, _stacked(candidates, rows) - centre
    errors = ((values[:, 0] - y) ** 2).sum(axis=1)
    noise = np.sqrt(errors.min() / len(y)) + 1e-6 * y.std() + 1e-30
    scales, shifts = np.full(len(values), 1 / noise), np.full((len(values), 1), centre / noise)
    losses = errors / (2 * noise**2)
    return _Evidence(values / noise, scales, shifts, losses, y[None] / noise, np.zeros((0, 1)))


def _stacked(candidates: Sequence[Candidate], rows: Array) -> Array:
    scores: Array = np.stack([candidate.held_out[rows].T for candidate in candidates])
    return np.nan_to_num(scores, copy=False)


def _fit(
    parts: Array, leans: Array, targets: Array, prior: Array, pull: float
) -> tuple[Array, Array]:
    """Factors for (..., K, C, m) parts and then for the leans, and the sum that they give."""
    batch, count = prior.shape[:-1], len(leans)
    wide = np.broadcast_to(leans[:, :, None], (*batch, count, *targets.shape))
    parts = np.concatenate([parts, wide], axis=-3, dtype=parts.dtype)
    pulls = np.r_[np.full(prior.shape[-1], pull), np.ones(count)]
    prior = np.concatenate([prior, np.broadcast_to(_LEAN_PRIOR[:count], (*batch, count))], axis=-1)
    factors = fit_factors(parts, targets, prior, pulls)
    return factors, np.einsum("...k,...kcm->...cm", factors.astype(parts.dtype), parts)
