"""Penalties M on scores that differ between neighbours, each applied and never formed."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy import sparse

from app.learn.framework.bases import FEW_ROWS
from app.learn.framework.params import CodeParams, GraphParams, LatentGraphParams, PenaltyParams
from app.learn.graph import edges, laplacian, neighbor_graph
from app.learn.matrices import dense
from app.learn.neighbors import nearest_neighbors
from app.learn.problem import Array, Matrix
from app.learn.projection import principal_components
from app.learn.solvers.sparse_codes import sparse_codes

# V ↦ MV at a graph weight of 1.
Penalty: TypeAlias = Callable[[Array], Array]

_COMPONENTS = 64
_COLUMNS_AT_ONCE = 128
_LATENT_TOLERANCE = 1e-3


def with_laplacian(params: PenaltyParams, n_rows: int) -> PenaltyParams:
    """Choose the Laplacian, if it was left out.

    The normalised one wants scores in proportion to √degree, which differs from row to row.
    That helps while the basis has about a function for each row, and is only noise beyond.
    """
    if not isinstance(params, GraphParams) or params.laplacian:
        return params
    return params.model_copy(update={"laplacian": "normalized" if n_rows <= FEW_ROWS else "plain"})


def graph_penalty(X: Matrix, params: GraphParams, rng: np.random.Generator) -> Penalty:
    """M = L."""
    L = _laplacian(X, params, rng)
    return lambda V: np.asarray(L @ V)


def latent_penalty(X: Matrix, params: LatentGraphParams, rng: np.random.Generator) -> Penalty:
    """M = L(I + L/ρ)⁻¹, which is left when the latent labels are minimised out.

    Chebyshev iteration does the solve. Unlike conjugate gradients it is one fixed polynomial in
    L for every column, so HᵀMH stays symmetric, and it needs no inner products.
    """
    L = _laplacian(X, params, rng)
    # No eigenvalue of L passes twice its largest diagonal entry, so those of I + L/ρ lie
    # within `radius` of 1 + radius.
    radius = float(L.diagonal().max()) / params.latent_weight
    centre = 1 + radius
    step = (
        radius * sparse.eye_array(L.shape[0], dtype=np.float32) - L / params.latent_weight
    ) / centre
    ratio = radius / centre
    rounds = int(np.ceil(np.arccosh(1 / _LATENT_TOLERANCE) / np.arccosh(1 / ratio)))

    def apply(V: Array) -> Array:
        first: Array = L @ V
        first /= centre
        previous, current, weight = np.zeros_like(first), first.copy(), 2.0
        for _ in range(rounds - 1):
            weight = 1 / (1 - ratio**2 * weight / 4)
            following = step @ current
            following += first
            following -= previous
            following *= weight
            previous += following
            previous, current = current, previous
        return current

    return apply


def code_penalty(X: Matrix, params: CodeParams, rng: np.random.Generator) -> Penalty:
    """M = (I − A)ᵀ(I − A), where row i of A rebuilds row i from a few of its neighbours."""
    points = _principal_points(X, rng)
    found = nearest_neighbors(points, params.neighbors, rng)[0]
    codes = edges(found, sparse_codes(points, found, params.sparsity))
    codes.eliminate_zeros()
    misfit = sparse.eye_array(len(points), dtype=np.float32, format="csr") - codes
    return lambda V: np.asarray(misfit.T @ (misfit @ V))


def penalty_matrix(H: Array, penalty: Penalty, progress: Callable[[float], None]) -> Array:
    """The upper triangle of HᵀMH, a few columns at a time, so that MH is never held whole."""
    size = H.shape[1]
    result = np.zeros((size, size), np.float32)
    for start in range(0, size, _COLUMNS_AT_ONCE):
        progress(start / size)
        end = min(start + _COLUMNS_AT_ONCE, size)
        result[:end, start:end] = H[:, :end].T @ penalty(np.ascontiguousarray(H[:, start:end]))
    return result


def _laplacian(X: Matrix, params: GraphParams, rng: np.random.Generator) -> Matrix:
    points = _principal_points(X, rng)
    return laplacian(
        neighbor_graph(points, params.neighbors, params.edge_weights, rng),
        params.laplacian or "plain",
    )


def _principal_points(X: Matrix, rng: np.random.Generator) -> Array:
    """Neighbours in the leading components are quicker to find, and less noisy."""
    if X.shape[1] <= _COMPONENTS:
        return dense(X)
    return principal_components(X, _COMPONENTS, rng).apply(X)
