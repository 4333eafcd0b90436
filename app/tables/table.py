"""Typed rows."""

from dataclasses import dataclass
from typing import Any

from app.tables.schema import Schema


@dataclass(frozen=True, eq=False)
class Table:
    schema: Schema

    @property
    def n_rows(self) -> int:
        raise NotImplementedError

    def row_ids(self) -> list[str]:
        """The id column, or else each row's position in the stored data."""
        raise NotImplementedError

    def records(self) -> list[dict[str, Any]]:
        """Each row's feature values by column name, ready for JSON."""
        raise NotImplementedError
