"""What a caller hands to the readers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeAlias

from numpy.typing import NDArray

from app.errors import LimitExceeded, TooLarge

ColumnType: TypeAlias = Literal["number", "boolean", "category", "text", "date", "vector"]
Task: TypeAlias = Literal["classification", "regression"]
Decimal: TypeAlias = Literal[".", ","]
DateOrder: TypeAlias = Literal["dmy", "mdy", "ymd"]
Array: TypeAlias = NDArray[Any]

SMALL_BYTES = 32 << 20  # any upload may expand this far


@dataclass(frozen=True)
class Limits:
    """Each field is the setting SEMIFIT_MAX_<FIELD>, which refusals name."""

    expanded_bytes: int = 8 << 30  # of one upload, once decompressed
    expansion: int = 200  # times its own size that an upload may grow to, past SMALL_BYTES
    rows: int = 20_000_000
    columns: int = 200_000
    features: int = 2_000_000  # numbers in one vector or sparse row
    classes: int = 1000
    json_depth: int = 16

    def check(self, limit: str, amount: int, subject: str) -> None:
        """Refuse `amount` of the unit that the field `limit` counts, if it is too many."""
        if amount > (most := getattr(self, limit)):
            raise LimitExceeded(
                f"{subject} has {amount:,} {limit}, and the limit is {most:,}. "
                f"Send fewer, or raise SEMIFIT_MAX_{limit.upper()}."
            )

    def check_expansion(self, packed: int, expanded: int, subject: str) -> None:
        if expanded > self.expanded_bytes:
            raise TooLarge(
                f"{subject} expands to more than the limit of {self.expanded_bytes:,} bytes. "
                "Send less, or raise SEMIFIT_MAX_EXPANDED_BYTES."
            )
        if expanded > SMALL_BYTES + self.expansion * packed:
            raise TooLarge(
                f"{subject} expands to more than the limit of {self.expansion} times its size. "
                "Send it uncompressed and without empty ranges, or raise SEMIFIT_MAX_EXPANSION."
            )


@dataclass(frozen=True)
class ReadOptions:
    """The request's fields about data. None leaves the choice to the data."""

    target: str | None = None
    task: Task | None = None
    id_column: str | None = None
    ignore: Sequence[str] = ()
    column_types: Mapping[str, ColumnType] = field(default_factory=dict)
    decimal: Decimal | None = None
    date_order: DateOrder | None = None
    missing_labels: Sequence[str | int | float] | None = None
    image_shape: Sequence[int] | None = None


@dataclass(frozen=True)
class File:
    """An upload on disk. Its format is told from its content; `name` is only for messages."""

    path: Path
    name: str


@dataclass(frozen=True)
class Rows:
    """Rows from a JSON body, all objects or all arrays. `name` is the field they came in."""

    rows: list[Any]
    name: str


Source: TypeAlias = File | Rows


@dataclass(frozen=True)
class Uploads:
    labeled: Source | None = None
    unlabeled: Source | None = None
    labels: list[Any] | None = None  # one for each row of `labeled`
