"""A fitted model, and what can be asked of it."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from app.api.schemas.common import Answer, Fields, Label, Notice, Page, Task, Upload
from app.api.schemas.fit import Inspection, RowCounts


class Metrics(BaseModel):
    """Performance on new rows. Only the figures of the model's task are present; one that
    cannot be estimated is null."""

    model_config = ConfigDict(extra="allow")

    accuracy: float | None = None
    accuracy_interval: list[float] | None = None
    interval_level: float | None = None
    macro_f1: float | None = None
    log_loss: float | None = None
    confusion: list[list[int | float]] | None = Field(
        None, description="Rows are true labels, in the order of `classes`."
    )
    per_class: dict[str, Any] | None = None
    rmse: float | None = None
    mae: float | None = None
    r2: float | None = None
    labels_only: dict[str, Any] | None = Field(
        None, description="The same estimate with no use of unlabeled rows."
    )
    commonest_class: dict[str, Any] | None = None
    method: str | None = Field(None, description="How the figures were estimated.")


class Evaluation(Answer):
    """A model's metrics on labeled rows that were sent later."""

    rows: int
    metrics: Metrics
    warnings: list[Notice]
    created_at: datetime


class ModelSummary(Answer):
    id: str
    name: str | None
    version: int | None
    aliases: list[str]
    algorithm: str
    task: Task
    target: str | None
    base: str | None = Field(description="The id of the model that this one was refitted from.")
    data: RowCounts
    has_data: bool = Field(description="False if imported: it then has no rows to list or refit.")
    metrics: Metrics
    created_at: datetime


class Model(Inspection, ModelSummary):
    """A fitted model, with the report on how its data was read."""

    params: dict[str, Any] = Field(description="As used, with those chosen from the data.")
    timings: dict[str, float] = Field(description="Seconds for each stage of the fit.")
    evaluations: list[Evaluation]


class ModelPage(Page[ModelSummary]):
    """Models, newest first."""


class ImportFields(Fields):
    file: Upload = Field(description="From `GET /models/{model}/export`.")
    name: str | None = Field(None, description="The model becomes this name's next version.")


class AliasTarget(Fields):
    version: int = Field(ge=1, lt=1 << 31)


class Alias(Answer):
    name: str
    alias: str
    version: int
    model_id: str


class Suggestion(Answer):
    id: str
    values: dict[str, Any] = Field(description="The row as it was sent, in column order.")
    predicted: Label
    confidence: float | None = Field(description="The prediction's probability, if it is a class.")
    reason: str


class Suggestions(Answer):
    """The unlabeled rows most worth labeling next, best first."""

    items: list[Suggestion]


class Suspect(Answer):
    id: str
    values: dict[str, Any] = Field(description="The row as it was sent, in column order.")
    label: Label
    predicted: Label
    score: float = Field(description="Higher means more likely to be wrong.")


class Suspects(Answer):
    """Labeled rows whose label is probably wrong, likeliest first."""

    items: list[Suspect]


class Point(Answer):
    id: str
    x: float
    y: float
    labeled: bool
    label: Label = Field(description="The row's label, or its prediction if it has none.")


class Map(Answer):
    """A sample of the rows, laid out in two dimensions."""

    items: list[Point]


class Residuals(Answer):
    """Held-out pairs of a regression model, for a plot."""

    actual: list[float]
    predicted: list[float]
