"""Typed table → matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from app.errors import Notice
from app.tables.labels import Label
from app.tables.options import Limits, Source
from app.tables.schema import Schema
from app.tables.table import Table


@dataclass(frozen=True, eq=False)
class Encoded:
    X: Any
    ids: list[str] | None  # when the rows carry the id column
    warnings: list[Notice]
    table: Table


class Encoder:
    schema: Schema
    measured: NDArray[Any]

    @classmethod
    def fit(cls, schema: Schema, table: Table) -> "Encoder":
        raise NotImplementedError

    def matrix(self, table: Table) -> Any:
        raise NotImplementedError

    def encode(self, source: Source, limits: Limits) -> Encoded:
        raise NotImplementedError

    def encode_labeled(
        self, source: Source, labels: list[Any] | None, classes: Sequence[Label], limits: Limits
    ) -> tuple[Encoded, NDArray[Any]]:
        """The labeled rows, and their class numbers (-1 for an unknown class) or values."""
        raise NotImplementedError

    def pack(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        raise NotImplementedError

    @classmethod
    def unpack(cls, tree: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> "Encoder":
        raise NotImplementedError
