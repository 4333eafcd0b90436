"""Principal components, found on a sample."""

import numpy as np
from scipy import linalg, sparse

from app.learn.matrices import dense, sample_rows
from app.learn.problem import Array, Matrix
from app.learn.stored import stored

_SAMPLE_ROWS = 4000
_SPARSE_SAMPLE_ROWS = 20_000


@stored
class Projection:
    axes: Array  # (d, k) orthonormal, largest variance first
    offset: Array  # (k,) the mean row along them

    def apply(self, X: Matrix) -> Array:
        points: Array = X @ self.axes
        points -= self.offset
        return points


def principal_components(X: Matrix, count: int, rng: np.random.Generator) -> Projection:
    """At most `count` leading components of float32 rows, by randomised subspace iteration."""
    most = _SPARSE_SAMPLE_ROWS if sparse.issparse(X) else _SAMPLE_ROWS
    sample = X[sample_rows(X.shape[0], most, rng)] if X.shape[0] > most else X
    mean = np.asarray(sample.mean(axis=0), np.float32)
    n_rows, n_columns = sample.shape
    width = count + 16

    def centred(axes: Array) -> Array:
        # Centring inside the product keeps sparse rows sparse.
        return dense(sample @ axes) - mean @ axes

    if n_columns <= 2 * width:
        span = np.eye(n_columns, dtype=np.float32)
    else:
        points = rng.standard_normal((n_rows, min(width, n_rows)), np.float32)
        for _ in range(4 if sparse.issparse(X) else 2):
            product = sample.T @ (points - points.mean(axis=0))
            span = linalg.qr(product, mode="economic", check_finite=False)[0]
            points = centred(span)
    points = centred(span).astype(np.float64)
    rotation = np.linalg.eigh(points.T @ points)[1][:, ::-1][:, :count]
    axes = np.ascontiguousarray(span @ rotation.astype(np.float32))
    return Projection(axes, mean @ axes)
