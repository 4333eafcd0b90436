"""Solving (L + shift·I)X = B for a sparse Laplacian and many columns at once."""

import numpy as np

from app.learn.compiled import compiled
from app.learn.problem import Array, Matrix

_TOLERANCE = 2e-3
_MAX_SWEEPS = 500


def solve_shifted(L: Matrix, shift: float, B: Array) -> Array:
    """Gauss-Seidel sweeps. The shift makes them converge in a few, and each is one pass."""
    X = np.zeros_like(B)
    diagonal = L.diagonal() + np.float32(shift)
    # A sweep removes about this share of the error, so a step understates the error by as much.
    share = shift / float(diagonal.mean())
    starts, columns = L.indptr.astype(np.int64), L.indices.astype(np.int32, copy=False)
    size = 0.0
    for _ in range(_MAX_SWEEPS):
        step = _sweep(starts, columns, L.data, diagonal, shift, B, X)
        size += step
        if step <= _TOLERANCE * share * size:
            break
    return X


@compiled(
    "f8(i8[::1], i4[::1], f4[::1], f4[::1], f4, f4[:,::1], f4[:,::1])", fastmath=True, nogil=True
)
def _sweep(
    starts: Array, columns: Array, values: Array, diagonal: Array, shift: float, B: Array, X: Array
) -> float:
    """Update X in place, and return the length of the change."""
    width = B.shape[1]
    residual, total = np.empty(width, np.float32), 0.0
    for i in range(len(B)):
        for c in range(width):
            residual[c] = B[i, c] - shift * X[i, c]
        for entry in range(starts[i], starts[i + 1]):
            value, j = values[entry], columns[entry]
            for c in range(width):
                residual[c] -= value * X[j, c]
        scale = np.float32(1) / diagonal[i]
        for c in range(width):
            step = residual[c] * scale
            X[i, c] += step
            total += step * step
    return float(np.sqrt(total))
