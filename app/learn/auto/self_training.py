"""Ridge regression that is taught its own confident answers on unlabeled rows, in rounds."""

from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np

from app.learn.auto.blend import Blend, single
from app.learn.auto.lenses import Lens
from app.learn.candidates import Candidate
from app.learn.folds import Folds
from app.learn.functions import gaussians
from app.learn.matrices import sample_rows
from app.learn.problem import Array, Problem

_FOLDS = 5
_ROUNDS = 8
_SHARPNESS = 4  # of the pseudo-labels, for scores of unit spread
_LABEL_WEIGHT = 0.3  # of all labeled rows together, beside 1 for all unlabeled ones
_LANDMARKS = 500
_KERNEL_FEATURES = 192

Learner: TypeAlias = Callable[[Lens, Folds, Array], Iterator[Candidate]]


def linear(lens: Lens, folds: Folds, unlabeled: Array) -> Iterator[Candidate]:
    """`unlabeled` marks those of the lens's sample rows that have no label."""
    return _candidates(lens, None, folds, unlabeled, f"self-trained linear on {lens.name}")


def gaussian(lens: Lens, folds: Folds, unlabeled: Array) -> Iterator[Candidate]:
    """On the leading principal components of a Gaussian kernel."""
    name = f"self-trained Gaussian kernel on {lens.name}"
    landmarks = lens.sample[sample_rows(len(lens.sample), _LANDMARKS, lens.problem.rng(name))]
    step = gaussians(landmarks, 1 / lens.variance)

    def find_axes() -> Array:
        values, vectors = np.linalg.eigh(step.apply(landmarks))
        kept = np.flatnonzero(values > 1e-5 * values[-1])[-_KERNEL_FEATURES:]
        return np.asarray(vectors[:, kept] / np.sqrt(values[kept]))

    axes = lens.problem.reuse(f"axes of a {name}", find_axes)
    return _candidates(lens.then(lens.name, step), axes, folds, unlabeled, name)


def _candidates(
    lens: Lens, axes: Array | None, folds: Folds, unlabeled: Array, name: str
) -> Iterator[Candidate]:
    pool, labeled = lens.sample[unlabeled] - lens.mean, lens.labeled - lens.mean
    if axes is not None:
        pool, labeled = pool @ axes, labeled @ axes
    groups = folds.merged(_FOLDS)
    weights, offsets = _train(lens.problem, pool, labeled, groups)
    held_out = np.full(lens.problem.targets.shape, np.nan)
    for fold, group in enumerate(groups):
        held_out[group] = labeled[group] @ weights[fold].T + offsets[fold]

    def build() -> Blend:
        final = weights[-1].T if axes is None else axes @ weights[-1].T
        return single(lens.path, final, offsets[-1] - lens.mean @ final)

    yield Candidate({"model": name}, held_out, build, uses_unlabeled=True)


def _train(
    problem: Problem, pool: Array, labeled: Array, groups: list[Array]
) -> tuple[Array, Array]:
    """(fits, C, k) weights and (fits, C) offsets: one fit without each group, then one with all."""
    n_pool, n_features = pool.shape
    Y = (problem.targets - problem.shares).astype(np.float32)
    gram, products = labeled.T @ labeled, Y.T @ labeled
    grams = np.stack([gram - labeled[g].T @ labeled[g] for g in groups] + [gram])
    aims = np.stack([products - Y[g].T @ labeled[g] for g in groups] + [products])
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
