"""Bases H: random nodes, or a kernel as landmark (Nyström) features."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from scipy import linalg, sparse

from app.learn.framework.params import KernelParams, NodeParams
from app.learn.functions import Polynomials, Sigmoids, Step, as_columns, gaussians
from app.learn.matrices import dense, in_blocks, squared_norms, unit_rows
from app.learn.problem import Array, Matrix
from app.learn.sample import Sample, typical_distance

BasisParams: TypeAlias = KernelParams | NodeParams

# Up to this many rows, a kernel has a landmark for at least every second row.
FEW_ROWS = 4000
# Widths to try, the default first, as multiples of the typical distance between two rows.
_WIDTHS = (1.0, 0.5, 2.0)
# A landmark is dropped when the others explain all but this share of it: the rest is rounding.
_REDUNDANT = 2e-5


@dataclass(frozen=True, eq=False)
class Basis:
    """Features H = values · R⁻¹, in which the norm of a function is plainly ‖w‖."""

    functions: Step
    size: int
    root: Array | None  # R, upper triangular, with RᵀR the landmarks' kernel; None for √m·I
    params: dict[str, Any]  # all of the algorithm's, with those of the basis filled in

    def features(self, X: Matrix) -> Array:
        return in_blocks(self._block_features, X, self.size)

    def coefficients(self, w: Array) -> Array:
        """The weights on the functions' values that give the scores Hw."""
        w = w * self.size**-0.5 if self.root is None else linalg.solve_triangular(self.root, w)
        return np.ascontiguousarray(w, np.float32)

    def _block_features(self, X: Matrix) -> Array:
        values: Array = self.functions.apply(X)
        if self.root is None:
            values *= self.size**-0.5
            return values
        return np.asarray(linalg.blas.strsm(1, self.root, values.T, trans_a=1, overwrite_b=1).T)


def basis_size(params: BasisParams, rows: int, labeled: int, columns: int) -> int:
    """The number of nodes or landmarks. By default, fewer where H would pass a gigabyte."""
    affordable = max(100, (1 << 28) // rows)
    if isinstance(params, NodeParams):
        return params.nodes or min(max(rows, columns, 200), 1000, affordable)
    wanted = 2000 if rows <= FEW_ROWS or labeled > 1000 else 1000
    return min(rows, params.landmarks or min(wanted, affordable))


def basis_choices(X: Matrix, params: BasisParams, rng: np.random.Generator) -> list[BasisParams]:
    """The parameters with the width and node type filled in, each way worth trying."""
    if isinstance(params, KernelParams) and params.kernel != "rbf":
        return [params.model_copy(update={"kernel_width": None})]
    distance = typical_distance(X, rng)
    widths = [params.kernel_width] if params.kernel_width else [distance * w for w in _WIDTHS]
    choices: list[dict[str, Any]] = [{"kernel_width": width} for width in widths]
    if isinstance(params, NodeParams) and params.node_type is None:
        choices = [choice | {"node_type": "gaussian"} for choice in choices]
        choices.append(choices[0] | {"node_type": "sigmoid"})
    return [params.model_copy(update=choice) for choice in choices]


def make_basis(sample: Sample, params: BasisParams, rng: np.random.Generator) -> Basis:
    """The basis for one of `basis_choices`."""
    n_rows, n_columns = sample.X.shape
    size = basis_size(params, n_rows, len(sample.labeled), n_columns)
    # An exact kernel fits its labels with functions centred on them. Among many rows, though, such
    # a spike is cheaper than any smooth function, and the label would reach no other row.
    first = 0 if n_rows > FEW_ROWS else size if isinstance(params, KernelParams) else size // 2
    anchors = sample.X[_anchor_rows(n_rows, sample.labeled, size, first, rng)]
    width = params.kernel_width or 1.0
    if isinstance(params, KernelParams):
        functions, root = _landmarks(anchors, params, width)
        return Basis(functions, len(root), root, params.model_dump() | {"landmarks": size})
    if params.node_type == "sigmoid":
        functions = _sigmoids(anchors, width, rng)
    else:
        functions = gaussians(anchors, 4 ** rng.random(size) / width**2)
    return Basis(functions, size, None, params.model_dump() | {"nodes": size})


def _anchor_rows(
    n_rows: int, labeled: Array, count: int, first: int, rng: np.random.Generator
) -> Array:
    """Up to `first` labeled rows, then unlabeled ones, then the rest; repeated if too few."""
    labeled = rng.permutation(labeled)
    others = rng.permutation(np.delete(np.arange(n_rows), labeled))
    return np.resize(np.concatenate([labeled[:first], others, labeled[first:]]), count)


def _landmarks(rows: Matrix, params: KernelParams, width: float) -> tuple[Step, Array]:
    """The kernel at the rows that add something (d + 1, if it is linear), and its root."""
    mean_square = max(float(squared_norms(rows).mean()), 1e-12)

    def kernel(at: Matrix) -> Step:
        match params.kernel:
            case "rbf":
                return gaussians(at, width**-2, bias=1.0)
            case "linear":
                return Polynomials(as_columns(at), 1, unit_length=False)
            case "cosine":
                return Polynomials(as_columns(unit_rows(at)), 1, unit_length=True)
            case "polynomial":
                return Polynomials(as_columns(at / mean_square), params.degree, unit_length=False)

    gram = kernel(rows).apply(rows).astype(np.float64)
    tolerance = _REDUNDANT * np.median(gram.diagonal())
    factor, order, rank, _ = linalg.lapack.dpstrf(gram.T, tol=tolerance, overwrite_a=True)
    root = np.asfortranarray(np.triu(factor[:rank, :rank]), np.float32)
    return kernel(rows[order[:rank] - 1]), root


def _sigmoids(anchors: Matrix, width: float, rng: np.random.Generator) -> Step:
    """Each node's boundary passes through a row, in a random direction."""
    count = anchors.shape[0]
    if sparse.issparse(anchors):
        # Dense directions would make the model huge, so these run from one row to another,
        # lengthened until the rows spread along them as they would along a Gaussian direction.
        directions = unit_rows(anchors - anchors[rng.permutation(count)])
        spread = dense(anchors[:200] @ directions[-200:].T).std(axis=0).mean()
        directions *= typical_distance(anchors, rng) / max(float(spread) * 2**0.5, 1e-6)
    else:
        directions = rng.standard_normal(anchors.shape, np.float32)
    directions = (directions / width).astype(np.float32)
    offsets = -np.asarray((anchors[rng.permutation(count)] * directions).sum(axis=1))
    return Sigmoids(as_columns(directions), offsets)
