"""Categories → indicators, and free text → TF-IDF."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from app.tables.cells.tokens import split_ascii, split_words
from app.tables.cells.words import category_key, factorize
from app.tables.options import Array

MOST_LEVELS = 100
MOST_WORDS = 50_000
UNSEEN, BLANK = -1, -2  # neither has an indicator
_MOST_RARE = 10_000
_BLOCK_ROWS = 50_000


@dataclass(frozen=True, eq=False)
class Categories:
    levels: list[str]  # each has an indicator; "" is the blank
    rare: list[str]  # these share one more

    @classmethod
    def fit(cls, cells: pl.Series) -> "Categories":
        codes, spellings = factorize(cells)
        counts: Counter[str] = Counter()
        for spelling, count in zip(spellings, np.bincount(codes).tolist(), strict=True):
            counts[category_key(spelling)] += count
        keys = sorted(counts, key=lambda key: (-counts[key], key))
        common = len(keys) if len(keys) <= 20 else sum(counts[k] > 1 for k in keys[:MOST_LEVELS])
        return cls(sorted(keys[:common]), keys[common : common + _MOST_RARE])

    @property
    def width(self) -> int:
        return len(self.levels) + bool(self.rare)

    def level(self, spelling: str | None) -> int:
        """The indicator to set. A spelling that is already a key needs no folding."""
        level = self._index.get(spelling or "")
        return self._index.get(category_key(spelling), UNSEEN) if level is None else level

    def encode(self, cells: pl.Series) -> Array:
        codes, spellings = factorize(cells)
        return np.array(list(map(self.level, spellings)), np.int32)[codes]

    @cached_property
    def _index(self) -> dict[str, int]:
        rare = {"": BLANK} | dict.fromkeys(self.rare, len(self.levels))
        return rare | {key: level for level, key in enumerate(self.levels)}


@dataclass(frozen=True, eq=False)
class Text:
    """(1 + log count) × (1 + log((1 + rows) / (1 + rows with the word))), in rows of length 1."""

    words: list[str]
    idf: Array

    @classmethod
    def fit(cls, cells: pl.Series) -> "Text":
        blocks = [split_words(block).unique()["word"].value_counts() for block in _blocks(cells)]
        counts = pl.concat(blocks).group_by("word").sum()
        # A word of one row links it to no other, but with few rows every word may be needed.
        if len(cells) >= 200 and (counts["count"] > 1).any():
            counts = counts.filter(pl.col("count") > 1)
        counts = counts.sort("count", "word", descending=[True, False]).head(MOST_WORDS)
        idf = np.log((1 + len(cells)) / (1 + counts["count"].to_numpy())) + 1
        return cls(counts["word"].to_list(), idf.astype(np.float32))

    def encode(self, cells: Any) -> Any:
        if isinstance(cells, list) and all(cell and cell.isascii() for cell in cells):
            found = [split_ascii(cell) for cell in cells]
            rows = np.repeat(np.arange(len(cells)), list(map(len, found)))
            return self._weigh(rows, self._columns(chain.from_iterable(found)), len(cells))
        blocks = []
        for block in _blocks(pl.Series(cells, dtype=pl.String)):
            places, words = split_words(block)
            codes, distinct = factorize(words)
            blocks.append(
                self._weigh(places.to_numpy(), self._columns(distinct)[codes], len(block))
            )
        return sparse.vstack(blocks, "csr")

    def _columns(self, words: Iterable[str]) -> Array:
        return np.array([self._index.get(word, UNSEEN) for word in words], np.int64)

    def _weigh(self, rows: Array, columns: Array, n_rows: int) -> Any:
        width = max(len(self.words), 1)
        keys = (rows.astype(np.int64) * width + columns)[columns != UNSEEN]
        keys, counts = np.unique(keys, return_counts=True)
        rows, columns = np.divmod(keys, width)
        weights = (1 + np.log(counts)) * self.idf[columns]
        weights /= np.sqrt(np.bincount(rows, weights * weights))[rows]
        indptr = np.searchsorted(rows, np.arange(n_rows + 1)).astype(np.int32)
        parts = (weights.astype(np.float32), columns.astype(np.int32), indptr)
        return sparse.csr_array(parts, shape=(n_rows, width))

    @cached_property
    def _index(self) -> dict[str, int]:
        return {word: column for column, word in enumerate(self.words)}


def _blocks(cells: pl.Series) -> list[pl.Series]:
    return [cells.slice(start, _BLOCK_ROWS) for start in range(0, len(cells) or 1, _BLOCK_ROWS)]
