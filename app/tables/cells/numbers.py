"""Numbers as people write them: 1,234.5 or 1.234,5 or (12) or $5 or 7 kg."""

import re

import numpy as np
import polars as pl

from app.tables.cells.readings import Readings
from app.tables.cells.words import NO_VALUE, as_text, lowered
from app.tables.options import Array

# One mark before three digits may be a decimal mark or a thousands separator.
EITHER_WAY = re.compile(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")

_UNIT = r"^[-+(]?\s*(\p{Sc})|[0-9.)]\s*((?:[\p{L}\p{Sc}%°][\p{L}/]{0,7})|\p{L}{1,2}[23])\)?$"
_INVALID = (
    "is not a number, or not in this column's unit. "
    "Correct it, or fit with another type in `column_types`"
)
_AMBIGUOUS = "could hold a decimal mark or a thousands separator"


def read_numbers(cells: pl.Series, unit: str = "", comma_separated: bool = False) -> Readings:
    """The readings of text cells under each decimal mark. Only `unit` may stand beside them."""
    if plain := _read_plain(cells):
        return plain
    text = lowered(cells).str.replace_all("[−–]", "-")
    blank = text.is_null().to_numpy()
    factor = np.where(text.str.ends_with("%").fill_null(False).to_numpy(), 0.01, 1.0)
    if unit:
        text = text.str.replace(rf"\s*{pl.escape_regex(unit)}\s*", "")
    text = text.str.replace(r"^\((.*)\)$|^(.*)-$", "-${1}${2}")
    point, comma = _read(text, ".", ",") * factor, _read(text, ",", ".") * factor
    if comma_separated:  # there, 1.250 alone is never 1250
        comma[~np.isnan(point) & text.str.contains(r"\.").fill_null(False).to_numpy()] = np.nan
    return Readings({".": point, ",": comma}, blank, _INVALID, _AMBIGUOUS, "decimal")


def common_unit(cells: pl.Series) -> str:
    """The unit or currency that stands beside most of the cells, if any."""
    text = lowered(cells).drop_nulls()
    units = text.str.extract(_UNIT, 1).fill_null(text.str.extract(_UNIT, 2)).drop_nulls()
    commonest = units.mode().sort().head(1).to_list()
    return commonest[0] if commonest and 2 * (units == commonest[0]).sum() > len(text) else ""


def narrowed(numbers: Array) -> Array:
    """Whole numbers in one or two bytes where they fit, so that pixels stay small."""
    if numbers.dtype in (np.uint8, np.int16) or not numbers.size:
        return numbers
    with np.errstate(invalid="ignore"):
        for dtype in (np.uint8, np.int16):
            head = numbers[:16]
            if (head.astype(dtype) == head).all():
                small = numbers.astype(dtype)
                if (small == numbers).all():
                    return small
    return numbers


def _read_plain(cells: pl.Series) -> Readings | None:
    """A shortcut for bare numbers whose first few show the decimal mark, or that have none."""
    if cells.dtype != pl.String:
        return None
    head = [cell for cell in cells.head(50).to_list() if cell and not EITHER_WAY.fullmatch(cell)]
    marks = [mark for mark in ".," if any(mark in cell for cell in head)]
    if marks != ["."] and cells.str.contains(".", literal=True).any():
        return None
    text = cells.str.replace(",", ".", literal=True) if marks == [","] else cells
    values = text.cast(pl.Float64, strict=False).to_numpy()
    blank = ~np.isfinite(values)
    unread = as_text(cells.filter(blank).unique()).drop_nulls() if blank.any() else ()
    if len(unread) > len(NO_VALUE) or any(cell.lower() not in NO_VALUE for cell in unread):
        return None
    return Readings(dict.fromkeys(marks or ".,", values), blank, _INVALID, _AMBIGUOUS, "decimal")


def _read(text: pl.Series, mark: str, other: str) -> Array:
    gap = f"[{other} '’]"
    grouped = rf"[1-9]\d{{0,2}}({gap}\d{{3}})+|[1-9]\d?(,\d\d)+{gap}\d{{3}}"  # also 1,23,456
    valid = text.str.contains(rf"^[-+]?({grouped}|\d*)([{mark}]\d*)?(e[-+]?\d+)?$")
    bare = text.str.replace_all(gap, "").str.replace(mark, ".", literal=True)
    values = bare.cast(pl.Float64, strict=False).to_numpy()
    return np.where(valid.fill_null(False).to_numpy() & np.isfinite(values), values, np.nan)


def unmistakable(text: pl.Series) -> pl.Series:
    """Spell true numbers so that, among text cells, 1.234 is never taken for 1234."""
    return text.str.replace(f"^({EITHER_WAY.pattern})$", "${1}0")
