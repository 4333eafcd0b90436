"""Numbers, booleans, dates and vectors → finite float32."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from app.tables.cells.dates import DAY
from app.tables.options import Array

_LARGEST = 1e15  # float32 can still add up the squares of such numbers
_SAMPLE_VALUES = 1 << 20
_BLOCK_VALUES = 1 << 18
_WEEK, _YEAR = 7 * DAY, 365.2425 * DAY


@dataclass(frozen=True, eq=False)
class Numbers:
    """Keeps each column's units, unless float32 could not hold it well."""

    fill: Array  # (k,) for a missing value, in the input's units
    shift: Array
    scale: Array

    @classmethod
    def fit(cls, values: Any, shared_units: bool) -> "Numbers":
        """With `shared_units`, as pixels and embeddings have, no column is moved on its own."""
        width = values.shape[1]
        sample = values[:: 1 + values.size // _SAMPLE_VALUES]
        shift, scale = np.zeros(width), np.ones(width)
        with np.errstate(all="ignore"):
            fill = sample.mean(axis=0, dtype=float)
            if values.itemsize <= 2:
                return cls(fill, shift, scale)
            low, high = np.fmin.reduce(values).astype(float), np.fmax.reduce(values).astype(float)
            for column in np.flatnonzero(~np.isfinite(fill)):
                known = values[:, column][~np.isnan(values[:, column])]
                fill[column] = np.sum(known / len(known), dtype=float)
            size = np.nan_to_num(np.maximum(abs(low), abs(high)))
            if shared_units:
                size[:] = size.max(initial=0)
            else:
                shift = np.where(size > 100 * (high - low), fill, 0.0)
            extreme = (size > 1e12) | ((size < 1e-12) & (size > 1e-300))
            return cls(fill, shift, np.where(extreme, 1 / size, 1.0))

    def encode(self, values: Any) -> Array:
        if not isinstance(values, np.ndarray):
            values = values.toarray()
        if not self._moves and values.itemsize <= 2:
            return np.ascontiguousarray(values)
        if (
            not self._moves
            and values.min(initial=0) >= -_LARGEST
            and values.max(initial=0) <= _LARGEST
        ):
            return np.ascontiguousarray(values, np.float32)
        encoded = np.empty(values.shape, np.float32)
        step = 1 + _BLOCK_VALUES // values.shape[1]
        for start in range(0, len(values), step):
            block = values[start : start + step].clip(*self._bounds)
            block = np.where(block == block, block, self.fill)
            encoded[start : start + step] = (block - self.shift) * self.scale
        return encoded

    @cached_property
    def _moves(self) -> bool:
        return bool(self.shift.any() or (self.scale != 1).any())

    @cached_property
    def _bounds(self) -> tuple[Array, Array]:
        with np.errstate(over="ignore"):
            reach = _LARGEST / self.scale
            return self.shift - reach, self.shift + reach


class SparseRows:
    """A sparse vector stays as it is. A missing value in it is zero."""

    def encode(self, values: Any) -> Any:
        rows = sparse.csr_array(values)
        data = np.nan_to_num(rows.data).clip(-_LARGEST, _LARGEST)
        return sparse.csr_array((data, rows.indices, rows.indptr), rows.shape)


@dataclass(frozen=True, eq=False)
class Derived:
    """Further features of the numeric columns: which are blank, and where dates fall in cycles."""

    flagged: Array  # the columns that are blank often enough for that to mean something
    dates: Array  # a date column for each cycle
    periods: Array  # and its length: a day, a week or a year

    @classmethod
    def fit(cls, values: Array, date_columns: list[int], flag_blanks: bool) -> "Derived":
        flagged = np.zeros(0, int)
        if flag_blanks and values.dtype.kind == "f":
            share = np.isnan(values).mean(axis=0)
            flagged = np.flatnonzero((share >= 0.05) & (share < 1))
        dates, periods = [], []
        for column in date_columns:
            seconds = values[:, column][~np.isnan(values[:, column])].astype(float)
            for period in (DAY, _WEEK, _YEAR) if len(seconds) else ():
                repeats = np.ptp(seconds) >= 0.9 * period
                if repeats and np.ptp(seconds % period) > 0:
                    dates.append(column)
                    periods.append(period)
        return cls(flagged, np.array(dates, int), np.array(periods, float))

    @property
    def width(self) -> int:
        return len(self.flagged) + 2 * len(self.dates)

    def encode(self, values: Array) -> Array:
        blank = np.isnan(values[:, self.flagged])
        if not len(self.dates):
            return blank
        angles = values[:, self.dates] % self.periods * (2 * np.pi / self.periods)
        # With this radius, opposite points of a cycle are as far apart as two categories.
        circle = np.concatenate([np.sin(angles), np.cos(angles)], axis=1) * 0.5**0.5
        return np.concatenate([blank, np.where(circle == circle, circle, 0)], axis=1)
