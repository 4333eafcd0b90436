"""How a model's columns are read. It is settled once, at the first fit."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import orjson

from app.tables.options import ColumnType, DateOrder, Decimal, Task


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    type: ColumnType
    size: int = 1  # how many numbers a vector holds
    missing: int = 0  # blank cells in the first upload
    unit: str = ""  # written beside its numbers, such as kg or $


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
    layout: tuple[str, ...] = ()  # every column of the first upload, features or not
    decimal: Decimal | None = None
    date_order: DateOrder | None = None
    missing_labels: tuple[str, ...] | None = None
    image_shape: tuple[int, ...] | None = None  # as requested, or that of an array's rows
    task: Task = "classification"

    def of_type(self, *types: ColumnType) -> tuple[Column, ...]:
        return tuple(column for column in self.columns if column.type in types)

    @cached_property
    def numeric(self) -> tuple[Column, ...]:
        """The columns of `Table.numbers`."""
        return self.of_type("number", "boolean", "date")

    @cached_property
    def width(self) -> int:
        """The length of a row whose vectors are written out."""
        return sum(column.size for column in self.columns)

    @classmethod
    def from_json(cls, tree: dict[str, Any]) -> "Schema":
        fields: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list | tuple) else value
            for name, value in tree.items()
        }
        fields["columns"] = tuple(Column(**column) for column in tree["columns"])
        fields["left_out"] = tuple(LeftOut(**column) for column in tree["left_out"])
        return cls(**fields)

    def to_json(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in self.__dataclass_fields__}
        tree: dict[str, Any] = orjson.loads(orjson.dumps(fields))
        return tree
