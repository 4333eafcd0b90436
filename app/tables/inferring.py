"""What type a column is, judged from all its cells in every upload."""

import re
from collections.abc import Sequence

import polars as pl

from app.errors import Notice
from app.tables.cells.dates import read_dates
from app.tables.cells.faults import quote
from app.tables.cells.numbers import common_unit, read_numbers
from app.tables.cells.tokens import count_words
from app.tables.cells.vectors import LIST_PATTERN, holds_numbers, usual_size
from app.tables.cells.words import BOOLEANS, MISSING, as_text, lowered
from app.tables.options import Array, ColumnType
from app.tables.schema import Column, LeftOut

_SAMPLE = 300
_ID_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|key|uuid|guid|index|idx)|(row|case|serial)[\W_]?(no|num|number)?|no\.?|#"
    r"|unnamed: \d+|__index_level_\d+__)|.*[a-z](Id|ID)"
)


def infer_column(
    name: str, parts: Sequence[pl.Series], given: ColumnType | None, warnings: list[Notice]
) -> Column | LeftOut:
    """`parts` is the column in each upload. A wrong cell is found later, when it is converted."""
    parts = [cells for cells in parts if cells.null_count() < len(cells)]
    if not parts:
        return LeftOut(name, "It is blank.")
    if given == "vector" or (given is None and any(map(holds_numbers, parts))):
        return _vector(name, parts)
    if given in (None, "number") and all(cells.dtype.is_numeric() for cells in parts):
        return Column(name, "number")
    samples = [
        as_text(cells.drop_nulls().gather_every(1 + cells.count() // _SAMPLE)) for cells in parts
    ]
    sample = pl.concat(samples)
    if given:
        return Column(name, given, unit=common_unit(sample) if given == "number" else "")
    bare = lowered(sample).drop_nulls().str.replace(",", ".").cast(pl.Float64, strict=False)
    if len(bare) and not bare.has_nulls():
        return Column(name, "number")
    if (
        len(bare)
        and not bare.count()
        and (dates := read_dates(sample)).readable[~dates.blank].all()
    ):
        return Column(name, "date")
    return _from_text(name, pl.concat([as_text(cells) for cells in parts]).drop_nulls(), warnings)


def is_id_name(name: str) -> bool:
    return len(name) < 100 and bool(_ID_NAME.fullmatch(name))


def _from_text(name: str, text: pl.Series, warnings: list[Notice]) -> Column | LeftOut:
    spellings = text.rename("value").value_counts()
    spellings = spellings.with_columns(value=lowered(spellings["value"])).drop_nulls()
    spellings = spellings.group_by("value").sum().sort("value")
    values, counts = spellings["value"], spellings["count"].to_numpy()
    if values.is_empty():
        blank = text.str.to_lowercase().is_in(MISSING).all()
        return LeftOut(name, "It is blank.") if blank else Column(name, "category")
    if values.is_in(list(BOOLEANS)).all():
        return Column(name, "boolean")
    sample = values.gather_every(1 + len(values) // _SAMPLE)
    if sample.str.contains(LIST_PATTERN).sum() * 2 > len(sample):
        return _vector(name, [text])
    # The sample only spares the work of trying a type that plainly does not fit.
    unit = common_unit(sample)
    if read_numbers(sample, unit).readable.any():
        readable = read_numbers(values, unit).readable
        if _meant_as_such(readable, counts):
            return Column(name, "number", unit=unit)
        if 2 * counts[readable].sum() > counts.sum():
            message = (
                f"Column {quote(name)} mixes numbers with values such as "
                f"{quote(values.filter(~readable)[0])}, so it was not read as numbers."
            )
            warnings.append(Notice("mixed-column", message))
    if read_dates(sample).readable.any() and _meant_as_such(read_dates(values).readable, counts):
        return Column(name, "date")
    words = count_words(sample).mean()
    varied = len(values) / counts.sum()
    if (words >= 4 and (len(values) > 7 or varied > 0.5)) or (
        words >= 1.5 and len(values) > 10 and varied > 0.3
    ):
        return Column(name, "text")
    if varied > 0.98 and len(values) >= (3 if is_id_name(name) else 12):
        return LeftOut(name, "It is a key: every row has a different value.")
    return Column(name, "category")


def _meant_as_such(readable: Array, counts: Array) -> bool:
    """Whether the unreadable spellings are slips, to be corrected, rather than values."""
    others, n_readable = counts[~readable], readable.sum()
    share = 1 - others.sum() / counts.sum()
    if not len(others):
        return True
    if n_readable <= 10 and others.min() >= max(2, 0.01 * counts.sum()):
        return False  # levels such as 1, 2 and 3+
    if len(others) >= 5:
        return bool(share > 0.9)  # or else codes, some of which happen to be numbers
    return bool(share > 0.5 or (n_readable > 10 and share > 0.1))


def _vector(name: str, parts: Sequence[pl.Series]) -> Column | LeftOut:
    size = next(filter(None, map(usual_size, parts)), 0)
    return Column(name, "vector", size) if size else LeftOut(name, "It is blank.")
