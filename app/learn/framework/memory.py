"""The peak memory of a fit, from its size alone."""

from app.errors import LimitExceeded
from app.learn.candidates import Size
from app.learn.framework.bases import BasisParams, basis_size
from app.learn.framework.params import NodeParams, PenaltyParams


def memory(size: Size, params: BasisParams) -> int:
    rows, neighbors = size.labeled, 0
    if isinstance(params, PenaltyParams) and params.graph_weight != 0:
        rows, neighbors = min(size.rows, max(params.sample_rows, rows)), params.neighbors
    m = basis_size(params, rows, size.labeled, size.columns)
    row_values = size.stored_values // size.rows + 1
    basis = 4 * rows * m + 32 * m * m + 56 * size.labeled * m + 24 * m * row_values
    if basis > size.memory_limit:
        name = "nodes" if isinstance(params, NodeParams) else "landmarks"
        raise LimitExceeded(
            f"{m:,} {name} on {rows:,} rows would need about {basis / 1e9:,.1f} GB of memory and "
            f"the limit is {size.memory_limit / 1e9:.1f} GB. Set params.{name} lower, "
            "or leave it out."
        )
    sample = 8 * rows * row_values + 2000 * size.columns
    graph = rows * (3000 + 80 * neighbors) if neighbors else 0
    scores = 400 * size.labeled * max(size.classes, 1)
    return basis + sample + graph + scores
