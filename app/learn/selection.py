"""Choosing or blending candidates by their held-out scores, and validating that choice itself."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.learn.calibration import divergences, fit_factors, smoothed_targets, softmax
from app.learn.candidates import Candidate
from app.learn.folds import Folds
from app.learn.problem import Array, Problem

_DEFAULT_HEAD_START = 1.5  # in log likelihood, for an algorithm's first candidate
_BLUR_COST = 15  # in log likelihood, so it decides only where the labels cannot
_SHORTLIST = 10
_MOST_MEMBERS = 5  # each one costs time in every prediction
_LEAST_PART = 0.05
_PULL = 2.0  # of a blend's weights toward what its members earn alone
# The factor on the log class shares is the difference of two positive ones, with these priors.
_SHARE_PRIOR = np.array([1.2, 0.5])
_SHARE_PULL = np.array([1.0, 1.0])


@dataclass(frozen=True)
class Choice:
    """Logits, or values, are `factors` · the candidates' scores + `offsets`."""

    factors: Array  # (K,)
    offsets: Array  # (C,)
    parts: Array  # (K,) each candidate's share of the say


class Selector:
    """The candidates' held-out scores, made comparable, and the choice that they support."""

    def __init__(
        self, problem: Problem, folds: Folds, candidates: Sequence[Candidate], blend: bool
    ) -> None:
        self._folds, self._blend = folds, blend
        self._handicaps = _BLUR_COST * np.array([candidate.blur for candidate in candidates])
        self._blind = np.array([c.blind_weight for c in candidates]) * np.exp(-self._handicaps)
        # (K, C, m): sums over the few classes are much quicker when rows run along memory.
        held_out = np.stack([np.nan_to_num(c.held_out[folds.rows].T) for c in candidates])
        self._is_class = bool(problem.classes)
        n_candidates, n_outputs, n_rows = held_out.shape
        self._scales, self._shifts = np.ones(n_candidates), np.zeros((n_candidates, n_outputs))
        self._leans: Array = np.zeros((0, n_outputs), np.float32)
        if n_rows:
            calibrate = self._calibrate_classes if self._is_class else self._calibrate_values
            calibrate(problem, held_out)

    def choose(self) -> Choice:
        """On all held-out rows. With none, the factors are only shares: see `Choice.parts`."""
        if len(self._folds.rows):
            return self._choose(np.arange(len(self._folds.rows)))[0]
        parts = np.zeros(len(self._blind))
        members = np.argsort(-self._blind, kind="stable")[: _MOST_MEMBERS if self._blend else 1]
        parts[members] = self._blind[members] if self._blend else 1
        return Choice(parts / parts.sum(), self._shifts[0], parts / parts.sum())

    def nested(self) -> Array:
        """(m, C) logits or values for the held-out rows, each from a choice made without it."""
        rows = self._folds.rows
        result = np.empty((len(rows), self._shifts.shape[1]))
        for group in self._folds.merged(10 if len(rows) < 200 else 5):
            left_out = np.isin(rows, group)
            choice, members = self._choose(np.flatnonzero(~left_out))
            parts = self._parts[members][:, :, left_out] + self._shifts[members, :, None]
            scores = np.tensordot((choice.factors / self._scales)[members], parts, 1)
            result[left_out] = scores.T + choice.offsets
        return result

    def _calibrate_classes(self, problem: Problem, scores: Array) -> None:
        self._targets = smoothed_targets(problem.y[self._folds.rows], len(problem.classes))
        scores -= scores.mean(axis=1, keepdims=True)
        # Methods lean toward large classes by different amounts. The lean is taken out here and
        # fitted again, unless some class is absent from the held-out rows and would be lost.
        lean = np.log(problem.shares) - np.log(problem.shares).mean()
        leans = np.ptp(lean) > 0.1 and np.bincount(problem.y).min() > 1
        self._leans = np.outer([1, -1], lean)[: 2 * leans].astype(np.float32)
        shifts: Array = np.zeros(scores.shape[:2])
        if leans:
            shifts = np.outer(scores.mean(axis=2) @ lean / (lean @ lean), lean)
        scores -= shifts[:, :, None]
        scales = 1 / (np.sqrt(np.mean(scores**2, axis=(1, 2))) + 1e-12)
        parts = (scores * scales[:, None, None]).astype(np.float32)
        factors, logits = self._fit(
            parts[:, None], self._targets, np.full((len(parts), 1), 1.5), 0.3
        )
        self._losses = divergences(logits, self._targets)
        self._parts = parts * factors[:, :1, None].astype(np.float32)
        self._scales = scales * factors[:, 0]
        self._shifts = shifts * self._scales[:, None]

    def _calibrate_values(self, problem: Problem, values: Array) -> None:
        y = problem.y[self._folds.rows]
        errors = (values[:, 0] - y) ** 2
        noise = np.sqrt(errors.mean(axis=1).min()) + 1e-6 * y.std() + 1e-30
        self._targets = (y[None] - y.mean()) / noise
        self._losses = errors / (2 * noise**2)
        self._parts = (values - y.mean()) / noise
        self._scales /= noise
        self._shifts += y.mean() / noise

    def _choose(self, kept: Array) -> tuple[Choice, Array]:
        totals = self._losses[:, kept].sum(axis=1, dtype=np.float64)
        if self._blend:
            # Differences in loss are read against their noise, which grows with the loss.
            merit = softmax(-(totals + self._handicaps) / np.sqrt(max(totals.min(), 0) + 0.1))
            members = np.argsort(-merit, kind="stable")[:_SHORTLIST]
        else:
            totals[0] -= _DEFAULT_HEAD_START
            merit, members = np.ones(len(totals)), totals.argmin()[None]

        def fit(members: Array, prior: Array) -> Array:
            parts = self._parts[members][:, :, kept]
            prior = prior / prior.sum() + 1e-3
            return self._fit(parts, self._targets[:, kept], prior, _PULL)[0]

        fitted = fit(members, merit[members])
        if len(members) > 1:
            weights = fitted[: len(members)]
            best = np.argsort(-weights)[:_MOST_MEMBERS]
            best = best[weights[best] >= _LEAST_PART * weights[best].sum()]
            members, fitted = members[best], fit(members[best], weights[best])
        weights = np.zeros(len(totals))
        weights[members] = fitted[: len(members)]
        parts = weights / weights.sum()
        if not self._is_class:
            return Choice(parts, np.zeros(1), parts), members
        offsets = fitted[len(members) :] @ self._leans - weights @ self._shifts
        return Choice(weights * self._scales, offsets, parts), members

    def _fit(self, parts: Array, targets: Array, prior: Array, pull: float) -> tuple[Array, Array]:
        """Factors for (..., K, C, m) parts and then for the leans, and the sum that they give."""
        batch, count = prior.shape[:-1], len(self._leans)
        leans = np.broadcast_to(self._leans[:, :, None], (*batch, count, *targets.shape))
        parts = np.concatenate([parts, leans], axis=-3)
        pulls = np.concatenate([np.full(prior.shape[-1], pull), _SHARE_PULL[:count]])
        lean_prior = np.broadcast_to(_SHARE_PRIOR[:count], (*batch, count))
        factors = fit_factors(parts, targets, np.concatenate([prior, lean_prior], axis=-1), pulls)
        return factors, np.einsum("...k,...kcm->...cm", factors.astype(parts.dtype), parts)
