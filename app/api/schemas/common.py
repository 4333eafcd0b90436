"""Shapes that several resources share."""

from typing import Annotated, Any, Generic, Literal, TypeAlias, TypeVar

from pydantic import BaseModel, ConfigDict, Field, GetPydanticSchema, ValidationInfo, WithJsonSchema
from pydantic_core import core_schema

from app.tables import File, Rows, Source

Label: TypeAlias = str | bool | int | float
Task: TypeAlias = Literal["classification", "regression"]
Item = TypeVar("Item")
UPLOAD_MARK = "x-upload"  # in the schema of a field that a form may send as a file


def _source(value: Any, field: ValidationInfo) -> Source:
    if isinstance(value, File):
        return value
    if isinstance(value, list):
        return Rows(value, str(field.field_name))
    raise ValueError("send a list of rows, or a file in a multipart form")


# The readers check each row, and say more about a fault than a schema could.
Upload: TypeAlias = Annotated[
    Source,
    GetPydanticSchema(lambda *_: core_schema.with_info_plain_validator_function(_source)),
    WithJsonSchema(
        {
            "type": "array",
            "items": {"anyOf": [{"type": "object"}, {"type": "array", "items": {}}]},
            UPLOAD_MARK: True,
        }
    ),
]


class Fields(BaseModel):
    """What a caller sends. An unknown field is an error, since it is most likely a typo."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Answer(BaseModel):
    """What the service sends. It can be built from any record with the same attributes."""

    model_config = ConfigDict(
        from_attributes=True, json_schema_serialization_defaults_required=True
    )


class Notice(Answer):
    """A warning."""

    code: str = Field(description="Stable, for programs.")
    message: str = Field(description="For people.")


class Problem(Answer):
    """An error, as in RFC 9457."""

    type: str = Field(description="Stable for each kind, such as `urn:semifit:problem:not-found`.")
    title: str
    status: int
    detail: str = Field(description="What is at fault, and what to do.")


class Refusal(Problem):
    """A problem. One of type `ambiguous-data` also says how to settle it."""

    field: str = Field("", description="The field of the request that would settle it.")
    choices: list[Any] = Field([], description="Values for that field.")


class Page(Answer, Generic[Item]):
    items: list[Item]
    next_cursor: str | None = Field(description="Send as `cursor` for more; null at the end.")


class Status(Answer):
    status: Literal["ok"] = "ok"


class Algorithm(Answer):
    name: str
    summary: str
    tasks: list[Task]
    supervised: bool = Field(description="True if it makes no use of unlabeled rows.")
    params: dict[str, Any] = Field(description="The JSON Schema of its `params`.")


class Algorithms(Answer):
    items: list[Algorithm]
