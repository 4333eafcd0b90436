"""The smoothest functions on a graph: its normalised Laplacian's lowest eigenvectors."""

from functools import cached_property

import numpy as np
from scipy import sparse

from app.learn.geometry.graph import laplacian, multiply_subtract, times
from app.learn.matrices import unit_rows
from app.learn.problem import Array, Matrix
from app.learn.stored import stored

_ROUNDS = 3
_GAIN = 7  # the log of how much a round favours the smoothest vector over the cut-off


@stored
class Spectrum:
    values: Array  # (k,) ascending
    vectors: Array  # (n, k) in half precision, which is ample and halves what a refit loads

    def features(self, leak: float = 0.01) -> Array:
        """(n, k) unit rows whose products are the graph kernel (L + leak·I)⁻², truncated.

        The smaller the leak, the farther a label's influence runs.
        """
        return np.asarray(unit_rows(self._single * (1 / (self.values + leak)).astype(np.float32)))

    @cached_property
    def _single(self) -> Array:
        return self.vectors.astype(np.float32)


def graph_spectrum(graph: Matrix, count: int, rng: np.random.Generator) -> Spectrum:
    """Less the part that is constant over the graph, which says nothing of classes and with few
    labels would drown the rest."""
    values, vectors = lowest_eigenvectors(laplacian(graph, "normalized"), count, rng)
    constant = np.sqrt(graph.sum(axis=1) / graph.sum())
    return Spectrum(
        values, (vectors - np.outer(constant, constant @ vectors)).astype(np.float16, "C")
    )


def lowest_eigenvectors(L: Matrix, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """By Chebyshev-filtered subspace iteration, for a spectrum within [0, 2].

    Lanczos (ARPACK) stalls on the many near-zero eigenvalues of clustered data. Here the last
    vectors are rough, but the kernel gives them little weight.
    """
    n_rows = L.shape[0]
    if n_rows <= 3 * count:
        values, vectors = np.linalg.eigh(L.toarray())
        return np.maximum(values[:count], 0), vectors[:, :count]
    vectors, cutoff = rng.random((n_rows, count), np.float32) - 0.5, 0.5
    for _ in range(_ROUNDS):
        vectors = _filtered(L, vectors, cutoff)
        wide = vectors.astype(np.float64)
        sizes, axes = np.linalg.eigh(wide.T @ wide)
        vectors = vectors @ (axes / np.sqrt(np.maximum(sizes, 1e-12 * sizes[-1]))).astype("f4")
        values, rotation = np.linalg.eigh(vectors.T @ times(L, vectors))
        cutoff = float(np.clip(values[-1], 0.01, 1.5))
    return np.maximum(values, 0), vectors @ rotation


def _filtered(L: Matrix, vectors: Array, cutoff: float) -> Array:
    """A Chebyshev polynomial of L that is small on [cutoff, 2] and grows fast below it."""
    centre, radius = (2 + cutoff) / 2, (2 - cutoff) / 2
    A = ((sparse.eye_array(L.shape[0]) * centre - L) * (2 / radius)).tocsr().astype(np.float32)
    previous, current = vectors, times(A / 2, vectors)
    for _ in range(int(np.clip(_GAIN / np.arccosh(centre / radius), 2, 24)) - 1):
        multiply_subtract(A.indptr, A.indices, A.data, current, previous)
        previous, current = current, previous
    return current
