"""Extending values on a graph's rows to new rows, by averaging over their nearest ones."""

import numpy as np

from app.learn.compiled import compiled, read_only
from app.learn.geometry.neighbors import cluster_centres, nearest_among
from app.learn.problem import Array
from app.learn.stored import stored

_NEIGHBORS = 10
_COMPARED = 1000  # anchors that a row is compared with, in the cells nearest to it


@stored
class Anchors:
    points: Array  # (n, k) ordered by cell
    centres: Array  # (cells, k)
    starts: Array  # (cells + 1,) where each cell's points begin
    steepness: float  # of the weights exp(−steepness·d²/d_k²)

    def __post_init__(self) -> None:
        # The compiled search trusts these, and a stored model may come from anywhere.
        ordered = self.starts[0] == 0 and (np.diff(self.starts) >= 0).all()
        whole = 0 < self.starts[-1] == len(self.points)
        if not (ordered and whole and self.centres.shape == (len(self.starts) - 1, self.width)):
            raise ValueError("the cells do not match the points")

    @property
    def width(self) -> int:
        return int(self.points.shape[1])

    def average(self, X: Array, values: Array) -> Array:
        if X.shape[1] != self.width or len(values) != len(self.points):
            raise ValueError("the rows or values do not match the points")
        result = np.zeros((len(X), values.shape[1]), np.float32)
        _average(X, self.points, self.centres, self.starts, self.steepness, values, result)
        return result


def make_anchors(points: Array, steepness: float, rng: np.random.Generator) -> Anchors:
    n_cells = int(1.5 * np.sqrt(len(points))) if len(points) > _COMPARED else 1
    centres = np.ascontiguousarray(cluster_centres(points, n_cells, rng), np.float32)
    cells = nearest_among(points, centres, 1)[0][:, 0]
    starts = np.concatenate([[0], np.cumsum(np.bincount(cells, minlength=len(centres)))])
    return Anchors(points[np.argsort(cells, kind="stable")], centres, starts, steepness)


_TABLE = read_only("f4", 2)


@compiled(f"f4({_TABLE}, i8, {_TABLE}, i8)", fastmath=True, forceinline=True)
def _squared_distance(A: Array, i: int, B: Array, j: int) -> np.float32:
    total = np.float32(0)
    for column in range(A.shape[1]):
        total += (A[i, column] - B[j, column]) ** 2
    return total


@compiled(
    f"void({_TABLE}, {_TABLE}, {_TABLE}, {read_only('i8', 1)}, f8, {_TABLE}, f4[:, ::1])",
    nogil=True,
    fastmath=True,
)
def _average(
    X: Array,
    points: Array,
    centres: Array,
    starts: Array,
    steepness: float,
    values: Array,
    result: Array,
) -> None:
    count = min(_NEIGHBORS, len(points))
    found, gaps = np.zeros(count, np.int64), np.empty(count, np.float32)
    cell_gaps = np.empty(len(centres), np.float32)
    far = np.float32(1e38)
    for i in range(len(X)):
        for cell in range(len(centres)):
            cell_gaps[cell] = _squared_distance(X, i, centres, cell)
        gaps[:], compared = far, 0
        for _ in range(len(centres)):
            cell = int(cell_gaps.argmin())
            cell_gaps[cell] = far
            for j in range(starts[cell], starts[cell + 1]):
                gap = _squared_distance(X, i, points, j)
                slot = count - 1
                if gap < gaps[slot]:
                    while slot > 0 and gaps[slot - 1] > gap:
                        gaps[slot], found[slot] = gaps[slot - 1], found[slot - 1]
                        slot -= 1
                    gaps[slot], found[slot] = gap, j
            compared += starts[cell + 1] - starts[cell]
            if compared >= _COMPARED:
                break
        total, farthest = 0.0, max(gaps[-1], 1e-12)
        for slot in range(count):
            gaps[slot] = np.exp(-steepness * gaps[slot] / farthest)
            total += gaps[slot]
        for slot in range(count):
            weight = np.float32(gaps[slot] / total)
            for column in range(values.shape[1]):
                result[i, column] += weight * values[found[slot], column]
