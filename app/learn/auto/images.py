"""Image features: histograms of gradient directions, and recognising rows that are images."""

import numpy as np

from app.learn.compiled import compiled, read_only
from app.learn.matrices import dense, in_blocks, unit_rows
from app.learn.problem import Array, Matrix
from app.learn.stored import stored

_DIRECTIONS = 8
_FINE_CELLS = 10  # along a side, at most
_COARSE_CELLS = 5


@stored
class Gradients:
    """(n, 8 × cells): how much brightness rises in each direction around each cell."""

    channels: int
    down: Array  # (height, cell rows) each pixel row's share in each row of cells
    across: Array  # (width, cell columns)
    unit: float  # the size of a large pixel value

    def apply(self, X: Matrix) -> Array:
        return in_blocks(self._block, X, 4 * X.shape[1])

    def _block(self, X: Matrix) -> Array:
        (height, n_down), (width, n_across) = self.down.shape, self.across.shape
        pixels = np.array(dense(X), np.float32, order="C")
        images = pixels.reshape(len(pixels), height, width, self.channels)
        planes = np.zeros((len(pixels), n_down, _DIRECTIONS * width), np.float32)
        _pool_gradients(images, 1 / self.unit, self.down, planes)
        cells = (planes.reshape(-1, width) @ self.across).reshape(-1, n_down, _DIRECTIONS, n_across)
        return np.asarray(cells.swapaxes(1, 2).reshape(-1, _DIRECTIONS * n_down * n_across))


@stored
class Strokes:
    """Gradients pooled into a few wide cells: the shape, whatever its exact place."""

    pooling: Array  # (fine cells, coarse cells)

    def apply(self, X: Array) -> Array:
        pooled = np.sqrt(X.reshape(-1, len(self.pooling)) @ self.pooling)
        return np.asarray(unit_rows(pooled.reshape(len(X), _DIRECTIONS * pooled.shape[1])))


@stored
class Texture:
    """Each cell's gradients as shares of its total: the detail, whatever the lighting."""

    def apply(self, X: Array) -> Array:
        cells = X.reshape(len(X), _DIRECTIONS, X.shape[1] // _DIRECTIONS)
        energy = cells.sum(axis=1, keepdims=True)
        energy += energy.sum(axis=2, keepdims=True) * (0.1 / cells.shape[2]) + 1e-20
        shares = cells / energy
        return np.asarray(np.sqrt(shares, out=shares).reshape(X.shape))


def fit_gradients(shape: tuple[int, ...], sample: Matrix) -> Gradients:
    height, width, channels = (*shape, 1)[:3]
    down, across = (
        np.maximum(1 - np.abs(_offsets(side, np.clip(side // 2, 1, _FINE_CELLS))), 0)
        for side in (height, width)
    )
    return Gradients(channels, down, across, float(abs(sample[:100].astype(float)).max()) or 1.0)


def fit_strokes(gradients: Gradients) -> Strokes:
    down, across = (
        np.exp(-0.5 * (_offsets(cells, min(cells, _COARSE_CELLS)) / 0.4) ** 2)
        for cells in (gradients.down.shape[1], gradients.across.shape[1])
    )
    return Strokes(np.kron(down, across))


def _offsets(fine: int, coarse: int) -> Array:
    """(fine, coarse) from each coarse cell's middle to each fine one's, in coarse cells."""
    places = (np.arange(fine)[:, None] + 0.5) * coarse / fine
    return np.asarray(places - (np.arange(coarse) + 0.5), np.float32)


def recognise_shape(sample: Array) -> tuple[int, ...] | None:
    """The shape under which columns move with those beside and below them, as pixels do."""
    rows = sample[:: len(sample) // 200 + 1].astype(np.float64)
    rows -= rows.mean(axis=0)
    energy, n_columns = np.vdot(rows, rows), rows.shape[1]

    def likeness(lag: int) -> float:
        return float(np.vecdot(rows[:, lag:], rows[:, :-lag]).sum() / (energy or 1))

    best, best_evidence = None, 0.15
    for channels in (1, 3):
        for width in range(6, 2 * int(np.sqrt(n_columns / channels)) + 1):
            line = width * channels
            height, remainder = divmod(n_columns, line)
            if remainder or not 6 <= height <= 4 * width:
                continue
            below, halfway = likeness(line), likeness(width // 2 * channels)
            # With interleaved colours, one pixel along is likelier than a part of the way there.
            interleaved = likeness(3) > max(likeness(2), 0.3)
            evidence = min(below, likeness(channels)) - max(halfway, 0)
            if interleaved == (channels == 3) and evidence > best_evidence:
                best, best_evidence = (height, width, channels)[: 2 + (channels > 1)], evidence
    return best


@compiled(
    f"void(f4[:, :, :, ::1], f4, {read_only('f4', 2)}, f4[:, :, ::1])", nogil=True, fastmath=True
)
def _pool_gradients(images: Array, factor: float, down: Array, planes: Array) -> None:
    """Split each gradient exactly between the straight and the diagonal direction beside it,
    and add it to its rows of cells."""
    _, height, width, channels = images.shape
    padded = np.zeros((height + 2, width + 2), np.float32)
    line = np.empty((_DIRECTIONS, width), np.float32)
    values = line.reshape(-1)
    zero, root2, largest = np.float32(0), np.float32(np.sqrt(2)), np.float32(1e9)
    for i in range(len(images)):
        for channel in range(channels):
            for y in range(height + 2):
                source = min(max(y - 1, 0), height - 1)
                for x in range(width):
                    value = images[i, source, x, channel] * factor
                    padded[y, x + 1] = min(max(value, -largest), largest)
                padded[y, 0], padded[y, width + 1] = padded[y, 1], padded[y, width]
            for y in range(height):
                for x in range(width):
                    gx = padded[y + 1, x + 2] - padded[y + 1, x]
                    gy = padded[y + 2, x + 1] - padded[y, x + 1]
                    line[0, x] = max(gx - abs(gy), zero)
                    line[1, x] = max(min(gx, gy), zero) * root2
                    line[2, x] = max(gy - abs(gx), zero)
                    line[3, x] = max(min(-gx, gy), zero) * root2
                    line[4, x] = max(-gx - abs(gy), zero)
                    line[5, x] = max(min(-gx, -gy), zero) * root2
                    line[6, x] = max(-gy - abs(gx), zero)
                    line[7, x] = max(min(gx, -gy), zero) * root2
                for cell in range(down.shape[1]):
                    share = down[y, cell]
                    if share > 0:
                        for j in range(len(values)):
                            planes[i, cell, j] += share * values[j]
