"""Cells whose value depends on a convention: the decimal mark, or the order of day and month."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from app.tables.cells.faults import AmbiguousCell, refuse
from app.tables.options import Array

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Readings:
    values: dict[str, Array]  # by convention; NaN where a cell is blank or makes no sense in it
    blank: Array
    invalid: str  # what to say of a cell that cannot be read
    ambiguous: str  # and of one that can be read in two ways
    option: str  # the request field that names a convention

    @cached_property
    def evident(self) -> str | None:
        """The convention under which the most cells make sense, unless there is a tie."""
        unread = {name: np.isnan(values).sum() for name, values in self.values.items()}
        fewest = min(unread.values())
        return unanimous(name for name, count in unread.items() if count == fewest)

    @property
    def readable(self) -> Array:
        return np.asarray(~np.isnan(list(self.values.values())).all(axis=0))

    def settle(self, otherwise: str | None) -> Array:
        """The values under the evident convention, or else under `otherwise`."""
        convention = self.evident or otherwise
        values = self.values.get(convention or "", next(iter(self.values.values())))
        refuse(np.isnan(values) & ~self.blank, self.invalid)
        if convention not in self.values:
            for other in self.values:
                if (differs := self.differs(values, other)).any():
                    row = int(np.argmax(differs))
                    raise AmbiguousCell(row, self.ambiguous, self.option, tuple(self.values))
        return values

    def differs(self, values: Array, convention: str | None) -> Array:
        """The cells that would have had another value under `convention`."""
        other = self.values.get(convention or "", values)
        return np.asarray((other != values) & ~np.isnan(other))


def unanimous(votes: Iterable[T | None]) -> T | None:
    """The one thing that was voted for, if there is just one."""
    cast = {vote for vote in votes if vote is not None}
    return cast.pop() if len(cast) == 1 else None
