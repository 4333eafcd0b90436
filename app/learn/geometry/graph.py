"""The sparse neighbour graph and its Laplacian."""

from typing import Literal, TypeAlias

import numpy as np
from scipy import sparse

from app.learn.compiled import compiled
from app.learn.geometry.neighbors import nearest_neighbors
from app.learn.problem import Array, Matrix

EdgeWeights: TypeAlias = Literal["binary", "heat"]
LaplacianKind: TypeAlias = Literal["plain", "normalized"]


def neighbor_graph(
    points: Matrix,
    neighbors: int,
    weights: EdgeWeights,
    rng: np.random.Generator,
    steepness: float = 4,
) -> Matrix:
    """Symmetric (n, n) edge weights: rows are joined when either is near the other."""
    found, distances = nearest_neighbors(points, neighbors, rng)
    if weights == "binary":
        directed = edges(found, np.ones_like(distances))
        return directed.maximum(directed.T)
    directed = edges(found, heat(distances, steepness))
    return (directed + directed.T) * np.float32(0.5)


def heat(distances: Array, steepness: float) -> Array:
    """exp(−steepness·d²/d_k²), from each row's squared distances: the width follows density."""
    farthest = distances.max(axis=1, keepdims=True)
    return np.asarray(np.exp(-steepness * distances / np.maximum(farthest, 1e-12)))


def edges(found: Array, weights: Array) -> Matrix:
    """The (n, n) matrix with `weights[i, j]` at row i and column `found[i, j]`."""
    n_rows, count = found.shape
    starts = np.arange(n_rows + 1, dtype=np.int32) * count
    return sparse.csr_array((weights.ravel(), found.ravel(), starts), shape=(n_rows, n_rows))


def laplacian(graph: Matrix, kind: LaplacianKind) -> Matrix:
    """D − W, or I − D^(−1/2) W D^(−1/2). Every row has a neighbour, so no degree is zero."""
    degrees = graph.sum(axis=1)
    plain = sparse.diags_array(degrees) - graph
    if kind == "plain":
        return plain.tocsr()
    scale = sparse.diags_array(degrees**-0.5)
    return (scale @ plain @ scale).tocsr()


def times(A: Matrix, V: Array) -> Array:
    """A @ V in single precision, for a CSR matrix: a few times quicker than scipy's own loop."""
    result = np.zeros(V.shape, np.float32)
    entries, V = A.data.astype(np.float32, copy=False), np.ascontiguousarray(V, np.float32)
    multiply_subtract(A.indptr, A.indices, entries, V, result)
    return result


@compiled("void(i4[::1], i4[::1], f4[::1], f4[:, ::1], f4[:, ::1])", nogil=True, fastmath=True)
def multiply_subtract(starts: Array, columns: Array, entries: Array, V: Array, W: Array) -> None:
    """W ← AV − W for a CSR matrix A, in one pass."""
    total = np.empty(V.shape[1], np.float32)
    for i in range(len(W)):
        for k in range(len(total)):
            total[k] = -W[i, k]
        for position in range(starts[i], starts[i + 1]):
            entry, j = entries[position], columns[position]
            for k in range(len(total)):
                total[k] += entry * V[j, k]
        for k in range(len(total)):
            W[i, k] = total[k]
