"""Finding the table in a grid of cells that people made: under titles, above totals."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_high

import numpy as np
import polars as pl

from app.errors import InvalidData, Notice
from app.tables.cells.faults import quote
from app.tables.cells.numbers import read_numbers
from app.tables.cells.words import NO_VALUE, fold
from app.tables.formats.raw import Raw, Wanted, default_names

HEAD_ROWS = 100  # the layout is judged from this many

_FIGURE = re.compile(r"[-+−($€£]*\.?\d[-+\d.,:/ )%eET\xa0]*|\[.*\d.*\]", re.DOTALL)
_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt|totale|totaal|somme|suma):?")


@dataclass(frozen=True)
class Layout:
    start: int  # the first row of data
    names: list[str]
    named: bool
    warnings: list[Notice]

    def verbatim(self, position: int, wanted: Wanted) -> bool:
        """Without a header, either end may turn out to be the label or the id."""
        at_end = not self.named and position in (0, len(self.names) - 1)
        return at_end or wanted.verbatim(fold(self.names[position]))


def find_layout(head: list[list[str]], source: str, wanted: Wanted) -> Layout:
    """`head` is the first rows as trimmed text."""
    filled = {row: count for row, cells in enumerate(head) if (count := sum(map(bool, cells)))}
    if not filled:
        raise InvalidData(f"{source} is empty: it has no rows.")
    rows = list(filled)
    usual = median_high(filled.values())
    first = next(row for row in rows if filled[row] >= usual)
    above = [row for row in rows if row < first]
    for row in _header_candidates(head, filled, first, wanted):
        if _is_header(head[row], head[row + 1 :], wanted):
            return Layout(row + 1, head[row], True, _skipped(head[:row], source))
    start = next((row for row in above if any(map(_FIGURE.fullmatch, head[row]))), first)
    width = max(len(head[first]), median_high(len(head[row]) for row in rows))
    while not any(len(cells) >= width and cells[width - 1] for cells in head):
        width -= 1
    return Layout(start, default_names(width), False, _skipped(head[:start], source))


def _header_candidates(
    head: list[list[str]], filled: dict[int, int], first: int, wanted: Wanted
) -> Iterator[int]:
    """The likeliest first. `first` is the first row with as many filled cells as most have."""
    rows = list(filled)
    if not has_known_name(head[first], wanted):
        # Export details can be as full as unlabeled rows. The header is fuller, or set apart.
        for before, row in pairwise(rows[:12]):
            fuller = filled[row] > max(filled[other] for other in rows if other < row)
            apart = (
                row > before + 1
                and filled[row] >= filled[first]
                and any(map(_is_figure, head[first]))
            )
            if (
                (fuller or apart)
                and not any(map(_is_figure, head[row]))
                and has_known_name(head[row], wanted)
            ):
                yield row
    previous = max((row for row in rows if row < first), default=None)
    if previous is None:
        yield first
        return
    # R and pandas leave the first column unnamed.
    unnamed = not head[previous][0] and head[first][0] and filled[previous] == filled[first] - 1
    if unnamed and not has_known_name(head[first], wanted):
        yield previous
    nearly_full = filled[previous] >= max(2, filled[first] / 2)
    if nearly_full and has_known_name(head[previous], wanted) > has_known_name(head[first], wanted):
        yield previous
    yield first
    if nearly_full:
        yield previous


def trim(raw: Raw) -> Raw:
    """Take out blank rows, blank columns with no name, and a last row of totals."""
    assert raw.lines is not None
    blank = np.ones(raw.n_rows, bool)
    for cells in raw.columns:
        if not blank.any():
            break
        blank &= is_blank(cells).to_numpy()
    keep = np.flatnonzero(~blank)
    if len(raw.names) == 1 and len(keep) and (gaps := np.flatnonzero(blank[: keep[-1]])).size:
        message = f"{len(gaps):,} blank row(s) were skipped, the first at {raw.place(gaps[0])}."
        raw.warnings.append(Notice("blank-rows", message))  # each may have been a missing value
    if len(keep) > 2 and _is_total(raw, keep):
        message = f"{raw.place(keep[-1])} holds totals, so it was left out."
        raw.warnings.append(Notice("totals-row", message))
        keep = keep[:-1]
    used = [i for i, name in enumerate(raw.names) if name or not is_blank(raw.columns[i]).all()]
    raw.names, raw.columns = [raw.names[i] for i in used], [raw.columns[i] for i in used]
    if len(keep) < raw.n_rows:
        raw.columns = [cells.gather(keep) for cells in raw.columns]
        raw.lines, raw.n_rows = raw.lines[keep], len(keep)
    return raw


def is_blank(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.String:
        return (cells.str.strip_chars() == "").fill_null(True)
    return cells.is_null()


def has_known_name(cells: list[str], wanted: Wanted) -> bool:
    return any(fold(cell) in wanted.names for cell in cells if not _FIGURE.fullmatch(cell))


def _is_header(cells: list[str], below: list[list[str]], wanted: Wanted) -> bool:
    figures = [cell for cell in cells if _FIGURE.fullmatch(cell)]
    words = {i: cell for i, cell in enumerate(cells) if cell and not _FIGURE.fullmatch(cell)}
    distinct = set(map(fold, figures))
    if figures and len(distinct) == len(figures) and distinct <= wanted.names and below:
        return True  # names such as 2019 and 2020
    recurs = False
    for position, word in words.items():
        column = [row[position] for row in below if position < len(row) and row[position]]
        if word in column:
            recurs = True
        elif fold(word) in wanted.names:
            return True
        elif word.lower() not in NO_VALUE and 2 * sum(map(_is_figure, column)) > len(column):
            return True  # a word above numbers
    if not figures:
        return not recurs
    # pandas names columns 0, 1, 2, …
    counts = figures == [str(n) for n in range(len(figures))] and len(figures) > 1
    fractions = any("." in cell for row in below[:5] for cell in row)
    return counts and bool(below) and (fractions or len(figures) > 5)


def _is_figure(cell: str) -> bool:
    return bool(_FIGURE.fullmatch(cell))


def _skipped(rows: list[list[str]], source: str) -> list[Notice]:
    titles = [next(filter(None, cells)) for cells in rows if any(cells)]
    message = f"{source}: {len(titles)} line(s) above the table were skipped, starting with "
    return [Notice("title-rows", f"{message}{quote(titles[0])}.")] if titles else []


def _is_total(raw: Raw, rows: np.ndarray) -> bool:
    """The last row says "total", and one of its numbers is the sum of those above it."""
    last = int(rows[-1])
    words = [cells[last] for cells in raw.columns if cells.dtype == pl.String]
    if not any(word and _TOTAL.fullmatch(fold(word)) for word in words):
        return False
    for cells in raw.columns:
        for values in read_numbers(cells).values.values():
            if values[last] and np.isclose(np.nansum(values[:last]), values[last], rtol=1e-3):
                return True
    return False
