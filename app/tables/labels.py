"""The labels of a table's rows, and how later labels join them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from app.errors import InvalidData
from app.tables.cells.faults import quote
from app.tables.cells.readings import unanimous
from app.tables.cells.words import fold, text_of
from app.tables.options import Array, Limits, Task

Label: TypeAlias = str | int | float | bool


@dataclass(frozen=True, eq=False)
class Labels:
    task: Task
    classes: tuple[Label, ...]  # as they were sent, sorted, each in use; none in regression
    rows: Array  # (l,) positions in the table, ascending
    y: Array  # (l,) class numbers, or float64 values
    first: Array  # (l,) False for a label that `new_labels` added

    @property
    def names(self) -> tuple[str, ...]:
        """The classes as text."""
        return tuple(map(text_of, self.classes))

    def class_number(self, label: Label) -> int | None:
        """The class with this text, if there is one."""
        return self._index.find(text_of(label))

    @cached_property
    def _index(self) -> "ClassIndex":
        return ClassIndex(self.classes)


class ClassIndex:
    """Finds a class by its text, or else the only one that is spelled nearly so."""

    def __init__(self, classes: Sequence[Label]) -> None:
        self.classes: list[Label] = []
        self._exact: dict[str, int] = {}
        self._near: dict[str, list[int]] = {}
        for label in classes:
            self.add(label)

    def find(self, text: str) -> int | None:
        if text in self._exact:
            return self._exact[text]
        return unanimous(self._near.get(_near_key(text), []))

    def add(self, label: Label) -> int:
        number = len(self.classes)
        self.classes.append(label)
        self._exact[text_of(label)] = number
        self._near.setdefault(_near_key(text_of(label)), []).append(number)
        return number


def make_labels(
    task: Task, classes: Sequence[Label], y: Array, first: Array, limits: Limits
) -> Labels:
    """From every row's class number or value, which is NaN for an unlabeled row."""
    rows = np.flatnonzero(~np.isnan(y))
    if not len(rows):
        raise InvalidData("No row has a label. Label at least one row of each class.")
    if task == "regression":
        if len(rows) < 2:
            raise InvalidData("Only one row has a label, and regression needs at least two.")
        return Labels(task, (), rows, y[rows], first[rows])
    numbers = y[rows].astype(np.int64)
    used = sorted(np.unique(numbers).tolist(), key=lambda number: _order(classes[number]))
    if len(used) == 1:
        raise InvalidData(
            f"The labels have only one class, {quote(text_of(classes[used[0]]))}. "
            "Label rows of at least two classes."
        )
    limits.check("classes", len(used), "The label column")
    renumbered = np.zeros(len(classes), np.int64)
    renumbered[used] = range(len(used))
    return Labels(task, tuple(classes[n] for n in used), rows, renumbered[numbers], first[rows])


def _near_key(text: str) -> str:
    key = fold(text)
    return key[:-2] if key.endswith(".0") and key[:-2].lstrip("-").isdigit() else key


def _order(label: Label) -> tuple[float, str]:
    """Whole numbers by size, even as text, so that a CSV and an array give the same order."""
    if not isinstance(label, str):
        return label, ""
    digits = label.removeprefix("-")
    return (float(label) if digits.isascii() and digits.isdigit() else np.inf), label
