"""The options of a fit, typed for editors and type checkers. The service checks their values."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict

from semifit_client.results import Label, ModelSummary, Task


class FitOptions(TypedDict, total=False):
    """The fields of `POST /fit`, under the same names."""

    labels: Iterable[Label | None]
    target: str
    task: Task
    algorithm: str
    params: Mapping[str, Any]
    seed: int
    name: str
    id_column: str
    ignore: Sequence[str]
    column_types: Mapping[str, Literal["number", "boolean", "category", "text", "date", "vector"]]
    decimal: Literal[".", ","]
    date_order: Literal["dmy", "mdy", "ymd"]
    missing_labels: Sequence[Label]
    image_shape: Sequence[int]
    class_prior: Mapping[Any, float]
    class_weight: Literal["balanced"] | Mapping[Any, float]
    base: str | ModelSummary
    new_labels: Mapping[str, Label | None]
