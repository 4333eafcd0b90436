"""Labels."""

from dataclasses import dataclass
from typing import Any, TypeAlias

from numpy.typing import NDArray

from app.tables.options import Task

Label: TypeAlias = str | int | float | bool


@dataclass(frozen=True, eq=False)
class Labels:
    task: Task
    classes: tuple[Label, ...]  # as they were sent, sorted, each in use; none in regression
    rows: NDArray[Any]  # (l,) positions in the table, ascending
    y: NDArray[Any]  # (l,) class numbers, or float64 values
    first: NDArray[Any]  # (l,) False for a label that `new_labels` added

    @property
    def names(self) -> tuple[str, ...]:
        """The classes as text."""
        raise NotImplementedError

    def class_number(self, label: Label) -> int | None:
        """The class with this text, if there is one."""
        raise NotImplementedError
