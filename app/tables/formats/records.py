"""JSON and JSON Lines."""

import json
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
import orjson
import polars as pl

from app.errors import InvalidData, LimitExceeded
from app.tables.cells.faults import quote
from app.tables.cells.numbers import unmistakable
from app.tables.cells.words import fold, text_of
from app.tables.formats.arrays import from_array
from app.tables.formats.raw import Raw, default_names
from app.tables.options import Limits

NUMBERS = frozenset({int, float, type(None)})

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_STEP = np.zeros(256, np.int8)
_STEP[list(b"[{")], _STEP[list(b"]}")] = 1, -1


def parse_json(data: bytes, name: str, limits: Limits) -> Any:
    _check_depth(data, name, limits)
    return _loads(data, name, 1)


def read_json(data: bytes, name: str, limits: Limits) -> Raw:
    _check_depth(data, name, limits)
    first, _, rest = data.strip().partition(b"\n")
    if not (rest and first.rstrip()[-1:] in b"]}" and _is_json(first)):
        return _read_document(_loads(data, name, 1), name, limits)
    limits.check("rows", data.count(b"\n"), name)
    lines = {number: line for number, line in enumerate(data.split(b"\n"), 1) if line.strip()}
    raw = read_rows([_loads(line, name, number) for number, line in lines.items()], name, limits)
    raw.lines, raw.line_word = np.array(list(lines)), "line"
    return raw


def read_rows(rows: list[Any], name: str, limits: Limits) -> Raw:
    limits.check("rows", len(rows), name)
    kinds = set(map(type, rows))
    if kinds <= {dict}:
        columns = _object_columns(rows, name, limits)
        return Raw(name, list(columns), len(rows), list(map(to_cells, columns.values())))
    if kinds == {list}:
        return _read_arrays(rows, name, limits)
    if not kinds & {dict, list}:
        return Raw(name, default_names(1), len(rows), [to_cells(rows)], named=False)
    odd = next(row for row, value in enumerate(rows) if type(value) is not type(rows[0]))
    raise InvalidData(
        f"{name}, row {odd + 1}: {quote(text_of(rows[odd]))} is not of the same kind as row 1. "
        "Send every row as an object, or every row as an array."
    )


