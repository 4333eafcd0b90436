"""Tables and a progress bar for a terminal. Text from the service is made harmless first."""

import shutil
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Self, TextIO

BAR_WIDTH = 24


def printable(value: object) -> str:
    """`value` as text, with escapes, line breaks and direction marks spelled out."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(value))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Aligned columns, with a dash for None."""
    lines = [["-" if cell is None else printable(cell) for cell in row] for row in [header, *rows]]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join(
            cell + " " * (width - _width(cell)) for cell, width in zip(line, widths, strict=True)
        ).rstrip()
        for line in lines
    )


def _width(text: str) -> int:
    return sum(
        2 if unicodedata.east_asian_width(c) in "WF" else 1
        for c in text
        if not unicodedata.combining(c)
    )


class ProgressBar:
    """One line that is redrawn in place and erased at the end. With no stream it is silent."""

    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream
        self._length = 0

    def __enter__(self) -> Self:
        self.show("waiting", 0)
        return self

    def __exit__(self, *exception: object) -> None:
        self._draw("")

    def show(self, stage: str, fraction: float) -> None:
        bar = "#" * round(fraction * BAR_WIDTH)
        self._draw(f"[{bar:.<{BAR_WIDTH}}] {fraction:4.0%} {printable(stage)}")

    def _draw(self, line: str) -> None:
        if self._stream is None:
            return
        # A line that wraps could not be overwritten.
        line = line[: shutil.get_terminal_size().columns - 1]
        print(f"\r{line.ljust(self._length)}", end="\r", file=self._stream, flush=True)
        self._length = len(line)
