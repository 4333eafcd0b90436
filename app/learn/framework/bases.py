"""Bases H: random nodes, or a kernel as landmark (Nyström) features."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg, sparse

from app.learn.framework.functions import Functions, Gaussians, Polynomials, Sigmoids
from app.learn.framework.params import BasisParams, KernelParams, NodeParams
from app.learn.matrices import dense, in_blocks, sample_rows, squared_norms, unit_rows
from app.learn.problem import Array, Matrix

# A landmark is dropped when the others explain all but this share of it: the rest is rounding.
_REDUNDANT = 2e-5


@dataclass(frozen=True, eq=False)
class Basis:
    """Features H = values · R⁻¹, in which the norm of a function is plainly ‖w‖."""

    functions: Functions
    size: int
    root: Array | None  # R, upper triangular, with RᵀR the landmarks' kernel; None for √m·I
    params: dict[str, Any]  # as used

    def features(self, X: Matrix) -> Array:
        return in_blocks(self._block_features, X, self.size)

    def coefficients(self, w: Array) -> Array:
        """The weights on the functions' values that give the scores Hw."""
        weights = (
            w / np.sqrt(self.size) if self.root is None else linalg.solve_triangular(self.root, w)
        )
        return np.ascontiguousarray(weights, np.float32)

    def _block_features(self, X: Matrix) -> Array:
        values = self.functions.values(X)
        if self.root is None:
            values *= self.size**-0.5
            return values
        return np.asarray(linalg.blas.strsm(1, self.root, values.T, trans_a=1, overwrite_b=1).T)


def basis_size(params: BasisParams, rows: int, labeled: int) -> int:
    """The number of nodes or landmarks. By default, fewer where H would pass a gigabyte."""
    affordable = max(100, (1 << 28) // rows)
    if isinstance(params, NodeParams):
        return params.nodes or min(1000, max(rows, 200), affordable)
    assert isinstance(params, KernelParams)
    return min(rows, params.landmarks or min(1000 + min(labeled, 1000), affordable))


def has_width(params: BasisParams) -> bool:
    return not isinstance(params, KernelParams) or params.kernel == "rbf"


def typical_distance(X: Matrix, rng: np.random.Generator) -> float:
    """The root mean squared distance between two rows."""
    sample = X[sample_rows(X.shape[0], 2000, rng)].astype(np.float64)
    mean = np.asarray(sample.mean(axis=0))
    variance = squared_norms(sample).mean() - mean @ mean
    return float(np.clip(np.sqrt(2 * variance), 1e-6, 1e12)) if variance > 0 else 1.0


def make_basis(
    X: Matrix, labeled: Array, params: BasisParams, width: float, rng: np.random.Generator
) -> Basis:
    size = basis_size(params, X.shape[0], len(labeled))
    anchors = X[_anchor_rows(X.shape[0], labeled, size, rng)]
    if isinstance(params, NodeParams):
        make_nodes = _gaussian_nodes if params.node_type == "gaussian" else _sigmoid_nodes
        used = {"nodes": size, "kernel_width": width}
        return Basis(make_nodes(anchors, width, rng), size, None, used)
    assert isinstance(params, KernelParams)
    return _kernel_basis(anchors, params, width)


def _anchor_rows(n_rows: int, labeled: Array, count: int, rng: np.random.Generator) -> Array:
    """Labeled rows for up to half, then random ones; repeated when there are too few rows."""
    first = rng.permutation(labeled)[: count // 2]
    others = rng.permutation(np.delete(np.arange(n_rows), first))
    return np.resize(np.concatenate([first, others]), count)


def _kernel_basis(landmarks: Matrix, params: KernelParams, width: float) -> Basis:
    mean_square = float(squared_norms(landmarks).mean()) or 1.0

    def kernel(rows: Matrix) -> Functions:
        match params.kernel:
            case "rbf":
                return _gaussians(rows, np.full(rows.shape[0], width**-2), bias=1.0)
            case "linear":
                return Polynomials(_columns(rows), 1, unit_length=False)
            case "cosine":
                return Polynomials(_columns(unit_rows(rows)), 1, unit_length=True)
            case "polynomial":
                return Polynomials(_columns(rows / mean_square), params.degree, unit_length=False)

    gram = kernel(landmarks).values(landmarks).astype(np.float64)
    tolerance = _REDUNDANT * np.median(gram.diagonal())
    # Pivoting keeps only the landmarks that add something: d + 1 for a linear kernel.
    factor, order, rank, _ = linalg.lapack.dpstrf(gram.T, tol=tolerance, overwrite_a=True)
    root = np.asfortranarray(np.triu(factor[:rank, :rank]), np.float32)
    used = {"landmarks": landmarks.shape[0], "kernel_width": width if has_width(params) else None}
    return Basis(kernel(landmarks[order[:rank] - 1]), rank, root, used)


def _gaussian_nodes(centres: Matrix, width: float, rng: np.random.Generator) -> Functions:
    return _gaussians(centres, 2 ** rng.uniform(*GAUSS, centres.shape[0]) / width**2, bias=0.0)


GAUSS = (0, 2)
SIG = ("iso", 2.0)


def _sigmoid_nodes(anchors: Matrix, width: float, rng: np.random.Generator) -> Functions:
    """Each node's boundary passes through a row, in a random direction."""
    count, d = anchors.shape
    if SIG[0] == "iso":
        directions = rng.standard_normal(anchors.shape, np.float32)
    else:
        directions = unit_rows(anchors - anchors[rng.permutation(count)])
    spread = np.sqrt(
        np.mean(
            dense((anchors[:200] - anchors[rng.permutation(count)[:200]]) @ directions[:200].T) ** 2
        )
    ) / typical_distance(anchors, rng)
    directions = directions * np.float32(SIG[1] / width / spread)
    offsets = -np.asarray((anchors[rng.permutation(count)] * directions).sum(axis=1))
    return Sigmoids(_columns(directions), offsets)


def _gaussians(centres: Matrix, rates: Array, bias: float) -> Functions:
    return Gaussians(_columns(centres * 2), squared_norms(centres), rates.astype(np.float32), bias)


def _columns(rows: Matrix) -> Matrix:
    """The transpose, laid out so that multiplying by it needs no conversion."""
    return rows.T.tocsr() if sparse.issparse(rows) else np.ascontiguousarray(rows.T)
