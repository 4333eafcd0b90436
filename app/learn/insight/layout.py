"""A flat map of rows, on which neighbours stay together."""

import numpy as np

from app.learn.compiled import compiled
from app.learn.geometry.graph import neighbor_graph
from app.learn.problem import Array

_EPOCHS = 150
_REPELLED = 4  # random rows pushed away for each edge that pulls


def lay_out(places: Array) -> Array:
    """(n, 2) from principal components: as they are if two hold nearly all the variance, and
    otherwise moved by forces along the neighbour graph, as in UMAP."""
    plane = np.pad(places, ((0, 0), (0, 1)))[:, :2].astype(np.float64)
    variance = plane.var(axis=0).sum()
    if variance >= 0.9 * places.var(axis=0).sum() or len(places) < 30:
        return plane
    rng = np.random.default_rng(0)
    heads, tails = neighbor_graph(places, 10, "binary", rng).nonzero()
    plane *= 4 / np.sqrt(variance)
    for epoch in range(_EPOCHS):
        others = rng.integers(len(plane), size=(len(heads), _REPELLED), dtype=np.int32)
        _relax(plane, heads.astype(np.int32), tails.astype(np.int32), others, 1 - epoch / _EPOCHS)
    return plane


@compiled("void(f8[:, ::1], i4[::1], i4[::1], i4[:, ::1], f8)", nogil=True, fastmath=True)
def _relax(plane: Array, heads: Array, tails: Array, others: Array, rate: float) -> None:
    for edge, i in enumerate(heads):
        for slot in range(-1, others.shape[1]):
            j = tails[edge] if slot < 0 else others[edge, slot]
            dx, dy = plane[j, 0] - plane[i, 0], plane[j, 1] - plane[i, 1]
            gap = dx * dx + dy * dy
            force = rate / (1 + gap) * (1 if slot < 0 else -0.5 / (0.05 + gap))
            plane[i, 0] += force * dx
            plane[i, 1] += force * dy
