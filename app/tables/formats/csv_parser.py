"""Lets polars parse a CSV's plain numbers itself, which is several times faster than text."""

import re
from collections import Counter
from dataclasses import dataclass

import polars as pl

from app.tables.cells.numbers import EITHER_WAY
from app.tables.cells.words import NO_VALUE
from app.tables.formats.grid import Layout
from app.tables.formats.raw import Wanted
from app.tables.options import Decimal

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
_ZLIB_STARTS = (b"x\x01", b"x^", b"x\xda")


@dataclass(frozen=True)
class Parser:
    separator: str
    types: list[type[pl.DataType]]
    decimal: Decimal | None = None  # as the number columns show it
    missing: str | None = None  # how they spell a missing value

    def parse(self, data: bytes, skip: int) -> pl.DataFrame:
        schema = {str(position): dtype for position, dtype in enumerate(self.types)}
        numbers = [key for key, dtype in schema.items() if dtype != pl.String]
        if data.startswith(_ZLIB_STARTS):  # polars would decompress it, but skips this mark
            data = "\ufeff".encode() + data
        try:
            frame = pl.read_csv(
                data,
                has_header=False,
                separator=self.separator,
                skip_lines=skip,
                schema=schema,
                null_values=dict.fromkeys(numbers, self.missing) if self.missing else None,
                decimal_comma=self.decimal == ",",
                missing_columns="insert",
            )
            # A row of nothing but NA would now pass for a blank line.
            if not (
                self.missing and frame.select(pl.all_horizontal(pl.all().is_null()).any()).item()
            ):
                return frame
        except pl.exceptions.ComputeError:  # a later cell is no plain number
            if not numbers:
                raise
        return Parser(self.separator, [pl.String] * len(schema)).parse(data, skip)


def plan_parser(
    data: bytes, separator: str, head: list[list[str]], layout: Layout, wanted: Wanted
) -> Parser:
    """A column is parsed as numbers if its cells in `head` can only be read in one way."""
    # polars takes either mark for a decimal one, so commas are safe only with no point about.
    mark: Decimal = "." if separator == "," or b"." in data else ","
    types: list[type[pl.DataType]] = [pl.String] * len(layout.names)
    decimal = None
    missing: Counter[str] = Counter()
    for position in range(len(types)):
        cells = {row[position] for row in head if position < len(row)} - {""}
        numbers = set(filter(_NUMBER.fullmatch, cells))
        if not numbers or layout.verbatim(position, wanted):
            continue
        if any(cell.lower() not in NO_VALUE for cell in cells - numbers):
            continue
        marked = [cell for cell in numbers if "." in cell or "," in cell]
        if not marked:
            types[position] = pl.Float64 if separator == "," else pl.Int64
        elif all(mark in cell for cell in marked) and (
            separator == "," or not all(map(EITHER_WAY.fullmatch, marked))
        ):
            types[position], decimal = pl.Float64, mark
        missing.update(cells - numbers)
    return Parser(separator, types, decimal, max(missing, key=missing.__getitem__, default=None))
