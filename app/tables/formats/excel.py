"""xlsx: the first visible sheet that holds a table."""

import re
import zipfile
from typing import IO

import fastexcel
import numpy as np
import polars as pl

from app.errors import InvalidData, Notice
from app.tables.cells.faults import listing, quote
from app.tables.cells.numbers import unmistakable
from app.tables.cells.words import as_text, fold
from app.tables.formats.grid import HEAD_ROWS, find_layout, trim
from app.tables.formats.raw import Raw, Wanted
from app.tables.options import Limits

_CELL_BYTES = 32  # what the reader spends on each cell of a sheet's range, filled or not


def read_excel(
    archive: zipfile.ZipFile, file: IO[bytes], size: int, name: str, wanted: Wanted
) -> Raw:
    _check_size(archive, size, name, wanted.limits)
    file.seek(0)
    book = fastexcel.read_excel(file.read())

    def load(sheet: str, dtype: fastexcel.DType) -> fastexcel.ExcelSheet:
        return book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=dtype)

    sheets = [load(sheet, "string") for sheet in book.sheet_names]
    grids = {s.name: s.to_polars() for s in sheets if s.visible == "visible" and s.height}
    if not grids:
        raise InvalidData(f"{name} is empty: it has no rows.")
    sheet = max(grids, key=lambda sheet: _promise(grids[sheet], wanted))
    text = grids.pop(sheet)
    layout = find_layout(_head(text), name, wanted)
    # As text, numbers are cut to nine decimals, so they are read again. Reading them as booleans
    # tells which cells are true numbers, and which are text such as 007 or 1.250.
    numbers, typed = (
        load(sheet, dtype).to_polars()[layout.start :] for dtype in ("float", "boolean")
    )
    columns = [
        _merged(*readings, layout.verbatim(position, wanted))
        for position, readings in enumerate(zip(text[layout.start :], numbers, typed, strict=True))
    ]
    names = layout.names + [""] * (text.width - len(layout.names))
    raw = Raw(name, names, text.height - layout.start, columns, named=layout.named)
    raw.lines, raw.warnings = np.arange(layout.start, text.height) + 1, layout.warnings
    if grids:
        message = f"{name}: the sheet {quote(sheet)} was read, and not {listing(list(grids))}."
        raw.warnings.append(Notice("other-sheets", message))
    return trim(raw)


def _head(grid: pl.DataFrame) -> list[list[str]]:
    return [[(cell or "").strip() for cell in row] for row in grid.head(HEAD_ROWS).rows()]


def _promise(grid: pl.DataFrame, wanted: Wanted) -> tuple[int, bool]:
    """A sheet with the expected names comes first, then one that is more than a few notes."""
    cells = {fold(cell) for row in _head(grid.head(10)) for cell in row}
    return grid.width > 1 and len(cells & wanted.names), grid.width > 1 and grid.height > 3


def _merged(text: pl.Series, numbers: pl.Series, typed: pl.Series, verbatim: bool) -> pl.Series:
    """Numbers where every cell is one; else text, with its numbers in full."""
    is_number = typed.is_not_null() & text.cast(pl.Float64, strict=False).is_not_null()
    if not verbatim and is_number.sum() == text.count():
        return numbers
    spelled = as_text(numbers)
    return (spelled if verbatim else unmistakable(spelled)).zip_with(is_number, text)


def _check_size(archive: zipfile.ZipFile, size: int, name: str, limits: Limits) -> None:
    """A tiny file can put a cell in the far corner, or one long text in a million cells."""
    parts = [archive.read(member) for member in archive.infolist()]  # checks the stated sizes
    shared = next((part for part in parts if re.search(rb"<(\w+:)?sst\b", part[:1000])), b"")
    lengths = np.array([len(item) for item in re.split(rb"<(?:\w+:)?si\b", shared)[1:]] + [0])
    expanded = 24 * max(map(int, re.findall(rb'uniqueCount="(\d{1,18})', shared[:1000])), default=0)
    for part in parts:
        if b"sheetData" not in part:
            continue
        rows = re.split(rb"<(?:\w+:)?row\b", part)
        letters = set(re.findall(rb"""\sr=["']([A-Za-z]+)""", part))
        width = max(map(_column_number, letters), default=0)
        width = max(width, *(row.count(b"c>") for row in rows))
        numbers = set(re.findall(rb"""\sr=["'][A-Za-z]*(\d{1,18})""", part))
        expanded += _CELL_BYTES * width * max(len(rows), *map(int, numbers), 0)
        if lengths.max() > 200:
            used = np.array(re.findall(rb"""t=["']s["'][^>]*>\s*<[^>]*>(\d{1,9})""", part), int)
            expanded += int(lengths.take(used, mode="clip").sum())
    limits.check_expansion(size, expanded, name)


def _column_number(letters: bytes) -> int:
    return sum((letter % 32) * 26**place for place, letter in enumerate(letters[:9][::-1]))
