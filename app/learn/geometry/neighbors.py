"""Each row's nearest other rows: exact when there are few, by inverted lists when many."""

import numpy as np
from scipy import sparse

from app.learn.compiled import compiled
from app.learn.matrices import blocks, dense, sample_rows, squared_norms
from app.learn.problem import Array, Matrix

_EXACT_ROWS = 8000
_PROBES = 8  # cells searched for each row


def nearest_neighbors(points: Matrix, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """(n, k) positions and squared distances, nearest first, with k = min(count, n − 1).

    Sparse rows are always searched exactly, which costs n²: project many of them first.
    """
    n_rows = points.shape[0]
    count = min(count, n_rows - 1)
    points = points.astype(np.float32, copy=False)
    everyone = np.arange(n_rows)
    search = _Search(points, count, skip_self=True)
    if n_rows > _EXACT_ROWS and not sparse.issparse(points):
        _search_cells(search, rng)
        everyone = np.flatnonzero(search.found[:, -1] < 0)  # rows whose cells were too small
        search.gaps[everyone] = np.inf
    search.offer(everyone, points, np.arange(n_rows))
    return search.result()


def nearest_among(points: Matrix, others: Matrix, count: int) -> tuple[Array, Array]:
    """(n, k) positions in `others` and squared distances, nearest first. Exact."""
    search = _Search(points, min(count, others.shape[0]), skip_self=False)
    search.offer(np.arange(points.shape[0]), others, np.arange(others.shape[0]))
    return search.result()


def cluster_centres(points: Array, count: int, rng: np.random.Generator, rounds: int = 4) -> Array:
    """A few rounds of k-means on a sample: the cells need to be compact, not optimal."""
    sample = points[sample_rows(len(points), 40 * count, rng)]
    centres = sample[sample_rows(len(sample), count, rng)]
    for _ in range(rounds):
        cells = nearest_among(sample, centres, 1)[0][:, 0]
        ones = np.ones(len(sample), np.float32)
        members = sparse.csr_array((ones, (cells, np.arange(len(sample)))))
        sizes = members.sum(axis=1)
        centres = (members @ sample)[sizes > 0] / sizes[sizes > 0, None]
    return centres


class _Search:
    """The best candidates so far for each row, ranked by ‖b‖²/2 − a·b."""

    def __init__(self, points: Matrix, count: int, skip_self: bool) -> None:
        self.points, self.skip_self = points, skip_self
        self.found = np.full((points.shape[0], count), -1, np.int32)
        self.gaps = np.full((points.shape[0], count), np.inf, np.float32)

    def offer(self, rows: Array, candidates: Matrix, names: Array) -> None:
        halves = (squared_norms(candidates) / 2).astype(np.float32)
        columns = candidates.T.tocsr() if sparse.issparse(candidates) else candidates.T
        for block in blocks(len(rows), len(names)):
            dots = np.ascontiguousarray(dense(self.points[rows[block]] @ columns), np.float32)
            _keep_nearest(dots, halves, rows[block], names, self.skip_self, self.found, self.gaps)

    def result(self) -> tuple[Array, Array]:
        distances = 2 * self.gaps + squared_norms(self.points)[:, None]
        return self.found, np.maximum(distances, 0, dtype=np.float32)


def _search_cells(search: _Search, rng: np.random.Generator) -> None:
    points = search.points
    centres = cluster_centres(points, int(1.5 * np.sqrt(len(points))), rng)
    probed = nearest_among(points, centres, _PROBES)[0]
    members = _rows_by_cell(probed[:, :1], len(centres))
    # Identical rows can fill a cell without bound, and a sample of them serves as well.
    most = 20 * len(points) // len(centres)
    members = [rows[sample_rows(len(rows), most, rng)] for rows in members]
    # A row's own cell goes first, so that most later candidates fail one comparison.
    for visited in (probed[:, :1], probed[:, 1:]):
        for names, visitors in zip(members, _rows_by_cell(visited, len(centres)), strict=True):
            search.offer(visitors, points[names], names)


def _rows_by_cell(cells: Array, n_cells: int) -> list[Array]:
    flat = cells.ravel().astype(np.uint16)  # sorted by radix
    rows = np.argsort(flat, kind="stable") // max(cells.shape[1], 1)
    return np.split(rows, np.cumsum(np.bincount(flat, minlength=n_cells))[:-1])


@compiled(
    "void(f4[:, ::1], f4[::1], i8[::1], i8[::1], b1, i4[:, ::1], f4[:, ::1])",
    nogil=True,
)
def _keep_nearest(
    dots: Array,
    halves: Array,
    rows: Array,
    names: Array,
    skip_self: bool,
    found: Array,
    gaps: Array,
) -> None:
    last = found.shape[1] - 1
    for position, row in enumerate(rows):
        row_dots, row_found, row_gaps = dots[position], found[row], gaps[row]
        worst = row_gaps[last]
        for column in range(len(names)):
            gap = halves[column] - row_dots[column]
            if gap < worst and not (skip_self and names[column] == row):
                slot = last
                while slot > 0 and row_gaps[slot - 1] > gap:
                    row_gaps[slot], row_found[slot] = row_gaps[slot - 1], row_found[slot - 1]
                    slot -= 1
                row_gaps[slot], row_found[slot] = gap, names[column]
                worst = row_gaps[last]
