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
from app.tables.formats.csv_parser import plan_parser
from app.tables.formats.grid import HEAD_ROWS, find_layout, has_known_name, is_blank, trim
from app.tables.formats.raw import Raw, Wanted, damaged
from app.tables.options import Array

csv.field_size_limit(1 << 30)

_HEAD_BYTES = 1 << 18
_SPACED_NUMBERS = re.compile(r"( *[-+.0-9eE]+( +[-+.0-9eE]+)+ *(\n|\Z)){1,3}")


def read_delimited(data: bytes, name: str, wanted: Wanted) -> Raw:
    head_text = _head_text(data, name, wanted)
    separator = _separator(head_text, wanted)
    if separator == " ":  # as numpy.savetxt writes
        return read_delimited(re.sub(rb"(?<=\S) +(?=\S)", b",", data), name, wanted)
    head = list(islice(_records(head_text, separator), HEAD_ROWS))
    layout = find_layout([cells for _, cells in head], name, wanted)
    skip = head[layout.start - 1][0] if layout.start else 0
    width = len(layout.names)
    n_lines = _count_lines(data)
    wanted.limits.check("rows", n_lines - skip, name)
    wanted.limits.check_expansion(len(data), 16 * n_lines * width, name)

    cells = [cells for _, cells in head[layout.start :]]
    parser = plan_parser(data, separator, cells, layout, wanted)
    frame = None
    if b'"' not in data or separator.encode() + b' "' not in data:
        with suppress(pl.exceptions.PolarsError, pl.exceptions.PanicException):
            frame = parser.parse(data, skip)
    if frame is None:
        with damaged(name, "CSV"):
            frame = parser.parse(_regular(data, separator, skip, width, name), 0)
    raw = Raw(name, layout.names, frame.height, frame.get_columns(), named=layout.named)
    raw.lines, raw.line_word = _lines(frame, skip, n_lines), "line"
    raw.separator, raw.decimal, raw.warnings = separator, parser.decimal, layout.warnings
    _refuse_cells_past_header(raw)
    return trim(raw)


def _head_text(data: bytes, name: str, wanted: Wanted) -> str:
    """Whole lines from the start: enough to judge the layout, even if they are very long."""
    end = 0
    for line in range(100 * HEAD_ROWS):
        start, end = end, data.find(b"\n", end) + 1 or len(data)
        if end - start > wanted.limits.columns:
            cells = max(data.count(separator, start, end) for separator in b",;\t|")
            wanted.limits.check("columns", cells, f"{name}, line {line + 1},")
        if end == len(data) or (end > _HEAD_BYTES and line >= 5):
            break
    return data[:end].decode()


def _separator(head: str, wanted: Wanted) -> str:
    """The one that sets an expected name apart, or else splits the most lines alike."""
    if told := re.match(r'"?sep=([,;\t|])', head):
        return told[1]

    def merit(separator: str) -> tuple[bool, float, int, bool]:
        rows = [row for _, row in islice(_records(head, separator), HEAD_ROWS) if any(row)]
        split = Counter(len(row) for row in rows if len(row) > 1)
        if not split:
            return False, 0, 0, False
        width, count = split.most_common(1)[0]
        # Unlabeled rows may lack their last cell, while the header has every one.
        count += split[width + 1] if len(rows[0]) == width + 1 else 0
        known = any(has_known_name(row, wanted) for row in rows[:10] if len(row) > 1)
        return known, count / len(rows), width, len(rows[0]) > 1

    # In a tie the comma loses, since it also turns up in numbers and sentences.
    merits = {separator: merit(separator) for separator in "\t;|," if separator in head}
    if not merits:  # one column counts as tab-separated, which says nothing of the decimal mark
        return " " if _SPACED_NUMBERS.match(head) else "\t"
    best = max(merits, key=merits.__getitem__)
    known, share, _, splits_first = merits[best]
    if splits_first or known:
        return best
    if share and has_known_name([head.partition("\n")[0]], wanted):  # one column: 1,5 or prose
        return "\t" if best != "\t" else ";"
    return best if share > 0.5 else ","


def _records(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each record's last line number and trimmed cells, read leniently."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    return ((reader.line_num, [cell.strip() for cell in cells]) for cells in reader)


def _regular(data: bytes, separator: str, skip: int, width: int, name: str) -> bytes:
    """The rows written again as strict CSV, line for line; or the fault."""

    def rewrite(quoting: bool) -> bytes:
        lines = islice(io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="\n"), skip, None)
        reader = csv.reader(
            lines,
            delimiter=separator,
            skipinitialspace=True,
            strict=True,
            quoting=csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE,
        )
        out = io.StringIO()
        writer = csv.writer(out, delimiter=separator, lineterminator="\n")
        line = skip + 1
        try:
            for cells in reader:
                if extra := "".join(cells[width:]).strip():
                    raise InvalidData(f"{name}, line {line}: {quote(extra)} {_EXTRA}.")
                writer.writerow(cells[:width])
                line = skip + reader.line_num + 1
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


def _count_lines(data: bytes) -> int:
    codes = np.frombuffer(data, np.uint8)
    blocks = (codes[start : start + (1 << 18)] for start in range(0, len(codes), 1 << 18))
    return sum(int(np.count_nonzero(block == 10)) for block in blocks) + (data[-1:] != b"\n")


def _lines(frame: pl.DataFrame, skip: int, n_lines: int) -> Array:
    lines = np.arange(frame.height) + skip + 1
    text = frame.select(pl.col(pl.String))
    if skip + frame.height < n_lines and text.width:  # some cells hold line breaks
        breaks = text.select(pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True)))
        lines[1:] += breaks.to_series().to_numpy()[:-1].cumsum(dtype=int)
    return lines
