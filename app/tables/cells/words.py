"""Cells as text: spellings, missing values and booleans."""

import unicodedata
from typing import Any

import numpy as np
import orjson
import polars as pl

from app.tables.cells.faults import refuse
from app.tables.options import Array

# These mean "no value" in a feature of any type.
MISSING = ("", "na", "n/a", "nan", "null", "?", "#n/a", "<na>", "\\n")
# These could be categories, but not numbers, dates or booleans.
_PLACEHOLDERS = ("none", "nil", "nat", "n.a.", "missing", "-", "--", "–", "—", ".")
_SHEET_ERRORS = ("#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!")
NO_VALUE = (*MISSING, *_PLACEHOLDERS, *_SHEET_ERRORS)

BOOLEANS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
# Too short to show that a column is boolean, but clear once it is known to be.
_SHORT_BOOLEANS = {"t": 1.0, "f": 0.0, "y": 1.0, "n": 0.0, "1": 1.0, "0": 0.0}


def fold(text: str) -> str:
    """What spellings share when they differ only in case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def category_key(text: str | None) -> str:
    """One key for every spelling of a category, and "" for a missing one."""
    key = fold(text or "")
    if key.endswith(".0") and key[:-2].lstrip("-").isdigit():
        return key[:-2]
    return "" if key in MISSING else key.removesuffix(".") or key


def text_of(value: Any) -> str:
    """A JSON value as a file would spell it: 2.0 is 2, and true is in lower case."""
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return str(value) if type(value) in (int, float) else orjson.dumps(value).decode()


def as_text(cells: pl.Series) -> pl.Series:
    """Cells of any type as trimmed text, with null for a blank."""
    if cells.dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if isinstance(cells.dtype, pl.List | pl.Array):
        cells = "[" + cells.cast(pl.List(pl.String)).list.join(", ") + "]"
    return cells.cast(pl.String).str.strip_chars().replace("", None)


def lowered(cells: pl.Series) -> pl.Series:
    """Lower-case plain text, with null for any spelling of "no value"."""
    text = as_text(cells).str.normalize("NFKC").str.to_lowercase()
    return text.set(text.is_in(NO_VALUE).fill_null(False), None)


def factorize(text: pl.Series) -> tuple[Array, list[str]]:
    """Each cell's position among the distinct spellings, and those; a blank is spelled ""."""
    text = text.fill_null("")
    distinct = text.unique(maintain_order=True)
    return text.cast(pl.Enum(distinct)).to_physical().to_numpy(), distinct.to_list()


def read_booleans(cells: pl.Series) -> Array:
    if cells.dtype == pl.Boolean:
        return cells.cast(pl.Float64).to_numpy()
    text = lowered(cells)
    spellings = BOOLEANS | _SHORT_BOOLEANS
    values = text.replace_strict(spellings, default=None, return_dtype=pl.Float64).to_numpy()
    refuse(
        np.isnan(values) & text.is_not_null().to_numpy(),
        "is not true or false. Correct it, or fit with this column as a category in `column_types`",
    )
    return values
