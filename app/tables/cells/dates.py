"""Dates and times → seconds since 1970. A time with a zone is moved to UTC."""

import numpy as np
import polars as pl

from app.tables.cells.readings import Readings
from app.tables.cells.words import lowered
from app.tables.options import Array

DAY = 86_400
# Spreadsheets count days from 1899-12-30. These are the years 1954 to 2119.
_SERIALS, _SERIAL_OF_1970 = (20_000, 80_000), 25_569

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = f"({'|'.join(_MONTHS)})[a-z]*\\.?"
_TIME = (
    r"(?:^|t|,? )(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-6]\d(?:\.\d+)?))?"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|gmt)?(?:(?P<sign>[-+])(?P<hours>\d\d):?(?P<minutes>\d\d)?)?$"
)
# Spellings whose order is not in doubt, and how each becomes year-month-day.
_CLEAR = {
    r"^(\d{4})[-/.](\d\d?)[-/.](\d\d?)$": "${1}-${2}-${3}",
    r"^(\d{4})-(0[1-9]|1[0-2])$": "${1}-${2}-1",
    r"^(\d{4})(\d\d)(\d\d)$": "${1}-${2}-${3}",
    rf"^(?:[a-z]+, )?(\d\d?)(?:st|nd|rd|th|\.)?[- ]{_MONTH},?[- ](\d\d|\d{{4}})$": "${3}-${2}-${1}",
    rf"^(?:[a-z]+, )?{_MONTH} (\d\d?)(?:st|nd|rd|th)?,? (\d{{4}})$": "${3}-${1}-${2}",
    r"^(\d\d?)\.(\d\d?)\.(\d{4})$": "${3}-${2}-${1}",
    r"^$": "1970-1-1",  # a time of day alone
}
_IN_DOUBT = r"^(\d\d?)[-/](\d\d?)[-/](\d\d|\d{4})$|^(\d\d)\.(\d\d)\.(\d\d)$"
_ORDERS = {
    "dmy": "${3}${6}-${2}${5}-${1}${4}",
    "mdy": "${3}${6}-${1}${4}-${2}${5}",
    "ymd": "${1}${4}-${2}${5}-${3}${6}",
}
_INVALID = "is not a date. Write it like 2025-01-31, or fit with another type in `column_types`"
_AMBIGUOUS = "could have the day or the month first"


def read_dates(cells: pl.Series, year_first: bool = False) -> Readings:
    """The readings under each order. 25/03/04 has its year first only if that was asked for."""
    if isinstance(cells.dtype, pl.Date | pl.Datetime):
        seconds = cells.dt.epoch("us").to_numpy() / 1e6
        both = {"dmy": seconds, "mdy": seconds}
        return Readings(both, np.isnan(seconds), _INVALID, _AMBIGUOUS, "date_order")
    text = lowered(cells)
    days = text.str.replace(_TIME, "")
    distinct = days.drop_nulls().unique()
    time = _time_of_day(text)
    serials = text.cast(pl.Float64, strict=False).to_numpy()
    is_serial = (serials >= _SERIALS[0]) & (serials < _SERIALS[1])
    from_serials = np.round((np.where(is_serial, serials, 0) - _SERIAL_OF_1970) * DAY)
    values = {}
    for order in ("ymd",) if year_first else ("dmy", "mdy"):
        midnights = _midnights(distinct, order)
        found = days.replace_strict(distinct, midnights, default=None, return_dtype=pl.Float64)
        values[order] = np.where(is_serial, from_serials, found.to_numpy() + time)
    return Readings(values, text.is_null().to_numpy(), _INVALID, _AMBIGUOUS, "date_order")


def date_text(seconds: float) -> str:
    moment = np.datetime64(round(seconds * 1e6), "us")
    return str(
        np.datetime_as_string(moment, "us" if seconds % 1 else "s" if seconds % DAY else "D")
    )


def _midnights(days: pl.Series, order: str) -> pl.Series:
    day = pl.first()
    for pattern, ordered in (_CLEAR | {_IN_DOUBT: _ORDERS[order]}).items():
        day = day.str.replace(pattern, "=" + ordered)  # "=" keeps later patterns off it
    day = (
        day.str.replace_many([f"-{name}-" for name in _MONTHS], [f"-{n}-" for n in range(1, 13)])
        .str.replace(r"^=([0-6]\d)-", "=20${1}-")
        .str.replace(r"^=(\d\d)-", "=19${1}-")
        .str.extract(r"^=([12]\d{3}-\d\d?-\d\d?|9999-12-31)$")
        .str.to_date("%Y-%m-%d", strict=False)
    )
    return days.to_frame().select(day.cast(pl.Float64) * DAY).to_series()


def _time_of_day(text: pl.Series) -> Array:
    def number(part: str) -> pl.Expr:
        return pl.col(part).cast(pl.Float64, strict=False).fill_null(0)

    hour, half = number("hour"), pl.col("half")
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm"))
    zone = 3600 * number("hours") + 60 * number("minutes")
    east = pl.when(pl.col("sign") == "-").then(-zone).otherwise(zone)
    seconds = 3600 * hour + 60 * number("minute") + number("second") - east
    parts = text.str.extract_groups(_TIME).struct.unnest()
    return parts.select(pl.when(hour < 24).then(seconds)).to_series().to_numpy()
