"""Free text → words, in any script."""

import numpy as np
import polars as pl

from app.tables.options import Array

# Scripts written without spaces: there, each character and each pair of them is a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = rf"[{_UNSPACED}]|[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]{{1,40}}|[\p{{So}}\p{{Sc}}]"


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


def count_words(text: pl.Series) -> Array:
    """Runs of letters set apart by spaces, with two unspaced characters counting as one."""
    spaced = text.str.count_matches(r"\S*\p{L}\S*").to_numpy()
    return np.maximum(spaced, text.str.count_matches(f"[{_UNSPACED}]").to_numpy() / 2)
