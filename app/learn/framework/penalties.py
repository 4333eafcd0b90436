"""Penalties M on scores that differ between neighbours, each applied and never formed."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np
from scipy import sparse

from app.learn.framework.params import CodeParams, GraphParams, LatentGraphParams
from app.learn.geometry.graph import edges, laplacian, neighbor_graph, times
from app.learn.geometry.neighbors import nearest_neighbors
from app.learn.problem import Array, Matrix
from app.learn.solvers.gauss_seidel import solve_shifted
from app.learn.solvers.sparse_codes import sparse_codes
from app.learn.threads import side_by_side

# V ↦ MV at a graph weight of 1.
Penalty: TypeAlias = Callable[[Array], Array]

_COLUMNS_AT_ONCE = 128


def graph_penalty(points: Array, params: GraphParams, rng: np.random.Generator) -> Penalty:
    """M = L."""
    L = _laplacian(points, params, rng)
    return partial(times, L)


def latent_penalty(points: Array, params: LatentGraphParams, rng: np.random.Generator) -> Penalty:
    """M = L(I + L/ρ)⁻¹, which is left when the latent labels S are minimised out."""
    L = _laplacian(points, params, rng)
    # Solving for V − S, and not for S, keeps the error small where V is already smooth.
    return lambda V: times(L, V - solve_shifted(L, params.latent_weight, times(L, V)))


def code_penalty(points: Array, params: CodeParams, rng: np.random.Generator) -> Penalty:
    """M = (I − A)ᵀ(I − A), where row i of A rebuilds row i from a few of its neighbours."""
    found = nearest_neighbors(points, params.neighbors, rng)[0]
    codes = edges(found, sparse_codes(points, found, params.sparsity))
    misfit = sparse.eye_array(len(points), dtype=np.float32, format="csr") - codes
    return lambda V: np.asarray(misfit.T @ (misfit @ V))


def penalty_matrix(H: Array, penalty: Penalty, progress: Callable[[float], None]) -> Array:
    """The upper triangle of HᵀMH, a few columns at a time, so that MH is never held whole."""
    size = H.shape[1]
    result = np.zeros((size, size), np.float32)

    def fill(start: int) -> None:
        end = min(start + _COLUMNS_AT_ONCE, size)
        result[:end, start:end] = H[:, :end].T @ penalty(np.ascontiguousarray(H[:, start:end]))

    starts = range(0, size, _COLUMNS_AT_ONCE)[
        ::-1
    ]  # the largest first, so that threads end together
    side_by_side([partial(fill, start) for start in starts], progress)
    return result


def _laplacian(points: Array, params: GraphParams, rng: np.random.Generator) -> Matrix:
    graph = neighbor_graph(points, params.neighbors, params.edge_weights, rng)
    return laplacian(graph, params.laplacian or "plain")
