"""Each row as a sparse combination of its neighbours: a small lasso for every row."""

import numpy as np

from app.learn.compiled import compiled
from app.learn.matrices import blocks, unit_rows
from app.learn.problem import Array


def sparse_codes(points: Array, found: Array, sparsity: float) -> Array:
    """(n, k) weights on each row's neighbours `found`, which sum to 1."""
    points = unit_rows(points)
    codes = np.empty(found.shape, np.float32)
    for rows in blocks(len(points), found.shape[1] * max(points.shape[1], found.shape[1])):
        near = points[found[rows]]
        codes[rows] = lasso(near @ near.mT, np.matvec(near, points[rows]), sparsity)
    # Summing to 1 leaves constant scores unpenalised. A row that its neighbours cannot rebuild
    # (a row of zeros, say) takes their mean.
    codes[codes.sum(axis=1) < 0.1] = 1
    return np.asarray(codes / codes.sum(axis=1, keepdims=True))


@compiled("f4[:,::1](f4[:,:,::1], f4[:,::1], f8)", fastmath=True)
def lasso(grams: Array, products: Array, sparsity: float) -> Array:
    """For each row, the a that minimises `½aᵀGa − pᵀa + sparsity·max|p|·‖a‖₁`.

    Coordinate descent. A library call for each of 200,000 tiny problems would take minutes.
    """
    codes = np.zeros(products.shape, np.float32)
    count = products.shape[1]
    for row in range(len(codes)):
        gram, code, slopes = grams[row], codes[row], products[row].copy()
        threshold = 0.0
        for j in range(count):
            threshold = max(threshold, sparsity * abs(slopes[j]))
        for _ in range(200):
            largest_step = 0.0
            for j in range(count):
                if gram[j, j] < 1e-12:
                    continue
                pull = slopes[j] + gram[j, j] * code[j]
                shrunk = pull - min(max(pull, -threshold), threshold)
                step = np.float32(shrunk / gram[j, j] - code[j])
                if step != 0:
                    code[j] += step
                    largest_step = max(largest_step, abs(float(step)))
                    for i in range(count):
                        slopes[i] -= step * gram[j, i]
            if largest_step < 1e-4:
                break
    return codes
