"""Columns that would mislead a model: counters, keys, and copies of the label."""

from dataclasses import replace

import numpy as np

from app.errors import InvalidData, Notice
from app.tables.cells.faults import listing, quote
from app.tables.cells.words import category_key, factorize
from app.tables.inferring import is_id_name
from app.tables.labels import Labels
from app.tables.options import Array
from app.tables.schema import LeftOut, Schema
from app.tables.table import Table

_MOST_ROWS = 500  # enough to tell a copy of the label from a good feature
_RECENT_SERIALS = (36_526, 51_136)  # the years 2000 to 2039, as a spreadsheet counts days


def screen(table: Table, kept: set[str]) -> Schema:
    """The schema with its blanks counted, less counters and blank columns not named in `kept`."""
    schema, numbers = table.schema, table.numbers
    missing = {name: cells.null_count() for name, cells in table.words.items()}
    if numbers.dtype.kind == "f":
        counts = np.isnan(numbers).sum(axis=0)
        missing |= {schema.numeric[i].name: int(counts[i]) for i in np.flatnonzero(counts)}
    for name, matrix in table.vectors.items():
        missing[name] = int(np.isnan(matrix[:, 0]).sum()) if isinstance(matrix, np.ndarray) else 0
    reasons = {}
    if schema.named and not schema.image_shape:  # an array's rows keep their width
        reasons = {name: "It is blank." for name, n in missing.items() if n == table.n_rows}
        counters = {name: why for name, why in _counters(table).items() if name not in kept}
        if len(reasons) + len(counters) < len(schema.columns):
            reasons |= counters
    columns = tuple(
        replace(column, missing=missing[column.name]) if missing.get(column.name) else column
        for column in schema.columns
        if column.name not in reasons
    )
    left_out = schema.left_out + tuple(LeftOut(*item) for item in reasons.items())
    return require_features(replace(schema, columns=columns, left_out=left_out))


def require_features(schema: Schema) -> Schema:
    if not schema.columns:
        reasons = "".join(f" {quote(c.name)}: {c.reason}" for c in schema.left_out[:10])
        raise InvalidData(
            f"The data has no feature columns to learn from.{reasons} "
            "Check the separator, add a column, or keep one by giving it in `column_types`."
        )
    return schema


def doubts(table: Table, labels: Labels, given: set[str]) -> list[Notice]:
    """Warnings about columns that were kept. Those in `given` had their type set by the user."""
    head = table.numbers[:_MOST_ROWS]
    serials = (np.fmin.reduce(head) >= _RECENT_SERIALS[0]) & (
        np.fmax.reduce(head) < _RECENT_SERIALS[1]
    )
    columns = [table.schema.numeric[position] for position in np.flatnonzero(serials)]
    names = [c.name for c in columns if c.type == "number" and c.name not in given]
    message = (
        f"{listing(names)} was read as numbers, but looks like a spreadsheet's day numbers. "
        "If those are dates, set the type to date in `column_types`."
    )
    maybe_dates = [Notice("possible-dates", message)] if names and len(head) >= 10 else []
    return maybe_dates + _giveaways(table, labels)


def _giveaways(table: Table, labels: Labels) -> list[Notice]:
    """A warning for each column that alone tells the label of every labeled row."""
    step = 1 + len(labels.rows) // _MOST_ROWS
    rows, y = labels.rows[::step], labels.y[::step]
    _, first, groups = np.unique(y, return_index=True, return_inverse=True)
    if len(first) < 2 or len(y) < (len(first) + 6 if labels.classes else 8):
        return []
    categories = table.schema.of_type("category")
    names = [column.name for column in (*table.schema.numeric, *categories)]
    codes = [_codes(table, column.name, rows) for column in categories]
    values = np.column_stack([table.numbers[rows], *codes])
    if labels.classes:
        by_class = values[first]
        telling = (values == by_class[groups]).all(axis=0)
        telling &= (np.diff(np.sort(by_class, axis=0), axis=0) != 0).all(axis=0)
    else:
        with np.errstate(all="ignore"):
            x, y = values - values.mean(axis=0), y - y.mean()
            telling = abs(y @ x) / np.sqrt((x * x).sum(axis=0) * (y @ y)) > 0.99999
    message = (
        "Column {} alone gives the label away. If it is a copy of the label, or is not known "
        "when you predict, put it in `ignore`."
    )
    found = np.flatnonzero(telling)[:5]
    return [Notice("label-leak", message.format(quote(names[position]))) for position in found]


def _codes(table: Table, name: str, rows: Array) -> Array:
    codes, spellings = factorize(table.words[name][rows])
    return np.unique(list(map(category_key, spellings)), return_inverse=True)[1][codes]


def _counters(table: Table) -> dict[str, str]:
    head = np.sort(table.numbers[:8].astype(float), axis=0)
    possible = (head == head.round()).all(axis=0) & (np.diff(head, axis=0) != 0).all(axis=0)
    found = {}
    for position in np.flatnonzero(possible):
        column, values = table.schema.numeric[position], table.numbers[:, position].astype(float)
        if column.type != "number" or len(values) < 3:
            continue
        named_so = is_id_name(column.name)
        if (named_so or len(values) >= 20) and _counts_rows(values):
            found[column.name] = "It is a row counter."
        elif named_so and (values == values.round()).all() and _all_differ(values):
            found[column.name] = "It is a key: every row has a different value."
    return found


def _counts_rows(values: Array) -> bool:
    """Steps of one, perhaps starting again in the second upload; or 0 or 1 to n, shuffled."""
    low, high = values.min(), values.max()
    if low >= 1800 and high <= 2100:  # years
        return False
    if np.count_nonzero(np.diff(values) != 1) <= 1:
        return True
    shuffled = low in (0, 1) and high - low == len(values) - 1
    return bool(shuffled and (values == values.round()).all() and _all_differ(values))


def _all_differ(values: Array) -> bool:
    return len(np.unique(values)) == len(values)
