"""Telling whether two rows have the same values, whatever formats they came in."""

from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from app.tables.cells.words import category_key, factorize
from app.tables.options import Array
from app.tables.table import Table


def fingerprints(table: Table) -> Array:
    """A 64-bit hash of each row. Python salts its own hashes, so compare within one process."""
    hashes = [_of_numbers(table.numbers)]
    hashes += [_of_numbers(table.vectors[name]) for name in sorted(table.vectors)]
    for name in sorted(table.words):
        codes, spellings = factorize(pl.Series(table.words[name], dtype=pl.String))
        keys = np.array([hash(category_key(spelling)) for spelling in spellings], np.int64)
        hashes.append(keys.view(np.uint64)[codes])
    return np.asarray(np.column_stack(hashes) @ _weights(len(hashes)))


def _of_numbers(matrix: Any) -> Array:
    """A weighted sum of the values' bits, in which a zero counts for nothing, stored or not."""
    weights = _weights(matrix.shape[1])
    if sparse.issparse(matrix):
        terms = _bits(matrix.data) * weights[matrix.indices]
        sums = np.concatenate([np.zeros(1, np.uint64), terms.cumsum()])
        return np.asarray(np.diff(sums[matrix.indptr]))
    step = 1 + (1 << 20) // max(matrix.shape[1], 1)
    blocks = range(0, max(len(matrix), 1), step)
    return np.concatenate([_bits(matrix[start : start + step]) @ weights for start in blocks])


def _bits(values: Array) -> Array:
    with np.errstate(over="ignore"):
        single = values.astype(np.float32) + np.float32(0)  # -0 becomes 0
    return np.where(np.isnan(single), 1, single.view(np.uint32)).astype(np.uint64)


def _weights(count: int) -> Array:
    return np.random.default_rng(0).integers(1 << 63, size=count, dtype=np.uint64) * 2 + 1