def to_cells(values: list[Any]) -> pl.Series:
    """JSON values in their own type if they share one, and otherwise as text."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {str} or kinds == {bool}:
        return pl.Series(values, dtype=pl.Boolean if bool in kinds else pl.String)
    if kinds == {int}:
        whole = pl.Series(values, dtype=pl.Int64, strict=False)
        if whole.null_count() == values.count(None):
            return whole
    elif kinds <= NUMBERS:
        return pl.Series(np.array(values, float), nan_to_null=True)
    elif kinds == {list} and set(map(type, chain.from_iterable(filter(None, values)))) <= NUMBERS:
        if None in values or len(set(map(len, values))) > 1 or not values[0]:
            return pl.Series(values, dtype=pl.List(pl.Float64))
        return pl.Series(np.array(values, float))
    text = pl.Series([None if v is None or v != v else text_of(v) for v in values], dtype=pl.String)
    return unmistakable(text).zip_with(pl.Series([type(v) is float for v in values]), text)


def _read_document(document: Any, name: str, limits: Limits) -> Raw:
    """A list of rows, alone or wrapped in an object; columns by name; or one row."""
    if isinstance(document, list):
        return read_rows(document, name, limits)
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    if {"columns", "data"} <= lists.keys():  # pandas, orient="split"
        raw = read_rows(lists["data"], name, limits)
        if len(lists["columns"]) == len(raw.names):
            raw.names, raw.named = list(map(text_of, lists["columns"])), True
        return raw
    tables = [value for value in lists.values() if value and isinstance(value[0], dict | list)]
    if len(tables) == 1 and (len(lists) == 1 or isinstance(tables[0][0], dict)):
        return read_rows(tables[0], name, limits)
    if document and all(isinstance(value, dict) for value in document.values()):  # pandas' default
        index = list(next(iter(document.values())))
        if all(list(column) == index for column in document.values()):
            lists = {key: list(column.values()) for key, column in document.items()}
    if len(lists) == len(document) and len(lengths := set(map(len, lists.values()))) == 1:
        limits.check("columns", len(lists), name)
        return Raw(name, list(lists), lengths.pop(), list(map(to_cells, lists.values())))
    return read_rows([document], name, limits)


def _read_arrays(rows: list[list[Any]], name: str, limits: Limits) -> Raw:
    width = len(rows[0])
    if len(set(map(len, rows))) > 1:
        odd = next(row for row, values in enumerate(rows) if len(values) != width)
        raise InvalidData(
            f"{name}, row {odd + 1} has {len(rows[odd])} values, but row 1 has {width}. "
            "Write null for a missing value."
        )
    limits.check("columns", width, name)
    kinds = set(map(type, chain.from_iterable(rows)))
    if kinds <= NUMBERS and (type(None) not in kinds or len(rows) > 1):
        return from_array(np.array(rows, float), name, limits)
    if kinds == {list} and width > 1:  # each row may be a matrix, such as an image
        with suppress(ValueError):
            if (matrices := np.array(rows)).dtype.kind in "iuf" and matrices.size:
                return from_array(matrices, name, limits)
    columns = [to_cells(list(values)) for values in zip(*rows, strict=True)]
    return Raw(name, default_names(width), len(rows), columns, named=False)


def _object_columns(rows: list[dict[str, Any]], name: str, limits: Limits) -> dict[str, list[Any]]:
    """Values by key. The keys of nested objects become `outer.inner`."""
    keys = dict.fromkeys(chain.from_iterable(rows))
    limits.check("columns", len(keys), name)
    limits.check_expansion(len(rows) + sum(map(len, rows)), 8 * len(rows) * len(keys), name)
    columns: dict[str, list[Any]] = {}
    spellings: dict[str, str] = {}
    for key in keys:
        values = [row.get(key) for row in rows]
        if set(map(type, values)) - {type(None)} == {dict}:
            inner = _object_columns([value or {} for value in values], name, limits)
            columns |= {f"{key}.{part}": cells for part, cells in inner.items()}
        elif (twin := spellings.setdefault(fold(key), key)) != key and not any(
            twin in row and key in row for row in rows
        ):  # one column, spelled differently from row to row
            columns[twin] = [
                row.get(key, was) for row, was in zip(rows, columns[twin], strict=True)
            ]
        else:
            columns[key] = values
    return columns


def _is_json(data: bytes) -> bool:
    try:
        _loads(data, "", 1)
    except InvalidData:
        return False
    return True


def _loads(data: bytes, name: str, first_line: int) -> Any:
    try:
        try:
            return orjson.loads(data)
        except orjson.JSONDecodeError:
            if b"NaN" not in data and b"Infinity" not in data:
                raise
            document = json.loads(data)  # Python's json writes these two, so it reads them
            orjson.dumps(document)  # refuses what else only it lets in, such as half a character
            return document
    except json.JSONDecodeError as error:
        near = error.doc[max(0, error.pos - 15) : error.pos + 15].strip()
        raise InvalidData(
            f"{name}, line {first_line + error.lineno - 1}, character {error.colno}: not valid "
            f"JSON near {quote(near)} ({error.msg}). JSON has no comments or trailing commas."
        ) from None
    except (ValueError, TypeError) as error:
        raise InvalidData(f"{name} is not valid JSON ({error}).") from None


def _check_depth(data: bytes, name: str, limits: Limits) -> None:
    marks = data.replace(b"\\\\", b"").replace(b'\\"', b"") if b"\\" in data else data
    marks = marks.translate(None, _NOT_STRUCTURE).replace(b'""', b"")
    if len(marks) <= limits.json_depth:
        return
    depth, quotes = 0, 0
    for start in range(0, len(marks), 1 << 20):
        block = np.frombuffer(marks[start : start + (1 << 20)], np.uint8)
        inside = (quotes + np.cumsum(block == ord('"'))) % 2
        depths = depth + np.cumsum(_STEP[block] * (1 - inside))
        if depths.max() > limits.json_depth:
            raise LimitExceeded(
                f"{name} is nested deeper than the limit of {limits.json_depth} levels. "
                "Flatten it, or raise SEMIFIT_MAX_JSON_DEPTH."
            )
        depth, quotes = depths[-1], inside[-1]
