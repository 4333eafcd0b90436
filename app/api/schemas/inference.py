"""The messages of the Open Inference Protocol."""

from typing import Annotated, Any, Literal, TypeAlias

from pydantic import BaseModel, Field, SkipValidation

Datatype: TypeAlias = Literal[
    "BOOL", "UINT8", "UINT16", "UINT32", "UINT64", "INT8", "INT16", "INT32", "INT64",
    "FP16", "FP32", "FP64", "BYTES",
]  # fmt: skip
Parameters: TypeAlias = dict[str, Any]
Count: TypeAlias = Annotated[int, Field(ge=0, lt=1 << 40, strict=True)]


class Tensor(BaseModel):
    name: str
    shape: list[Count] = Field(max_length=8)
    datatype: Datatype
    parameters: Parameters | None = None
    # Checked as it is made into an array, which is many times faster.
    data: SkipValidation[list[Any] | None] = Field(
        None, description="Row-major, flat or nested. Absent if the tensor is sent as binary."
    )


class WantedOutput(BaseModel):
    name: str
    parameters: Parameters | None = None


class InferenceRequest(BaseModel):
    id: str | None = None
    parameters: Parameters | None = None
    inputs: list[Tensor] = Field(
        min_length=1, description="One tensor of rows, or one for each column, by its name."
    )
    outputs: list[WantedOutput] | None = Field(None, max_length=8, description="Default: all.")


class InferenceResponse(BaseModel):
    model_name: str
    model_version: str = Field("", description="Absent for a model without a name.")
    id: str
    parameters: Parameters = Field(
        description="`model_id`, and as JSON text `warnings` and a classifier's `classes`."
    )
    outputs: list[Tensor]


class TensorMetadata(BaseModel):
    name: str
    datatype: Datatype
    shape: list[int] = Field(description="-1 stands for the number of rows.")


class ModelMetadata(BaseModel):
    name: str
    versions: list[str]
    platform: str
    inputs: list[TensorMetadata]
    outputs: list[TensorMetadata]


class ServerMetadata(BaseModel):
    name: str
    version: str
    extensions: list[str]


class ServerLive(BaseModel):
    live: bool


class ServerReady(ServerLive):
    ready: bool


class ModelReady(BaseModel):
    name: str
    ready: bool


class InferenceError(BaseModel):
    error: str
