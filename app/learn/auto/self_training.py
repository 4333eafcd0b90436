"""Ridge regression that is taught its own confident answers on unlabeled rows, in rounds."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import combinations
from typing import TypeAlias

import numpy as np

from app.learn.auto.blend import single
from app.learn.auto.lenses import Lens
from app.learn.candidates import Candidate
from app.learn.functions import gaussians
from app.learn.matrices import sample_rows
from app.learn.problem import Array, Problem
from app.learn.validation.folds import Folds

_ROUNDS = 8
_SHARPNESS = 4  # of the pseudo-labels, for scores of unit spread
_LABEL_WEIGHT = 0.3  # of all labeled rows together, beside 1 for all unlabeled ones

Learner: TypeAlias = Callable[[Lens, Folds, Array], Iterator[Candidate]]


def linear(lens: Lens, folds: Folds, unlabeled: Array) -> Iterator[Candidate]:
    """`unlabeled` marks those of the lens's sample rows that have no label."""
    return _candidates(lens, None, folds, unlabeled, f"self-trained linear on {lens.name}")


def gaussian(lens: Lens, folds: Folds, unlabeled: Array) -> Iterator[Candidate]:
    """On the leading principal components of a Gaussian kernel."""
    name = f"self-trained Gaussian kernel on {lens.name}"
    count = 96 if len(lens.problem.classes) < 5 and lens.sample.shape[1] < 64 else 192
    landmarks = lens.sample[sample_rows(len(lens.sample), 5 * count // 2, lens.problem.rng(name))]
    step = gaussians(landmarks, 1 / lens.variance)

    def find_axes() -> Array:
        values, vectors = np.linalg.eigh(step.apply(landmarks))
        kept = np.flatnonzero(values > 1e-5 * values[-1])[-count:]
        return np.asarray(vectors[:, kept] / np.sqrt(values[kept]))

    axes = lens.problem.reuse(f"{count} axes of a {name}", find_axes)
    return _candidates(lens.then(lens.name, step), axes, folds, unlabeled, name)


def _candidates(
    lens: Lens, axes: Array | None, folds: Folds, unlabeled: Array, name: str
) -> Iterator[Candidate]:
    pool, labeled = lens.sample[unlabeled] - lens.mean, lens.labeled - lens.mean
    if axes is not None:
        pool, labeled = pool @ axes, labeled @ axes
    groups = dict(enumerate(folds.outer))

    def fits_without(keys: Iterable[tuple[int, ...]]) -> dict[frozenset[int], tuple[Array, Array]]:
        """Weights and offsets, for each set of groups that is left out."""
        left_out = {frozenset(key): [row for k in key for row in groups[k]] for key in keys}
        fits = zip(*_train(lens.problem, pool, labeled, list(left_out.values())), strict=True)
        return dict(zip(left_out, fits, strict=True))

    fits = fits_without([(), *combinations(groups, 1)])

    def held_out(*also: int) -> Array:
        if also and len(fits) == len(groups) + 1:
            fits.update(fits_without(combinations(groups, 2)))
        scores = np.full(lens.problem.targets.shape, np.nan)
        for number, group in groups.items():
            weights, offsets = fits[frozenset({number, *also})]
            scores[group] = labeled[group] @ weights.T + offsets
        return scores

    weights, offsets = fits[frozenset()]
    weights = weights.T if axes is None else axes @ weights.T
    build = partial(single, lens.path, weights, offsets - lens.mean @ weights)
    yield Candidate(
        {"model": name}, held_out(), build, uses_unlabeled=True, held_out_without=held_out
    )


def _train(
    problem: Problem, pool: Array, labeled: Array, left_out: list[list[int]]
) -> tuple[Array, Array]:
    """(fits, C, k) weights and (fits, C) offsets: a fit without each set of labeled rows."""
    n_pool, n_features = pool.shape
    Y = (problem.targets - problem.shares).astype(np.float32)
    gram, products = labeled.T @ labeled, Y.T @ labeled
    grams = np.stack([gram - labeled[g].T @ labeled[g] for g in left_out])
    aims = np.stack([products - Y[g].T @ labeled[g] for g in left_out])
    pool_gram = pool.T @ pool / n_pool
    unit = np.eye(n_features, dtype=np.float32) * (np.trace(pool_gram) + 1e-9)
    weights = np.linalg.solve(grams + 0.1 * unit, aims.mT).mT

    label_weight = _LABEL_WEIGHT / len(Y) + 1 / len(problem.unlabeled)
    inverses = np.linalg.inv(pool_gram + label_weight * grams + 1e-3 * unit)
    shares = problem.population_shares.astype(np.float32)[:, None]
    tilt = np.ones((len(grams), *shares.shape), np.float32)
    for _ in range(_ROUNDS):
        spread = np.sqrt(np.abs(np.vecdot(weights @ pool_gram, weights)).mean(axis=1))
        sharpness = _SHARPNESS / (spread[:, None, None] + 1e-12)
        scores = (weights * sharpness).reshape(-1, n_features) @ pool.T
        chances, tilt = _pseudo_labels(scores.reshape(len(grams), -1, n_pool), shares, tilt)
        pseudo = (chances.reshape(-1, n_pool) @ pool).reshape(weights.shape) / n_pool
        weights = (pseudo - shares * pool.mean(axis=0) + label_weight * aims) @ inverses
    # Scores refer to the labels' shares, like every candidate's; the link moves them to the prior.
    given = 1 if problem.class_prior is None else problem.shares[:, None] / shares
    return weights, (np.log(tilt * given) / sharpness)[:, :, 0]


def _pseudo_labels(logits: Array, shares: Array, tilt: Array) -> tuple[Array, Array]:
    """(fits, C, n) probabilities, and the factors on classes that bring them near their shares.

    Left alone, a class that is ahead would take over.
    """
    logits -= logits.max(axis=1, keepdims=True)
    odds = np.exp(np.maximum(logits, -30, out=logits), out=logits)
    for _ in range(2):
        tilt = shares / (odds @ (1 / (tilt.mT @ odds)).mT)
        tilt = np.maximum(tilt / tilt.max(axis=1, keepdims=True), 1e-6)
    odds *= tilt
    odds /= odds.sum(axis=1, keepdims=True)
    return odds, tilt
