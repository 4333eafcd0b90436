"""The service's answers as typed records, with the field names of the HTTP API."""

from collections.abc import Callable
from dataclasses import dataclass, field, is_dataclass
from datetime import datetime
from functools import cache
from types import NoneType
from typing import Any, Literal, TypeAlias, TypeVar, cast, get_args, get_origin, get_type_hints

Label: TypeAlias = str | bool | int | float
Task: TypeAlias = Literal["classification", "regression"]
JobStatus: TypeAlias = Literal["queued", "running", "succeeded", "failed", "cancelled"]
Record = TypeVar("Record")


@dataclass(frozen=True)
class Notice:
    code: str
    message: str


@dataclass(frozen=True)
class Problem:
    type: str
    title: str
    status: int
    detail: str


@dataclass(frozen=True)
class Refusal(Problem):
    """Where data can be read in several ways, `field` set to one of `choices` settles it."""

    field: str | None = None
    choices: list[Any] | None = None


@dataclass(frozen=True)
class Algorithm:
    name: str
    summary: str
    tasks: list[Task]
    supervised: bool
    params: dict[str, Any]


@dataclass(frozen=True)
class Progress:
    stage: str
    fraction: float


@dataclass(frozen=True)
class Job:
    id: str
    status: JobStatus
    name: str | None
    algorithm: str
    progress: Progress
    model_id: str | None
    error: Problem | None
    warnings: list[Notice]
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None

    @property
    def ended(self) -> bool:
        return self.status not in ("queued", "running")


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    size: int
    missing: int
    unit: str


@dataclass(frozen=True)
class LeftOut:
    name: str
    reason: str


@dataclass(frozen=True)
class RowCounts:
    labeled: int
    unlabeled: int


@dataclass(frozen=True)
class Inspection:
    task: Task
    target: str | None
    id_column: str | None
    image_shape: list[int] | None
    decimal: str | None
    date_order: str | None
    classes: list[Label] | None
    class_counts: list[int] | None
    columns: list[Column] = field(repr=False)
    left_out: list[LeftOut]
    data: RowCounts
    warnings: list[Notice]


@dataclass(frozen=True)
class Metrics:
    """Performance on new rows. A figure of the other task, or one not estimable, is None."""

    accuracy: float | None = None
    accuracy_interval: list[float] | None = None
    interval_level: float | None = None
    macro_f1: float | None = None
    log_loss: float | None = None
    confusion: list[list[float]] | None = None
    per_class: dict[str, Any] | None = None
    rmse: float | None = None
    mae: float | None = None
    r2: float | None = None
    labels_only: dict[str, Any] | None = None
    commonest_class: dict[str, Any] | None = None
    method: str | None = None


@dataclass(frozen=True)
class Evaluation:
    rows: int
    metrics: Metrics
    warnings: list[Notice]
    created_at: datetime


@dataclass(frozen=True)
class ModelSummary:
    id: str
    name: str | None
    version: int | None
    aliases: list[str]
    algorithm: str
    task: Task
    target: str | None
    base: str | None
    data: RowCounts
    has_data: bool
    metrics: Metrics
    created_at: datetime


@dataclass(frozen=True)
class Model(Inspection, ModelSummary):
    params: dict[str, Any]
    timings: dict[str, float]
    evaluations: list[Evaluation]


@dataclass(frozen=True)
class Alias:
    name: str
    alias: str
    version: int
    model_id: str


@dataclass(frozen=True)
class Predictions:
    """One entry for each row, in order. A field that does not apply is None."""

    model_id: str
    predictions: list[Label]
    unfamiliar: list[bool]
    warnings: list[Notice]
    ids: list[str] | None = None
    classes: list[Label] | None = None
    probabilities: list[list[float]] | None = None
    intervals: list[list[float]] | None = None
    interval_level: float | None = None


@dataclass(frozen=True)
class RowPrediction:
    id: str
    prediction: Label
    probabilities: list[float] | None
    interval: list[float] | None
    unfamiliar: bool


@dataclass(frozen=True)
class Suggestion:
    id: str
    values: dict[str, Any]
    predicted: Label
    confidence: float | None
    reason: str


@dataclass(frozen=True)
class Suspect:
    id: str
    values: dict[str, Any]
    label: Label
    predicted: Label
    score: float


@dataclass(frozen=True)
class Point:
    id: str
    x: float
    y: float
    labeled: bool
    label: Label


@dataclass(frozen=True)
class Residuals:
    actual: list[float]
    predicted: list[float]


def load(kind: type[Record], answer: Any) -> Record:
    """Builds a record from JSON. Fields that a newer service has added are skipped."""
    return cast(Record, _reader(cast(Any, kind))(answer))


def _unchanged(value: Any) -> Any:
    return value


@cache
def _reader(hint: Any) -> Callable[[Any], Any]:
    """A function from JSON to the type `hint`. Plain values pass through, at no cost per row."""
    if hint is datetime:
        return datetime.fromisoformat
    if isinstance(hint, type) and is_dataclass(hint):
        readers = {name: _reader(kind) for name, kind in get_type_hints(hint).items()}
        return lambda raw: hint(**{k: read(raw[k]) for k, read in readers.items() if k in raw})
    arguments = get_args(hint)
    if get_origin(hint) is list and (item := _reader(arguments[0])) is not _unchanged:
        return lambda values: [item(value) for value in values]
    if NoneType in arguments and (present := _reader(arguments[0])) is not _unchanged:
        return lambda value: None if value is None else present(value)
    return _unchanged
