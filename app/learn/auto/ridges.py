"""Ridge regression on the labeled rows: linear, with a Gaussian kernel, or with a graph kernel."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import LinearOperator, cg

from app.learn.auto.anchors import Anchors, make_anchors
from app.learn.auto.blend import Blend, View, single
from app.learn.auto.lenses import Lens
from app.learn.candidates import Candidate
from app.learn.functions import gaussians
from app.learn.geometry.graph import neighbor_graph
from app.learn.geometry.spectrum import Spectrum, graph_spectrum
from app.learn.matrices import dense, distinct_rows, in_blocks, sample_rows
from app.learn.problem import Array, Problem
from app.learn.solvers.ridge import RidgePath
from app.learn.validation.folds import Folds

_MOST_EXACT = 2500  # rows or columns, whichever are fewer, for an eigendecomposition


def linear(lens: Lens, folds: Folds, ridges: Sequence[float]) -> Iterator[Candidate]:
    X = lens.labeled
    if min(X.shape) > _MOST_EXACT:
        return _large_linear(lens, folds)
    # On centred rows, with one more feature of their size as the intercept.
    if X.shape[0] <= X.shape[1]:
        along = X @ lens.mean
        gram = dense(X @ X.T) - along - along[:, None] + lens.mean @ lens.mean
        path = RidgePath.from_gram(gram + lens.variance)
    else:
        constant = np.full(X.shape[0], np.sqrt(lens.variance))
        path = RidgePath.from_features(np.column_stack([dense(X) - lens.mean, constant]))

    def build(dual: Array, mean: Array) -> Blend:
        total = dual.sum(axis=0)
        weights = X.T @ dual - np.outer(lens.mean, total)
        return single(lens.path, weights, mean + lens.variance * total - lens.mean @ weights)

    return _along(path, ridges, lens.problem, folds, build, f"linear on {lens.name}")


def _large_linear(lens: Lens, folds: Folds) -> Iterator[Candidate]:
    """Many labels on many columns, as in text: conjugate gradients for each of a few folds."""
    problem, ridge = lens.problem, 0.5
    mean = problem.targets.mean(axis=0)
    Y = (problem.targets - mean).astype(np.float32)

    def solve(rows: Array) -> tuple[Array, Array]:
        X = lens.labeled[rows]
        centre = np.asarray(X.mean(axis=0))

        aim = X.T @ (Y[rows] - Y[rows].mean(axis=0))

        def normal(flat: Array) -> Array:
            F = X @ flat.reshape(aim.shape)
            return np.asarray((X.T @ (F - F.mean(axis=0))).ravel() + ridge * lens.variance * flat)

        system = LinearOperator((aim.size, aim.size), normal, dtype=np.float32)
        weights = cg(system, aim.ravel(), rtol=1e-3, maxiter=50)[0].reshape(aim.shape)
        return weights, Y[rows].mean(axis=0) + mean - centre @ weights

    everyone, held_out = np.arange(len(Y)), np.full(Y.shape, np.nan)
    for group in folds.merged(4):
        weights, offsets = solve(np.delete(everyone, group))
        held_out[group] = lens.labeled[group] @ weights + offsets
    params = {"model": f"linear on {lens.name}, ridge {ridge:g}"}
    yield Candidate(params, held_out, lambda: single(lens.path, *solve(everyone)), False)


def gaussian(lens: Lens, folds: Folds, rate: float, landmarks: int) -> Iterator[Candidate]:
    """With the kernel exp(−rate·d²/variance) + 1; exact when every label is a landmark."""
    X = lens.labeled
    rows = sample_rows(X.shape[0], landmarks, lens.problem.rng("landmarks"))
    step = gaussians(X[rows], rate / lens.variance)
    view, K = View(lens.path, step), step.apply(X).astype(np.float64) + 1
    if len(rows) == X.shape[0]:
        path, root = RidgePath.from_gram(K), None
    else:
        root = linalg.cholesky(K[rows] + 1e-5 * np.sqrt(len(rows)) * np.eye(len(rows)))
        K = linalg.solve_triangular(root, K.T, trans="T", overwrite_b=True).T
        path = RidgePath.from_features(K)

    def build(dual: Array, mean: Array) -> Blend:
        weights = dual if root is None else linalg.solve_triangular(root, K.T @ dual)
        return single(view, weights, mean + weights.sum(axis=0))

    name = f"Gaussian kernel (rate {rate:g}, {len(rows)} landmarks) on {lens.name}"
    return _along(path, (0.15, 0.005), lens.problem, folds, build, name)


def graph(lens: Lens, folds: Folds, steepness: float, rows: Array | None) -> Iterator[Candidate]:
    """On a graph of `rows`, or of the lens's sample. Labeled rows join it as new rows do."""
    problem = lens.problem
    count = lens.sample.shape[0] if rows is None else len(rows)
    name = f"graph of {count} rows (steepness {steepness:g}) on {lens.name}"
    n_features = min(96 + 4 * len(problem.classes), 256) // 32 * 32

    def embed() -> tuple[Anchors, Spectrum]:
        points = lens.sample if rows is None else in_blocks(lens.path.rows, problem.X[rows], 1024)
        rng = problem.rng(name)
        anchors = make_anchors(_distinct(points), steepness, rng)
        weights = neighbor_graph(anchors.points, 10, "heat", rng, steepness)
        return anchors, graph_spectrum(weights, n_features, rng)

    anchors, spectrum = problem.reuse(f"{n_features} features of a {name}", embed)

    def with_leak(leak: float, ridges: Sequence[float]) -> Iterator[Candidate]:
        features = spectrum.features(leak)
        Z = anchors.average(lens.labeled, features)

        def build(dual: Array, mean: Array) -> Blend:
            return single(lens.path, features @ (Z.T @ dual).astype(np.float32), mean, anchors)

        path, title = RidgePath.from_features(Z), f"{name}, leak {leak:.1g}"
        return _along(path, ridges, problem, folds, build, title, uses_unlabeled=True)

    yield from with_leak(0.01, (0.5, 0.03))
    # A leak below the eigenvalues that follow the classes' own lets a label fill its cluster.
    beyond = spectrum.values[: max(len(problem.classes), 2) + 1][-1]
    yield from with_leak(float(np.clip(0.3 * beyond, 1e-6, 1e-3)), (0.03,))


def _distinct(points: Array) -> Array:
    """Copies of a row would be each other's only neighbours, and cut off from the rest."""
    first = distinct_rows(points)
    return points[first] if len(first) > 1 else points[:2]


def _along(
    path: RidgePath,
    ridges: Sequence[float],
    problem: Problem,
    folds: Folds,
    build: Callable[[Array, Array], Blend],
    name: str,
    uses_unlabeled: bool = False,
) -> Iterator[Candidate]:
    """A candidate for each ridge, given in units of the kernel's diagonal."""
    mean = problem.targets.mean(axis=0)
    Y = problem.targets - mean

    def solve(ridge: float) -> Blend:
        return build(path.dual(Y, ridge), mean)

    def held_out(ridge: float, outer: int) -> Array:
        also = folds.outer[outer]
        return np.asarray(path.held_out(Y, ridge, folds.without(also), also) + mean)

    for ridge in ridges:
        strength = ridge * path.scale
        yield Candidate(
            {"model": f"{name}, ridge {ridge:g}"},
            path.held_out(Y, strength, folds) + mean,
            partial(solve, strength),
            uses_unlabeled,
            held_out_without=partial(held_out, strength),
        )
