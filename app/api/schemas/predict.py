"""A request for predictions, and the answer."""

from pydantic import BaseModel, Field

from app.api.schemas.common import Answer, Fields, Label, Notice, Page, Upload


class PredictFields(Fields):
    model: str = Field(
        description="A model id, `NAME@3`, `NAME@ALIAS`, `NAME@latest`, or `NAME`: its alias "
        "`default` if one is set, else its newest version."
    )
    rows: Upload = Field(
        description="A file, objects, or arrays in the order of the model's `columns`."
    )


class Predictions(BaseModel):
    """One entry for each row, in the rows' order. Fields that do not apply are absent."""

    model_id: str
    ids: list[str | None] = Field([], description="If the rows carry the model's `id_column`.")
    predictions: list[Label]
    classes: list[Label] = Field([], description="Classification only.")
    probabilities: list[list[float]] = Field([], description="In the order of `classes`.")
    intervals: list[tuple[float, float]] = Field([], description="Regression only: low, high.")
    interval_level: float = Field(0.9, description="Regression only.")
    unfamiliar: list[bool] = Field(description="True for a row far from all training rows.")
    warnings: list[Notice]


class RowPrediction(Answer):
    id: str
    prediction: Label
    probabilities: list[float] | None = Field(description="In the order of `classes`.")
    interval: tuple[float, float] | None = Field(description="Regression only: low, high.")
    unfamiliar: bool


class UnlabeledPage(Page[RowPrediction]):
    """Predictions for the unlabeled rows of a fit, in the order that they were sent."""

    model_id: str
    classes: list[Label] | None
