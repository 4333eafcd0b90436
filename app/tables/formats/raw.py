"""What every format is read into: columns of cells that have no meaning yet."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from app.errors import AmbiguousData, InvalidData, Notice, SemifitError
from app.tables.cells.faults import AmbiguousCell, BadCell, quote
from app.tables.options import Array, Decimal, Limits


@dataclass(frozen=True)
class Wanted:
    """What a reader is told beforehand. Names are folded."""

    limits: Limits
    names: frozenset[str] = frozenset()  # a row that has one of these is the header
    verbatim: Callable[[str], bool] = lambda name: False  # columns where 01 must not become 1


@dataclass(eq=False)
class Raw:
    source: str
    names: list[str]  # "" where the header is blank
    n_rows: int
    columns: list[pl.Series] = field(default_factory=list)
    matrix: Any = None  # in place of `columns`: an array, or one column of sparse rows
    named: bool = True
    labels: pl.Series | None = None  # that came beside the rows, not among their columns
    lines: Array | None = None  # each row's number in its file, if not 1, 2, 3, …
    line_word: str = "row"
    separator: str | None = None
    decimal: Decimal | None = None  # the mark of numbers that the reader itself parsed
    image_shape: tuple[int, ...] | None = None
    warnings: list[Notice] = field(default_factory=list)

    @property
    def is_sparse(self) -> bool:
        return bool(sparse.issparse(self.matrix))

    @property
    def width(self) -> int:
        return len(self.names) if self.matrix is None else int(self.matrix.shape[1])

    def column(self, position: int) -> pl.Series:
        if self.matrix is None:
            return self.columns[position]
        cells = self.matrix[:, [position]]
        return pl.Series(np.ravel(cells.toarray() if self.is_sparse else cells))

    def place(self, row: int) -> str:
        number = row + 1 if self.lines is None else self.lines[row]
        return f"{self.source}, {self.line_word} {number}"

    @contextmanager
    def blame(self, name: str, cells: pl.Series) -> Iterator[None]:
        """Turn a refused cell of this column into an error that says where it is."""
        try:
            yield
        except BadCell as fault:
            value = cells.slice(fault.row, 1).to_list()[0]
            shown = "a blank" if value is None else quote(value)
            message = f"{self.place(fault.row)}, column {quote(name)}: {shown} {fault.problem}."
            if isinstance(fault, AmbiguousCell):
                raise AmbiguousData(message, fault.field, fault.choices) from None
            raise InvalidData(message) from None


def default_names(width: int) -> list[str]:
    return [f"x{position}" for position in range(width)]


@contextmanager
def damaged(source: str, kind: str) -> Iterator[None]:
    """Libraries that parse hostile bytes raise nearly anything; all of it means a bad file."""
    try:
        yield
    except (SemifitError, MemoryError):
        raise
    except (Exception, pl.exceptions.PanicException) as error:
        cause = str(error).partition("\n")[0][:200]
        raise InvalidData(
            f"{source} looks like {kind} but cannot be read ({cause}). Save it again."
        ) from error
