"""How a cell is refused."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from app.tables.options import Array


class BadCell(Exception):
    """Raised by position; `Raw.blame` adds the file, line, column and value."""

    def __init__(self, row: int, problem: str) -> None:
        self.row, self.problem = row, problem


class AmbiguousCell(BadCell):
    """The cell has a reading for each of `choices`, and the option `field` must say which."""

    def __init__(self, row: int, problem: str, field: str, choices: tuple[str, ...]) -> None:
        super().__init__(
            row, f"{problem}. Fit with `{field}` set to {' or '.join(map(quote, choices))}"
        )
        self.field, self.choices = field, choices


def refuse(bad: Array, problem: str) -> None:
    """Raise for the first cell where `bad` is set, if any."""
    if bad.any():
        raise BadCell(int(np.argmax(bad)), problem)


def quote(value: Any) -> str:
    """A user's value, short enough for a message."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "…")


def listing(values: Sequence[Any], most: int = 20) -> str:
    shown = ", ".join(map(quote, values[:most]))
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"
