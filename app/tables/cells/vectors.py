"""Lists of numbers, such as embeddings."""

import numpy as np
import polars as pl

from app.tables.cells.faults import refuse
from app.tables.cells.words import lowered
from app.tables.options import Array

# How a list looks in a text cell, whether JSON, Python, numpy or Postgres wrote it.
LIST_PATTERN = r"^[\[{][-+0-9.e,\sna]*\d[-+0-9.e,\sna]*[\]}]$"
_INVALID = "is not a list of numbers. Correct it, or leave the column out with `ignore`"


def usual_size(cells: pl.Series) -> int:
    lengths = _lengths(_as_lists(cells))
    sizes, counts = np.unique(lengths[lengths > 0], return_counts=True)
    return int(sizes[counts.argmax()]) if len(sizes) else 0


def read_vectors(cells: pl.Series, size: int) -> Array:
    """(n, size) float32, with a row of NaN for a blank or empty list."""
    lists = _as_lists(cells)
    if lists.dtype == pl.List(pl.String):
        numbers = lists.cast(pl.List(pl.Float32), strict=False)
        refuse(_lengths(numbers.list.drop_nulls()) != _lengths(lists), _INVALID)
        lists = numbers
    lengths = _lengths(lists)
    refuse((lengths != size) & (lengths > 0), f"does not hold {size} numbers like the others")
    vectors = np.empty((len(lists), size), np.float32)
    vectors[lengths == 0] = np.nan
    step = 1 + (1 << 22) // size  # in blocks, so that gigabytes are not copied twice
    for start in range(0, len(lists), step):
        filled = lengths[start : start + step] > 0
        values = lists.slice(start, step).filter(filled).explode().cast(pl.Float32)
        vectors[start : start + step][filled] = values.to_numpy().reshape(-1, size)
    return vectors


def holds_numbers(cells: pl.Series) -> bool:
    return isinstance(cells.dtype, pl.List | pl.Array) and cells.dtype.inner.is_numeric()


def _as_lists(cells: pl.Series) -> pl.Series:
    return cells if holds_numbers(cells) else lowered(cells).str.extract_all(r"[^\s,\[\]{}]+")


def _lengths(lists: pl.Series) -> Array:
    lengths = lists.arr.len() if isinstance(lists.dtype, pl.Array) else lists.list.len()
    return lengths.fill_null(0).to_numpy()
