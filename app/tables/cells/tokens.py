"""Free text → words, in any script."""

import re

import numpy as np
import polars as pl

from app.tables.options import Array

# Scripts written without spaces: there, each character and each pair of them is a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = rf"[{_UNSPACED}]|[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]{{1,40}}|[\p{{So}}\p{{Sc}}]"
_ASCII_WORD = re.compile(r"[a-z0-9]{1,40}|\$")


def split_words(text: pl.Series) -> pl.DataFrame:
    """A `row` and a `word` for each word of each cell. Emoji and currency signs are words."""
    cells = text.str.normalize("NFKC").str.to_lowercase().str.extract_all(_WORD)
    words = cells.to_frame("word").with_row_index("row").explode("word").drop_nulls()
    single = words["word"].str.contains(f"^[{_UNSPACED}]")
    if not single.any():
        return words
    row, word = pl.col("row"), pl.col("word")
    pairs = words.with_columns(word + word.shift(-1))
    return pl.concat([words, pairs.filter(single & single.shift(-1), row == row.shift(-1))])


def split_ascii(text: str) -> list[str]:
    """The same words for one ASCII cell, without the millisecond that a polars query costs."""
    return _ASCII_WORD.findall(text.lower())


def count_words(text: pl.Series) -> Array:
    """Runs of letters set apart by spaces, with two unspaced characters counting as one."""
    spaced = text.str.count_matches(r"\S*\p{L}\S*").to_numpy()
    unspaced = text.str.count_matches(f"[{_UNSPACED}]").to_numpy()
    return np.asarray(np.maximum(spaced, unspaced / 2))
