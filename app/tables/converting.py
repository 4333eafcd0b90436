"""Raw columns → a typed table. Every upload passes through here, for fitting or predicting."""

from typing import Any, cast

import numpy as np
import polars as pl

from app.errors import InvalidData, Notice
from app.tables.cells.dates import read_dates
from app.tables.cells.faults import quote, refuse
from app.tables.cells.numbers import narrowed, read_numbers
from app.tables.cells.readings import Readings, unanimous
from app.tables.cells.vectors import read_vectors
from app.tables.cells.words import as_text, read_booleans
from app.tables.formats.raw import Raw
from app.tables.matching import Positions
from app.tables.options import Array, DateOrder, Decimal, Limits
from app.tables.schema import Column, Schema
from app.tables.table import Table


class Converter:
    """Two steps, so that what one file shows of its conventions can settle another's."""

    def __init__(self, raw: Raw, schema: Schema, positions: Positions, limits: Limits) -> None:
        self.raw, self.positions, self.limits = raw, positions, limits
        self._readings: dict[str, Readings] = {}
        for column in schema.numeric:
            if column.type == "date":
                cells = self.cells(column.name)
                self._readings[column.name] = read_dates(cells, schema.date_order == "ymd")
            elif column.type == "number" and raw.matrix is None:
                cells = self.cells(column.name)
                if not cells.dtype.is_numeric():
                    self._readings[column.name] = self.readings(cells, column.unit)
        self.decimal = cast(Decimal | None, unanimous([raw.decimal, *self._evidence("decimal")]))
        self.date_order = cast(DateOrder | None, unanimous(self._evidence("date_order")))

    def cells(self, name: str) -> pl.Series:
        return self.raw.column(cast(int, self.positions[name]))

    def readings(self, cells: pl.Series, unit: str = "") -> Readings:
        return read_numbers(cells, unit, comma_separated=self.raw.separator == ",")

    def settle_numbers(self, readings: Readings, known: Decimal | None) -> Array:
        """By the file's own marks, then by its separator, then by what is `known` of the data."""
        mark = self.decimal or ("." if self.raw.separator == "," else known)
        if mark is None and self.raw.separator != ";" and not _has_thousands(readings):
            mark = "."  # 1.250 is in doubt only between semicolons, while 1,250 always is
        return readings.settle(mark)

    def table(self, schema: Schema) -> Table:
        words = schema.of_type("category", "text")
        has_ids = schema.id_column in self.positions
        return Table(
            schema,
            self._numbers(schema),
            {column.name: as_text(self.cells(column.name)) for column in words},
            {column.name: self._vectors(column) for column in schema.of_type("vector")},
            as_text(self.cells(schema.id_column or "")) if has_ids else None,
        )

    def _evidence(self, option: str) -> list[str | None]:
        return [found.evident for found in self._readings.values() if found.option == option]

    def _numbers(self, schema: Schema) -> Array:
        raw, columns = self.raw, schema.numeric
        if raw.matrix is not None and columns and all(c.type == "number" for c in columns):
            numbers = self._part([self.positions[column.name] for column in columns])
            if raw.is_sparse:
                dense_bytes = 4 * raw.n_rows * len(columns)
                self.limits.check_expansion(numbers.data.nbytes, dense_bytes, raw.source)
                numbers = numbers.toarray()
        else:
            numbers = np.empty((raw.n_rows, len(columns)), order="F")
            for position, column in enumerate(columns):
                numbers[:, position] = self._column(column, schema)
        self._refuse_infinite(numbers, [column.name for column in columns])
        return narrowed(numbers)

    def _column(self, column: Column, schema: Schema) -> Array:
        cells = self.cells(column.name)
        if column.type == "number" and cells.dtype.is_numeric():
            return cells.to_numpy() if not cells.has_nulls() else cells.cast(pl.Float64).to_numpy()
        with self.raw.blame(column.name, cells):
            if column.type == "boolean":
                return read_booleans(cells)
            readings = self._readings[column.name]
            known: str | None
            if column.type == "date":
                known = schema.date_order
                values = readings.settle(self.date_order or known)
            else:
                known = schema.decimal
                values = self.settle_numbers(readings, schema.decimal)
        if (differs := readings.differs(values, known)).any():
            row = int(differs.argmax())
            message = (
                f"{self.raw.place(row)}, column {quote(column.name)}: {quote(cells[row])} was read "
                f"as the rest of its file is written, and not with `{readings.option}` {known!r}."
            )
            self.raw.warnings.append(Notice("other-convention", message))
        return values

    def _vectors(self, column: Column) -> Any:
        place = self.positions[column.name]
        vectors: Any
        if isinstance(place, int):
            cells = self.raw.column(place)
            with self.raw.blame(column.name, cells):
                vectors = read_vectors(cells, column.size)
        elif self.raw.matrix is not None:
            vectors = self._part(place)
        else:
            vectors = np.column_stack([self._spread(position) for position in place])
        if self.raw.is_sparse:
            if (bad := ~np.isfinite(vectors.data)).any():
                row = int(vectors.indptr.searchsorted(bad.argmax(), "right")) - 1
                raise InvalidData(f"{self.raw.place(row)} has NaN or infinity. {_FINITE}")
            return vectors
        with np.errstate(over="ignore"):
            vectors = vectors.astype(np.float32, copy=False)
        self._refuse_infinite(vectors, [column.name] * column.size)
        return vectors

    def _spread(self, position: int) -> Array:
        """One number of a vector that is written out over many columns."""
        cells = self.raw.column(position)
        if cells.dtype.is_numeric():
            return cells.cast(pl.Float64).to_numpy()
        with self.raw.blame(self.raw.names[position], cells):
            return self.settle_numbers(self.readings(cells), None)

    def _part(self, positions: Any) -> Any:
        whole = len(positions) == self.raw.width
        return self.raw.matrix if whole else self.raw.matrix[:, list(positions)]

    def _refuse_infinite(self, numbers: Array, names: list[str]) -> None:
        with np.errstate(over="ignore", invalid="ignore"):
            if numbers.dtype.kind != "f" or np.isfinite(numbers.sum()):
                return
        if (infinite := np.isinf(numbers)).any():
            row, position = np.argwhere(infinite)[0]
            place = f"{self.raw.place(row)}, column {quote(names[position])}"
            raise InvalidData(f"{place}: the value is infinite, or too large. {_FINITE}")


_FINITE = "Replace it with a finite number."


def _has_thousands(readings: Readings) -> bool:
    """Whether the point reading takes some comma for a thousands separator."""
    point, comma = readings.values.get("."), readings.values.get(",")
    return point is not None and comma is not None and bool((abs(point) > abs(comma)).any())


def check_ids(raw: Raw, name: str, ids: pl.Series, earlier: pl.Series | None) -> None:
    with raw.blame(name, ids):
        refuse(ids.is_null().to_numpy(), "is no id. Give every row one, or drop `id_column`")
        repeated = ~ids.is_first_distinct()
        if earlier is not None:
            repeated |= ids.is_in(earlier.implode())
        refuse(repeated.to_numpy(), "is the id of an earlier row too. Make the ids unique")
