"""How a model's columns are read. It is settled once, at the first fit."""

from dataclasses import dataclass
from functools import cached_property

from app.tables.options import ColumnType, DateOrder, Decimal


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    type: ColumnType
    size: int = 1  # how many numbers a vector holds
    missing: int = 0  # blank cells in the first upload
    decimal: Decimal | None = None
    date_order: DateOrder | None = None


@dataclass(frozen=True)
class LeftOut:
    name: str
    reason: str


@dataclass(frozen=True)
class Schema:
    columns: tuple[Column, ...]  # the features, in order
    target: str | None = None
    id_column: str | None = None
    left_out: tuple[LeftOut, ...] = ()
    named: bool = True  # False when the rows came without a header, as x0, x1, …
    missing_labels: tuple[str, ...] | None = None
    image_shape: tuple[int, ...] | None = None  # as requested, or that of an array's rows

    @cached_property
    def numeric(self) -> tuple[Column, ...]:
        """The columns of `Table.numbers`."""
        return tuple(c for c in self.columns if c.type in ("number", "boolean", "date"))
