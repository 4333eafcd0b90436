"""The fields of a fit, and the report on how its data is read."""

from typing import Annotated, Any, Literal, TypeAlias

from pydantic import Field

from app.api.schemas.common import Answer, Fields, Label, Notice, Task, Upload
from app.tables import ColumnType

Share: TypeAlias = Annotated[float, Field(gt=0, le=1e12)]
Side: TypeAlias = Annotated[int, Field(ge=1, le=1 << 20)]


class LabeledFields(Fields):
    labeled: Upload = Field(description="A file or rows, with labels.")
    labels: list[Label | None] | None = Field(
        None, description="One label for each array row of `labeled`."
    )


class FitFields(Fields):
    labeled: Upload | None = Field(
        None,
        description="A file or rows. Those whose label is blank or null are unlabeled. "
        "Required unless `base` is given.",
    )
    unlabeled: Upload | None = Field(
        None, description="A file or rows with the same feature columns, in any order."
    )
    labels: list[Label | None] | None = Field(
        None, description="One label for each array row of `labeled`."
    )
    target: str | None = Field(
        None,
        description="The label column. Default: the one column that `unlabeled` lacks, or the "
        "one named label, target, class or y.",
    )
    task: Task | None = Field(None, description="Default: inferred from the labels.")
    algorithm: str = Field("auto", description="One of `GET /algorithms`.")
    params: dict[str, Any] = Field(
        {}, description="The algorithm's parameters. One left out is chosen from the data."
    )
    seed: int = Field(0, ge=0, lt=1 << 32)
    name: str | None = Field(
        None,
        description="Letters, digits, `.`, `_` and `-`. Each fit under a name is its next version.",
    )
    id_column: str | None = Field(None, description="The column that identifies rows.")
    ignore: list[str] = Field([], description="Columns to leave out.")
    column_types: dict[str, ColumnType] = Field(
        {}, description="A column's type, where the inferred one is wrong."
    )
    decimal: Literal[".", ","] | None = Field(
        None, description="The decimal mark, where a file cannot settle `1.250`."
    )
    date_order: Literal["dmy", "mdy", "ymd"] | None = Field(
        None, description="Day or month first, where a file cannot settle `03/04/2025`."
    )
    missing_labels: list[Label] | None = Field(
        None, description='Spellings that mean "no label". `[]` makes every spelling a class.'
    )
    image_shape: list[Side] | None = Field(
        None,
        min_length=2,
        max_length=3,
        description="`[height, width]` or `[height, width, channels]` if each row is an image.",
    )
    class_prior: dict[str, Share] | None = Field(
        None, description="Each label's share in the population, if rows were not drawn at random."
    )
    class_weight: Literal["balanced"] | dict[str, Share] | None = Field(
        None, description="For rare classes that matter more."
    )
    base: str | None = Field(
        None, description="Fit again on this model's data, labels and options."
    )
    new_labels: dict[str, Label | None] = Field(
        {}, description="With `base`: labels by row id, to add or correct; null removes one."
    )


class Column(Answer):
    """How a feature column was read."""

    name: str
    type: ColumnType
    size: int = Field(description="How many numbers a vector holds; 1 for other types.")
    missing: int = Field(description="Blank cells in the first upload.")
    unit: str = Field(description="What was written beside its numbers, such as kg or $.")


class LeftOut(Answer):
    """A column that is no feature."""

    name: str
    reason: str


class RowCounts(Answer):
    labeled: int
    unlabeled: int


class Inspection(Answer):
    """How `/fit` would read the data."""

    task: Task
    target: str | None
    id_column: str | None
    image_shape: list[int] | None
    decimal: str | None = Field(description="The decimal mark that was found.")
    date_order: str | None = Field(description="The order of day, month and year that was found.")
    classes: list[Label] | None = Field(description="Null in regression.")
    class_counts: list[int] | None = Field(description="Labeled rows in each class.")
    columns: list[Column]
    left_out: list[LeftOut]
    data: RowCounts
    warnings: list[Notice]
