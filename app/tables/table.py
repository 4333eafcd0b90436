"""Typed rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import orjson
import polars as pl
from scipy import sparse

from app.tables.cells.dates import date_text
from app.tables.options import Array
from app.tables.schema import Column, Schema


@dataclass(frozen=True, eq=False)
class Table:
    schema: Schema
    numbers: Array  # (n, len(schema.numeric)); NaN is missing, and a date is seconds since 1970
    # Categories and texts as they were spelled: a polars Series, or a list for a few JSON rows.
    words: dict[str, Any]
    vectors: dict[str, Any]  # (n, size), dense or CSR
    ids: Any = None  # like `words`, when the rows carry the id column
    positions: Array | None = None  # in the stored data, for rows taken from there

    @property
    def n_rows(self) -> int:
        return len(self.numbers)

    def row_ids(self) -> list[str]:
        """The id column, or else each row's position in the stored data."""
        if self.ids is not None:
            return list(self.ids) if isinstance(self.ids, list) else self.ids.to_list()
        positions = np.arange(self.n_rows) if self.positions is None else self.positions
        return list(map(str, positions.tolist()))

    def records(self) -> list[dict[str, Any]]:
        """Each row's feature values by column name, as JSON that could be sent back."""
        values = {name: list(cells) for name, cells in self.words.items()}
        for name, matrix in self.vectors.items():
            values[name] = _plain(matrix.toarray() if sparse.issparse(matrix) else matrix)
        for column, cells in zip(self.schema.numeric, _plain(self.numbers.T), strict=True):
            values[column.name] = cells if column.type == "number" else _shown(column, cells)
        names = [column.name for column in self.schema.columns]
        rows = zip(*(values[name] for name in names), strict=True)
        return [dict(zip(names, row, strict=True)) for row in rows]

    def take(self, rows: Array | slice) -> "Table":
        return Table(
            self.schema,
            self.numbers[rows],
            {name: cells[rows] for name, cells in self.words.items()},
            {name: matrix[rows] for name, matrix in self.vectors.items()},
            None if self.ids is None else self.ids[rows],
        )

    def select(self, schema: Schema) -> "Table":
        """The same rows under a schema that has some of these columns."""
        if schema is self.schema:
            return self
        names = {column.name for column in schema.columns}
        kept = [column.name in names for column in self.schema.numeric]
        return replace(
            self,
            schema=schema,
            numbers=self.numbers if all(kept) else self.numbers[:, kept],
            words={name: cells for name, cells in self.words.items() if name in names},
            vectors={name: matrix for name, matrix in self.vectors.items() if name in names},
        )


def concatenate(tables: Sequence[Table]) -> Table:
    """The rows of all the tables, under the schema of the last."""
    last = tables[-1]
    if len(tables) == 1:
        return last
    tables = [table.select(last.schema) for table in tables]
    return Table(
        last.schema,
        _stack([table.numbers for table in tables]),
        {name: pl.concat([table.words[name] for table in tables]) for name in last.words},
        {name: _stack([table.vectors[name] for table in tables]) for name in last.vectors},
        None if last.ids is None else pl.concat([table.ids for table in tables]),
    )


def _stack(matrices: list[Any]) -> Any:
    if any(map(sparse.issparse, matrices)):
        return sparse.vstack(list(map(sparse.csr_array, matrices)), "csr", np.float32)
    return np.concatenate(matrices)


def _plain(matrix: Array) -> list[list[Any]]:
    """Nested lists with null for NaN, and 0.1 rather than float32's 0.10000000149."""
    text = orjson.dumps(np.ascontiguousarray(matrix), option=orjson.OPT_SERIALIZE_NUMPY)
    rows: list[list[Any]] = orjson.loads(text)
    return rows


def _shown(column: Column, cells: list[Any]) -> list[Any]:
    show = date_text if column.type == "date" else bool
    return [None if cell is None else show(cell) for cell in cells]
