"""A table in a file, laid out so that a few rows can be read without the rest.

The file is the length of a JSON header, that header, and the segments that it lists. Matrices
are bare row-major bytes. Text is a run of Arrow IPC pages, each of `page_rows` rows.
"""

import io
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import IO, Any, cast

import numpy as np
import orjson
import polars as pl
from scipy import sparse

from app.errors import Notice
from app.tables.dataset import Dataset
from app.tables.fingerprints import fingerprints
from app.tables.options import Array
from app.tables.schema import Schema
from app.tables.table import Table, concatenate

FORMAT = 1
_PAGE_BYTES = 1 << 18
_BLOCK_BYTES = 1 << 22


def write_table(table: Table, file: IO[bytes]) -> None:
    """Needs only `file.write`."""
    arrays = {"numbers": table.numbers}
    for name, matrix in table.vectors.items():
        if sparse.issparse(matrix):
            arrays |= {
                f"{key}:{name}": getattr(matrix, key) for key in ("data", "indices", "indptr")
            }
        else:
            arrays[f"dense:{name}"] = matrix
    text = {f"words:{name}": cells for name, cells in table.words.items()}
    frame = pl.DataFrame(text if table.ids is None else text | {"ids": table.ids})
    size = sum(array.nbytes for array in arrays.values()) + int(frame.estimated_size())
    page_rows = max(256, _PAGE_BYTES * table.n_rows // max(size, 1))
    for page, rows in enumerate(frame.iter_slices(page_rows)):
        encoded = rows.write_ipc(None, compression="lz4", compat_level=pl.CompatLevel.oldest())
        arrays[f"page:{page}"] = np.frombuffer(encoded.getvalue(), np.uint8)

    segments, offset = {}, 0
    for key, array in arrays.items():
        segments[key] = (offset, array.dtype.str, array.shape)
        offset += array.nbytes
    head = {"format": FORMAT, "schema": table.schema.to_json(), "page_rows": page_rows}
    header = orjson.dumps(head | {"segments": segments})
    file.write(len(header).to_bytes(8, "little") + header)
    for array in arrays.values():
        step = 1 + _BLOCK_BYTES * len(array) // max(array.nbytes, 1)
        for start in range(0, len(array) if array.size else 0, step):
            file.write(np.ascontiguousarray(array[start : start + step]).data.cast("B"))


class StoredTable:
    """The rows in `parts`: the first upload, then each appended one. Needs seek and readinto."""

    def __init__(self, parts: Sequence[IO[bytes]]) -> None:
        self._parts = [_Part(file) for file in parts]
        self._starts = np.cumsum([0] + [part.n_rows for part in self._parts])

    def load(self) -> Table:
        return concatenate([part.read(0, part.n_rows) for part in self._parts])

    def take(self, rows: Sequence[int] | Array) -> Table:
        """The rows at these positions, in this order, reading little else."""
        positions = np.asarray(rows, np.int64)
        distinct, order = np.unique(positions, return_inverse=True)
        pieces = []
        for part, start in zip(self._parts, self._starts, strict=False):
            own = distinct[(distinct >= start) & (distinct < start + part.n_rows)] - start
            pieces += part.take(own)
        table = concatenate(pieces)
        in_order = np.array_equal(distinct, positions)
        return replace(table if in_order else table.take(order), positions=positions)

    def ids(self) -> pl.Series | None:
        """The whole id column, if there is one."""
        if not self._parts[0].schema.id_column:
            return None
        return pl.concat([part.text(0, part.n_rows, ["ids"])["ids"] for part in self._parts])

    def overlap(self, dataset: Dataset, table: Table) -> list[Notice]:
        """A warning if rows of `table` have the same values as stored ones."""
        known = np.concatenate([fingerprints(b.select(dataset.schema)) for b in self._blocks()])
        asked = fingerprints(table)
        seen, labeled = (
            np.isin(asked, known).sum(),
            np.isin(asked, known[dataset.labels.rows]).sum(),
        )
        if not seen:
            return []
        message = (
            f"{seen:,} of these {table.n_rows:,} rows were in the training data, {labeled:,} of "
            "them with a label, so the figures may be better than on new rows."
        )
        return [Notice("rows-in-training", message)]

    def _blocks(self) -> Iterator[Table]:
        for part in self._parts:
            step = 16 * part.page_rows
            for start in range(0, part.n_rows, step):
                yield part.read(start, min(start + step, part.n_rows))


class _Part:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        length = int(self._bytes(0, 8).view("<u8")[0])
        header = orjson.loads(self._bytes(8, length).data)
        self._start, self._segments = 8 + length, header["segments"]
        self.schema = Schema.from_json(header["schema"])
        self.page_rows: int = header["page_rows"]
        self.n_rows: int = self._segments["numbers"][2][0]

    def take(self, rows: Array) -> list[Table]:
        """Pieces that hold just these ascending rows. Near neighbours are read together."""
        if not len(rows):
            return [self.read(0, 0)]
        pieces = []
        gaps = (np.diff(rows) > self.page_rows) | (np.diff(rows // (64 * self.page_rows)) > 0)
        for run in np.split(rows, np.flatnonzero(gaps) + 1):
            piece = self.read(int(run[0]), int(run[-1]) + 1)
            pieces.append(piece if piece.n_rows == len(run) else piece.take(run - run[0]))
        return pieces

    def read(self, start: int, stop: int) -> Table:
        text = self.text(start, stop) if "page:0" in self._segments else pl.DataFrame()
        words = self.schema.of_type("category", "text")
        return Table(
            self.schema,
            self._array("numbers", start, stop),
            {column.name: text[f"words:{column.name}"] for column in words},
            {
                c.name: self._vectors(c.name, c.size, start, stop)
                for c in self.schema.of_type("vector")
            },
            text.get_column("ids", default=None),
        )

    def text(self, start: int, stop: int, columns: list[str] | None = None) -> pl.DataFrame:
        pages = range(start // self.page_rows, max(start, stop - 1) // self.page_rows + 1)
        frames = [pl.read_ipc(self._array(f"page:{n}").tobytes(), columns=columns) for n in pages]
        return pl.concat(frames).slice(start % self.page_rows, stop - start)

    def _vectors(self, name: str, size: int, start: int, stop: int) -> Any:
        if f"dense:{name}" in self._segments:
            return self._array(f"dense:{name}", start, stop)
        indptr = self._array(f"indptr:{name}", start, stop + 1)
        first, last = int(indptr[0]), int(indptr[-1])
        data, indices = (self._array(f"{key}:{name}", first, last) for key in ("data", "indices"))
        return sparse.csr_array((data, indices, indptr - first), shape=(stop - start, size))

    def _array(self, key: str, start: int = 0, stop: int | None = None) -> Array:
        offset, dtype, (length, *row_shape) = self._segments[key]
        n_rows = (length if stop is None else stop) - start
        row_bytes = np.dtype(dtype).itemsize * int(np.prod(row_shape))
        data = self._bytes(self._start + offset + start * row_bytes, n_rows * row_bytes)
        return np.ndarray((n_rows, *row_shape), dtype, data)

    def _bytes(self, offset: int, length: int) -> Array:
        data, file = np.empty(length, np.uint8), cast(io.RawIOBase, self._file)
        file.seek(offset)
        done = 0
        while done < length:
            if not (count := file.readinto(data[done:].data)):
                raise EOFError("The stored table ends early.")
            done += count
        return data
