"""CSV and its relatives. polars reads the rows; Python's csv reads the head and finds faults."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np
import polars as pl

from app.errors import InvalidData
from app.tables.cells.faults import quote, refuse
from app.tables.cells.numbers import EITHER_WAY
from app.tables.cells.words import NO_VALUE
from app.tables.formats.grid import HEAD_ROWS, Layout, find_layout, is_blank, trim
from app.tables.formats.raw import Raw, Wanted, damaged
from app.tables.options import Array, Decimal

csv.field_size_limit(1 << 30)

_HEAD_BYTES = 1 << 18
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
_SPACED_NUMBERS = re.compile(rb"( *[-+.0-9eE]+( +[-+.0-9eE]+)+ *(\n|\Z)){1,3}")


def read_delimited(data: bytes, name: str, wanted: Wanted) -> Raw:
    # polars would decompress text that happens to start like zlib ("x^"). With a blank line in
    # front it never does, and a row's position is its line number.
    data = b"\n" + data
    separator = _separator(_head_text(data, name, wanted))
    if separator == " ":  # as numpy.savetxt writes
        data, separator = re.sub(rb"(?<=\S) +(?=\S)", b",", data), ","
    head = list(islice(_records(_head_text(data, name, wanted), separator), HEAD_ROWS))
    layout = find_layout([cells for _, cells in head], name, wanted)
    skip = head[layout.start - 1][0]
    width = len(layout.names)
    n_lines = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
    wanted.limits.check("rows", n_lines - skip, name)
    wanted.limits.check_expansion(len(data), 16 * n_lines * width, name)

    types = _Types(data, separator, [cells for _, cells in head[layout.start :]], layout, wanted)
    frame = None
    if b'"' not in data or separator.encode() + b' "' not in data:
        with suppress(pl.exceptions.PolarsError):
            frame = types.read(data, skip)
    with damaged(name, "CSV"):
        if frame is None:
            frame = types.read(_regular(data, separator, skip, width, name), 1)
    raw = Raw(name, layout.names, frame.height, frame.get_columns(), named=layout.named)
    raw.lines, raw.line_word = _lines(frame, skip, n_lines), "line"
    raw.separator, raw.decimal, raw.warnings = separator, types.decimal, layout.warnings
    _refuse_cells_past_header(raw)
    return trim(raw)


class _Types:
    """Lets polars parse the columns that start with bare numbers, which is several times faster."""

    def __init__(
        self, data: bytes, separator: str, head: list[list[str]], layout: Layout, wanted: Wanted
    ) -> None:
        self.separator = separator
        self.decimal: Decimal | None = None
        self.schema: dict[str, type[pl.DataType]] = {}
        self.nulls: dict[str, str] = {}
        # polars takes either mark for a decimal one, so commas are safe only with no point about.
        mark: Decimal = "." if separator == "," or b"." in data else ","
        for position in range(len(layout.names)):
            key = str(position)
            self.schema[key] = pl.String
            cells = {row[position] for row in head if position < len(row)} - {""}
            others = {cell for cell in cells if not _NUMBER.fullmatch(cell)}
            missing = others.pop() if len(others) == 1 else None
            if others or not cells - {missing} or layout.verbatim(position, wanted):
                continue
            if missing and missing.lower() not in NO_VALUE:
                continue
            marked = [cell for cell in cells - {missing} if "." in cell or "," in cell]
            if not marked:
                self.schema[key] = pl.Float64 if separator == "," else pl.Int64
            elif all(mark in cell for cell in marked) and (
                separator == "," or not all(map(EITHER_WAY.fullmatch, marked))
            ):
                self.schema[key], self.decimal = pl.Float64, mark
            if missing and self.schema[key] != pl.String:
                self.nulls[key] = missing

    def read(self, data: bytes, skip: int) -> pl.DataFrame:
        try:
            return self._read(data, skip, self.schema, self.nulls)
        except pl.exceptions.ComputeError:  # a later cell is no bare number
            return self._read(data, skip, dict.fromkeys(self.schema, pl.String), {})

    def _read(
        self, data: bytes, skip: int, schema: dict[str, type[pl.DataType]], nulls: dict[str, str]
    ) -> pl.DataFrame:
        return pl.read_csv(
            data,
            has_header=False,
            separator=self.separator,
            skip_lines=skip,
            schema=schema,
            null_values=nulls or None,
            decimal_comma=self.decimal == ",",
            missing_columns="insert",
        )


def _head_text(data: bytes, name: str, wanted: Wanted) -> str:
    """Whole lines from the start: enough to judge the layout, even if they are very long."""
    end = 0
    for line in range(100 * HEAD_ROWS):
        start, end = end, data.find(b"\n", end) + 1 or len(data)
        if end - start > wanted.limits.columns:
            cells = max(data.count(separator, start, end) for separator in b",;\t|")
            wanted.limits.check("columns", cells, f"{name}, line {line},")
        if end == len(data) or (end > _HEAD_BYTES and line >= 5):
            break
    return data[:end].decode()


def _separator(head: str) -> str:
    """The one that splits the most lines into the same number of cells."""
    if told := re.match(r'\n"?sep=([,;\t|])', head):
        return told[1]

    def agreement(separator: str) -> tuple[float, bool]:
        widths = [len(row) for _, row in islice(_records(head, separator), HEAD_ROWS) if any(row)]
        split = Counter(width for width in widths if width > 1)
        if not split:
            return 0, False
        width, count = split.most_common(1)[0]
        # Unlabeled rows may lack their last cell, while the header has every one.
        count += split[width + 1] if widths[0] == width + 1 else 0
        return count / len(widths), widths[0] > 1

    # In a tie the comma loses, since it also turns up in numbers and sentences.
    scores = {separator: agreement(separator) for separator in "\t;|," if separator in head}
    best = max(scores, key=lambda separator: scores[separator], default=",")
    if not scores and _SPACED_NUMBERS.match(head.encode(), 1):
        return " "
    share, splits_first = scores.get(best, (0, False))
    return best if share > 0.5 or splits_first else ","


def _records(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each record's last line number and trimmed cells, read leniently."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    return ((reader.line_num, [cell.strip() for cell in cells]) for cells in reader)


def _regular(data: bytes, separator: str, skip: int, width: int, name: str) -> bytes:
    """The rows written again as strict CSV, line for line after a blank one; or the fault."""

    def rewrite(quoting: bool) -> bytes:
        lines = islice(io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="\n"), skip, None)
        reader = csv.reader(
            lines,
            delimiter=separator,
            skipinitialspace=True,
            strict=True,
            quoting=csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE,
        )
        out = io.StringIO("\n")
        out.seek(1)
        writer = csv.writer(out, delimiter=separator, lineterminator="\n")
        line = skip
        try:
            for cells in reader:
                if extra := "".join(cells[width:]).strip():
                    raise InvalidData(f"{name}, line {line}: {quote(extra)} {_EXTRA}.")
                writer.writerow(cells[:width])
                line = skip + reader.line_num
        except csv.Error:
            if separator == "\t" and quoting:  # TSV often has no quoting, and quotes in its text
                return rewrite(quoting=False)
            raise InvalidData(
                f"{name}, line {line}: a quoted cell is not closed, or has text after its closing "
                'quote. Write a quote inside a quoted cell twice ("").'
            ) from None
        return out.getvalue().encode()

    return rewrite(quoting=True)


_EXTRA = (
    "is in an extra cell, past the last column. Remove it, name its column, "
    "or put quotes around a value that contains the separator"
)


def _refuse_cells_past_header(raw: Raw) -> None:
    for name, cells in zip(reversed(raw.names), reversed(raw.columns), strict=True):
        if name:
            break
        with raw.blame(name, cells):
            refuse(~is_blank(cells).to_numpy(), _EXTRA)


def _lines(frame: pl.DataFrame, skip: int, n_lines: int) -> Array:
    lines = np.arange(skip, skip + frame.height)
    text = frame.select(pl.col(pl.String))
    if skip + frame.height < n_lines and text.width:  # some cells hold line breaks
        breaks = text.select(pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True)))
        lines[1:] += breaks.to_series().to_numpy()[:-1].cumsum(dtype=int)
    return lines
