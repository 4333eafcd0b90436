"""A few plain JSON rows → a table, in microseconds.

Anything unusual is left to the general path, which gives the same table or names the fault.
"""

import re
from collections import defaultdict
from datetime import UTC, datetime
from operator import itemgetter
from typing import Any

import numpy as np

from app.tables.cells.words import text_of
from app.tables.formats.records import NUMBERS
from app.tables.schema import Schema
from app.tables.table import Table

MOST_ROWS = 200

_ISO_DATE = re.compile(r"[12]\d{3}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?(Z|[-+]\d\d:\d\d)?)?")
_WORDS = frozenset({str, int, bool, type(None)})


class _Unusual(Exception):
    pass


class QuickReader:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._names = [column.name for column in schema.columns]
        # With one more key, even a single column comes out as a tuple.
        self._get = itemgetter(*self._names, self._names[0])
        places: dict[str, list[int]] = defaultdict(list)
        for position, column in enumerate(schema.columns):
            places[column.type].append(position)
        self._numeric = sorted(places["number"] + places["boolean"] + places["date"])
        self._special = [(i, c.type) for i, c in enumerate(schema.numeric) if c.type != "number"]
        self._words = [(self._names[i], i) for i in sorted(places["category"] + places["text"])]
        self._vectors = [(schema.columns[i], i) for i in places["vector"]]
        self._only_numbers = len(places["number"]) == len(schema.columns)

    def read(self, rows: list[Any]) -> Table | None:
        if not 0 < len(rows) <= MOST_ROWS:
            return None
        try:
            return self._read(rows)
        except (_Unusual, KeyError, ValueError, OverflowError):
            return None

    def _read(self, rows: list[Any]) -> Table:
        kinds, ids = set(map(type, rows)), None
        if kinds == {dict}:
            ids = self._ids(rows)
            rows = [self._get(row)[:-1] for row in rows]
        elif kinds != {list}:
            raise _Unusual
        elif (lengths := set(map(len, rows))) != {len(self._names)}:
            if len(self._names) > 1 or not self._vectors or lengths != {self._schema.width}:
                raise _Unusual
            rows = [[row] for row in rows]  # the one vector, written out
        numbers = rows if self._only_numbers else [self._numbers(row) for row in rows]
        words = {name: [_word(row[at]) for row in rows] for name, at in self._words}
        vectors = {c.name: _vectors([row[at] for row in rows], c.size) for c, at in self._vectors}
        return Table(self._schema, _matrix(numbers), words, vectors, ids)

    def _numbers(self, row: Any) -> list[Any]:
        values = [row[position] for position in self._numeric]
        for position, kind in self._special:
            if (value := values[position]) is not None:
                values[position] = _seconds(value) if kind == "date" else _boolean(value)
        return values

    def _ids(self, rows: list[dict[str, Any]]) -> list[str | None] | None:
        name = self._schema.id_column
        if name is None:
            return None
        if any(name in row for row in rows):
            return [_word(row[name]) for row in rows]
        if any(len(row) > len(self._names) for row in rows):
            raise _Unusual  # the id may be there in another spelling
        return None


def _matrix(rows: list[Any], largest: float = np.inf) -> Any:
    for row in rows:
        if not NUMBERS.issuperset(map(type, row)):
            raise _Unusual
    matrix = np.array(rows, float)
    if np.count_nonzero(abs(matrix) >= largest):
        raise _Unusual
    return matrix


def _vectors(cells: list[Any], size: int) -> Any:
    if any(type(cell) is not list or len(cell) != size for cell in cells):
        raise _Unusual
    return _matrix(cells, 1e38).astype(np.float32)


def _word(value: Any) -> str | None:
    if type(value) is str:
        return value.strip() or None
    if type(value) not in _WORDS:
        raise _Unusual
    return None if value is None else text_of(value)


def _boolean(value: Any) -> int:
    if type(value) is not bool:
        raise _Unusual
    return int(value)


def _seconds(value: Any) -> float:
    if type(value) is not str or not _ISO_DATE.fullmatch(value):
        raise _Unusual
    moment = datetime.fromisoformat(value)
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
