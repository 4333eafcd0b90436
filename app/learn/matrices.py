"""Small operations that treat dense and sparse rows alike."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy import sparse

from app.learn.problem import Array, Matrix

# Numbers in a block of intermediate results: enough for BLAS, few enough to stay in cache.
BLOCK_VALUES = 1 << 20


def blocks(n_rows: int, width: int) -> Iterator[slice]:
    """Runs of rows whose intermediate results, `width` numbers a row, take a few megabytes."""
    step = max(256, BLOCK_VALUES // max(width, 1))
    for start in range(0, n_rows, step):
        yield slice(start, min(start + step, n_rows))


def in_blocks(function: Callable[[Matrix], Array], X: Matrix, width: int) -> Array:
    """`function(X)` for a row-wise function with dense results, in bounded memory."""
    first, *rest = blocks(max(X.shape[0], 1), width)
    if not rest:
        return function(X)
    head = function(X[first])
    result = np.empty((X.shape[0], *head.shape[1:]), head.dtype)
    result[first] = head
    for rows in rest:
        result[rows] = function(X[rows])
    return result


def dense(X: Matrix) -> Array:
    result: Array = X if isinstance(X, np.ndarray) else X.toarray()
    return result


def squared_norms(X: Matrix) -> Array:
    if sparse.issparse(X):
        return np.asarray(X.multiply(X).sum(axis=1))
    return np.asarray(np.vecdot(X, X))


def squared_distances(A: Matrix, B: Matrix, b_norms: Array | None = None) -> Array:
    """(len(A), len(B)) squared distances. Pass B's squared norms where they are known."""
    distances = dense((A * -2) @ B.T)
    distances += squared_norms(B) if b_norms is None else b_norms
    distances += squared_norms(A)[:, None]
    return np.maximum(distances, 0, out=distances)


def unit_rows(X: Matrix) -> Matrix:
    """Each row scaled to length 1; a zero row stays zero."""
    inverse = 1 / np.maximum(np.sqrt(squared_norms(X)), 1e-12)
    if sparse.issparse(X):
        data = X.data * np.repeat(inverse, np.diff(X.indptr))
        return sparse.csr_array((data, X.indices, X.indptr), shape=X.shape)
    return X * inverse[:, None]


def row_keys(X: Matrix) -> Array:
    """A number for each row that, but for rare chance, only its copies share."""
    mixer = np.random.default_rng(0).random(X.shape[1])
    if sparse.issparse(X):
        return np.asarray(X @ mixer)
    # Not by BLAS, whose rounding depends on a row's place in the matrix.
    return in_blocks(lambda block: (block * mixer).sum(axis=1), X, X.shape[1])


def distinct_rows(X: Matrix) -> Array:
    """Ascending positions of each row's first copy."""
    return np.sort(np.unique(row_keys(X), return_index=True)[1])


def sample_rows(n_rows: int, most: int, rng: np.random.Generator) -> Array:
    """Ascending positions of every row, or of `most` random ones."""
    if n_rows <= most:
        return np.arange(n_rows)
    return np.sort(rng.choice(n_rows, most, replace=False))
