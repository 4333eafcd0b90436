"""Reading the label column: what means "no label", which task it sets, and its classes."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import cast

import numpy as np
import orjson
import polars as pl

from app.errors import AmbiguousData, InvalidData, Notice
from app.tables.cells.faults import listing, quote, refuse
from app.tables.cells.numbers import common_unit
from app.tables.cells.words import as_text, factorize, fold, text_of
from app.tables.converting import Converter
from app.tables.labels import ClassIndex, Label, Labels, make_labels
from app.tables.options import Array, Decimal, ReadOptions, Task
from app.tables.schema import Schema

_MAYBE_MISSING = ("na", "n/a", "#n/a", "nan", "null", "?")
_LARGEST = 1e30


class LabelColumn:
    """One upload's labels. `text` is null where a row has none."""

    def __init__(self, converter: Converter, name: str | None) -> None:
        self.converter, self.raw, self.name = converter, converter.raw, name or "labels"
        if self.raw.labels is not None:
            self.cells = self.raw.labels
        elif name in converter.positions:
            self.cells = converter.cells(name)
        else:
            what = f"the label column {quote(name)}" if name else "labels"
            raise InvalidData(
                f"{self.raw.source} lacks {what}. Add that column, or send `labels` with one "
                "label for each row."
            )
        with self.raw.blame(self.name, self.cells):
            self._refuse_odd_cells()
        self.text = as_text(self.cells)
        self.missing: list[str] = []  # the spellings taken to mean "no label"
        self.warnings: list[Notice] = []

    def read_first(self, options: ReadOptions, decimal: Decimal | None) -> Labels:
        """The labels of a first fit, which settle the task and what means "no label"."""
        if options.missing_labels is None:
            self._drop_evident(options.task)
            self._ask_about_minus_one(options.task)
        else:
            self._drop(list(map(text_of, options.missing_labels)))
        task, index = options.task or self._task(), ClassIndex([])
        y = self._values(decimal) if task == "regression" else self._find_classes(index)
        return make_labels(task, index.classes, y, np.ones(len(y), bool), self.converter.limits)

    def read_later(self, schema: Schema, index: ClassIndex) -> Array:
        """Each row's value or number in `index`, which gains any new classes; NaN for no label."""
        self._drop(schema.missing_labels or ())
        if schema.missing_labels is None:
            self._drop_evident(schema.task)
            if schema.task == "classification" and index.find("-1") is None:
                self._ask_about_minus_one(schema.task, may_pair=False)
        if schema.task == "regression":
            return self._values(schema.decimal)
        return self._find_classes(index)

    def _drop(self, spellings: Sequence[str]) -> None:
        """Take these spellings to mean "no label"."""
        if spellings:
            self.missing += spellings
            self.text = self.text.set(self._spelled(spellings), None)

    def _drop_evident(self, task: Task | None) -> None:
        """Drop NA and the like where they cannot be a class, and ask where they could."""
        doubtful = self._spelled(_MAYBE_MISSING)
        if not doubtful.any():
            return
        spellings = self.text.filter(doubtful).unique(maintain_order=True).to_list()
        fills_most = 2 * doubtful.sum() > len(self.text) and not self.text.has_nulls()
        self._drop(spellings)
        if not fills_most and (task or self._evident_task()) != "regression":
            raise self._question(doubtful, spellings)
        message = f"{listing(spellings)} in {quote(self.name)} was taken to mean unlabeled."
        self.warnings.append(Notice("missing-labels", message))

    def _ask_about_minus_one(self, task: Task | None, may_pair: bool = True) -> None:
        """scikit-learn marks unlabeled rows with -1, while others use it as a class."""
        marked = self._spelled(["-1"])
        if not marked.any():
            return
        if may_pair and self._spelled(["-1", "1", "+1"]).sum() == self.text.count():
            return
        is_regression = (task or self._evident_task()) == "regression"
        if not is_regression or 2 * marked.sum() > self.text.count():
            raise self._question(marked, [-1])

    def _evident_task(self) -> Task | None:
        """None where the labels could be either class codes or amounts."""
        text = self.text.drop_nulls()
        if text.is_empty() or text.str.contains(r"^0\d+$").any():
            return "classification"
        readings = self.converter.readings(text, self._unit())
        if not readings.readable.all():  # text, unless it is a slip among many amounts
            amounts = text.filter(readings.readable)
            slip = len(amounts) > 0.8 * len(text) and amounts.n_unique() > max(10, len(text) / 2)
            return "regression" if slip else "classification"
        distinct = np.unique(readings.values[readings.evident or "."])
        if (distinct == distinct.round()).all() and not self._unit():
            gapless = distinct[0] in (0, 1) and distinct[-1] - distinct[0] == len(distinct) - 1
            if gapless or len(distinct) <= 10:
                return "classification"
        if 2 * len(distinct) > len(text):
            return "regression"
        return "classification" if self._unit() else None

    def _task(self) -> Task:
        task = self._evident_task()
        if task is None:
            raise AmbiguousData(
                f"{self.raw.source}, column {quote(self.name)}: its {self.text.count():,} labels "
                f"are numbers that take {self.text.drop_nulls().n_unique():,} values, so they "
                "could be class codes or amounts. Set `task` to classification or regression.",
                "task",
                ("classification", "regression"),
            )
        return task

    def _values(self, decimal: Decimal | None) -> Array:
        """The labels as numbers, with NaN for none."""
        with self.raw.blame(self.name, self.cells):
            if self.cells.dtype.is_numeric():
                values = self.cells.cast(pl.Float64).set(self.text.is_null(), None).to_numpy()
            else:
                readings = self.converter.readings(self.text, self._unit())
                unread = ~readings.readable & ~readings.blank
                refuse(unread, "is not a number, as regression needs. Correct it, or set `task`")
                values = self.converter.settle_numbers(readings, decimal)
            refuse(abs(values) > _LARGEST, "is too large for a label. Use a larger unit")
        return values

    def _find_classes(self, index: ClassIndex) -> Array:
        distinct = self.text.drop_nulls().unique().str.to_lowercase().n_unique()
        self.converter.limits.check("classes", distinct, f"The column {quote(self.name)}")
        codes, spellings = factorize(self.text.str.normalize("NFC"))
        counts = dict(zip(spellings, np.bincount(codes).tolist(), strict=True))
        numbers: dict[str, float] = {"": np.nan}
        fresh: dict[str, list[str]] = defaultdict(list)
        for spelling in filter(None, spellings):
            if (number := index.find(spelling)) is None:
                fresh[fold(spelling)].append(spelling)
            else:
                numbers[spelling] = number
        merged = self._padded()
        for variants in fresh.values():
            usual, *others = sorted(variants, key=lambda spelling: -counts[spelling])
            numbers[usual] = index.add(self._as_sent(usual, index.classes))
            for other in others:
                if counts[other] > max(1, counts[usual] / 3):  # common enough to be meant
                    numbers[other] = index.add(other)
                else:
                    numbers[other] = numbers[usual]
                    merged.append(f"{quote(other)} as {quote(usual)}")
        if merged:
            message = (
                f"Labels that differ only in case or spacing were merged: {', '.join(merged[:10])}."
            )
            self.warnings.append(Notice("merged-labels", message))
        return np.array([numbers[spelling] for spelling in spellings], float)[codes]

    def _as_sent(self, spelling: str, classes: Sequence[Label]) -> Label:
        """In the type of the classes so far, or else of this column."""
        dtype = self.cells.dtype
        if (
            isinstance(classes[0], str)
            if classes
            else not (dtype.is_numeric() or dtype == pl.Boolean)
        ):
            return spelling
        with suppress(ValueError):
            value = orjson.loads(spelling)
            if (isinstance(value, int | float) and text_of(value) == spelling) or dtype.is_float():
                return cast(Label, value)
        return spelling

    def _padded(self) -> list[str]:
        """Spellings that differ from another one only by their outer spaces."""
        if self.cells.dtype != pl.String:
            return []
        spellings = set(self.cells.drop_nulls().unique().to_list())
        padded = sorted(s for s in spellings if s.strip() and s != s.strip() in spellings)
        return [f"{quote(spelling)} as {quote(spelling.strip())}" for spelling in padded]

    def _unit(self) -> str:
        return common_unit(self.text.drop_nulls().head(100))

    def _spelled(self, spellings: Sequence[str]) -> pl.Series:
        keys = [spelling.strip().lower() for spelling in spellings]
        keys += [f"{key}.0" for key in keys if key.lstrip("+-").isdigit()]
        return self.text.str.to_lowercase().is_in(keys).fill_null(False)

    def _question(self, marked: pl.Series, spellings: Sequence[Label]) -> AmbiguousData:
        row = int(marked.arg_max() or 0)
        return AmbiguousData(
            f"{self.raw.place(row)}, column {quote(self.name)}: is {quote(spellings[0])} a class, "
            f"or does it mean unlabeled? Set `missing_labels` to {text_of(spellings)} if it means "
            "unlabeled, or to [] if it is a class.",
            "missing_labels",
            (list(spellings), []),
        )

    def _refuse_odd_cells(self) -> None:
        cells = self.cells
        if cells.dtype.is_nested():
            refuse(cells.is_not_null().to_numpy(), "is a list. A row takes a single label")
        if cells.dtype.is_float():
            refuse(cells.is_infinite().fill_null(False).to_numpy(), "is not finite. Correct it")
