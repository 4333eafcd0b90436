"""What one version of a model is fitted on, apart from the rows themselves."""

from dataclasses import dataclass
from typing import Any

from app.errors import Notice
from app.tables.labels import Labels
from app.tables.schema import Schema


@dataclass(frozen=True, eq=False)
class Dataset:
    schema: Schema
    labels: Labels
    n_rows: int
    width: int  # about how many columns the matrix will have
    stored_values: int  # and about how many values it will hold
    warnings: tuple[Notice, ...]

    def report(self) -> dict[str, Any]:
        raise NotImplementedError

    def to_bytes(self) -> bytes:
        raise NotImplementedError

    @classmethod
    def from_bytes(cls, data: bytes) -> "Dataset":
        raise NotImplementedError
