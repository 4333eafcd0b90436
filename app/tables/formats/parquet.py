"""Parquet. Its footer is read first, because a few bytes can stand for billions of values."""

import io
from typing import IO, Any

import polars as pl

from app.errors import InvalidData
from app.tables.cells.faults import quote
from app.tables.cells.vectors import holds_numbers
from app.tables.formats.raw import Raw, damaged
from app.tables.options import Limits


def read_parquet(file: IO[bytes], size: int, name: str, limits: Limits) -> Raw:
    with damaged(name, "a Parquet file"):
        _check_footer(file, size, name, limits)
        file.seek(0)
        frame = pl.read_parquet(file)
        while nested := [key for key, dtype in frame.schema.items() if dtype == pl.Struct]:
            frame = frame.unnest(nested, separator=".")
        text_bytes = sum(map(_text_bytes, frame))
        limits.check_expansion(size + frame.height, text_bytes, name)
        columns = [_plain(cells, name) for cells in frame]
    return Raw(name, frame.columns, frame.height, columns)


def _text_bytes(cells: pl.Series) -> int:
    """A dictionary stores a long text once, however many rows have it."""
    dtype: Any = cells.dtype
    while isinstance(dtype, pl.List | pl.Array):
        dtype = dtype.inner
    if dtype not in (pl.String, pl.Binary, pl.Categorical, pl.Enum):
        return 0
    while cells.dtype.is_nested():
        cells = cells.explode()
    if dtype in (pl.String, pl.Binary):
        return int(cells.cast(pl.Binary).bin.size().cast(pl.Int64).sum())
    values, counts = cells.rename("value").value_counts()
    return int((values.cast(pl.String).str.len_bytes().cast(pl.Int64) * counts).sum())


def _plain(cells: pl.Series, source: str) -> pl.Series:
    """As one of the few types that every format shares."""
    dtype = cells.dtype
    while isinstance(dtype, pl.List | pl.Array) and dtype.inner in (pl.List, pl.Array):
        inner: Any = dtype.inner
        cells = cells.cast(pl.List(pl.List(inner.inner))).list.eval(pl.element().explode())
        dtype = cells.dtype
    if isinstance(dtype, pl.Decimal | pl.Int128 | pl.UInt128 | pl.Float16):
        return cells.cast(pl.Float64)
    if isinstance(dtype, pl.Duration):
        return cells.dt.total_seconds(fractional=True)
    if isinstance(dtype, pl.Binary):
        return cells.bin.encode("hex")
    if isinstance(dtype, pl.Categorical | pl.Enum | pl.Time | pl.Null):
        return cells.cast(pl.String)
    if isinstance(dtype, pl.List | pl.Array):
        if not (dtype.inner.is_nested() or dtype.inner == pl.Binary):
            return cells if holds_numbers(cells) else cells.cast(pl.List(pl.String))
    elif dtype.is_temporal():
        if cells.dt.year().is_between(1, 9999).sum() == cells.count():
            return cells
        raise InvalidData(f"{source}, column {quote(cells.name)} has a year outside 1 to 9999.")
    elif dtype.is_numeric() or dtype in (pl.String, pl.Boolean):
        return cells
    raise InvalidData(f"{source}, column {quote(cells.name)}: {dtype} cannot be read. Remove it.")


def _check_footer(file: IO[bytes], size: int, name: str, limits: Limits) -> None:
    file.seek(size - 8)
    length = int.from_bytes(file.read(4), "little")
    if file.read(4) != b"PAR1" or length > size - 12:
        raise ValueError("its end is missing")
    file.seek(size - 8 - length)
    footer = _thrift(io.BytesIO(file.read(length)), _STRUCT)
    # Field numbers are those of FileMetaData, RowGroup and ColumnMetaData in parquet.thrift.
    n_rows = max(footer[3], sum(group[3] for group in footer[4]))
    limits.check("rows", n_rows, name)
    limits.check("columns", len(footer[2]) - 1, name)
    chunks = [(group[3], chunk[3]) for group in footer[4] for chunk in group[1]]
    expanded = sum(max(4 * rows, 4 * chunk[5], chunk[6]) for rows, chunk in chunks)
    limits.check_expansion(size, expanded, name)


_TRUE, _FALSE, _BYTE, _DOUBLE, _BINARY, _LIST, _STRUCT = 1, 2, 3, 7, 8, 9, 12


def _thrift(stream: IO[bytes], kind: int) -> Any:
    """One value of Thrift's compact protocol, a struct as {field number: value}."""
    if kind == _STRUCT:
        fields, number = {}, 0
        while head := stream.read(1)[0]:
            number = number + (head >> 4) if head >> 4 else _thrift(stream, 4)
            kind = head & 15
            fields[number] = kind == _TRUE if kind <= _FALSE else _thrift(stream, kind)
        return fields
    if kind == _LIST:
        head = stream.read(1)[0]
        length = _varint(stream) if head >> 4 == 15 else head >> 4
        return [_thrift(stream, head & 15) for _ in range(length)]
    if kind <= _BYTE:
        return stream.read(1)[0]
    if kind == _DOUBLE:
        return stream.read(8)[7]  # only skipped, but running out must raise
    if kind == _BINARY:
        return stream.read(_varint(stream))
    zigzag = _varint(stream)
    return (zigzag >> 1) ^ -(zigzag & 1)


def _varint(stream: IO[bytes]) -> int:
    value = 0
    for shift in range(0, 70, 7):
        byte = stream.read(1)[0]
        value |= (byte & 127) << shift
        if byte < 128:
            break
    return value
