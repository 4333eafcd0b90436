"""The Open Inference Protocol's messages, to and from the rows and answers of /predict."""

import secrets
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from app.api.answers import class_names, dumps
from app.api.bodies import SMALL, Body, check_size
from app.api.cache import Served
from app.api.fields import json_object
from app.api.payloads import JSON, Payload, spool
from app.api.problems import BadRequest, invalid_fields, quoted, unknown_name
from app.api.resources import Resources
from app.api.schemas.inference import InferenceRequest, TensorMetadata
from app.api.tensors import DATATYPES, read_tensors, write_tensor
from app.store.predictor import Predictor
from app.tables import Column, File, Rows, Source

JSON_LENGTH = "Inference-Header-Content-Length"
NUMERIC = ("number", "boolean", "vector")

Inputs = Mapping[str, NDArray[Any]]


def describe_inputs(predictor: Predictor) -> list[TensorMetadata]:
    """One tensor of rows if every column is a number, and else one for each column."""
    columns = predictor.encoder.schema.columns
    if all(column.type == "number" for column in columns) and len(columns) > 1:
        return [TensorMetadata(name="rows", datatype="FP64", shape=[-1, len(columns)])]
    return [_describe_column(column) for column in columns]


def describe_outputs(predictor: Predictor) -> list[TensorMetadata]:
    if classes := predictor.classes:
        kind, wide, width = DATATYPES[_labels(predictor).dtype], "probabilities", len(classes)
    else:
        kind, wide, width = "FP64", "intervals", 2
    return [
        TensorMetadata(name="predictions", datatype=kind, shape=[-1]),
        TensorMetadata(name=wide, datatype="FP64", shape=[-1, width]),
        TensorMetadata(name="unfamiliar", datatype="BOOL", shape=[-1]),
    ]


def read_request(
    resources: Resources, body: Body, json_length: int | None
) -> tuple[InferenceRequest, Inputs]:
    content = body.read()
    length = len(content) if json_length is None else json_length
    if length > len(content):
        raise BadRequest(f"{JSON_LENGTH} is {length}, and the body has {len(content)} bytes.")
    check_size(length, resources.settings, "max_json_bytes")
    try:
        request = InferenceRequest.model_validate(json_object(content[:length], resources.limits))
    except ValidationError as error:
        raise BadRequest(str(invalid_fields(error.errors()))) from None
    return request, read_tensors(request.inputs, memoryview(content)[length:])


def answer(
    resources: Resources, body: Body, served: Served, request: InferenceRequest, inputs: Inputs
) -> Payload:
    predictor = served.predictor
    encoded = predictor.encoder.encode(_source(predictor, inputs, body), resources.limits)
    found = predictor.model.predict(encoded.X)
    arrays = {name: array for name, array in vars(found).items() if array is not None}
    parameters = {"model_id": served.id, "warnings": dumps(encoded.warnings).decode()}
    if predictor.classes:
        arrays["predictions"] = _labels(predictor)[found.predictions]
        parameters["classes"] = dumps(predictor.classes).decode()

    all_binary = (request.parameters or {}).get("binary_data_output", False)
    wanted = {output.name: output.parameters or {} for output in request.outputs or ()}
    if unknown := [name for name in wanted if name not in arrays]:
        raise BadRequest(unknown_name("output", unknown[0], arrays))
    written = [
        write_tensor(name, arrays[name], bool(wanted.get(name, {}).get("binary_data", all_binary)))
        for name in wanted or arrays
    ]
    message = dumps(
        {
            "model_name": served.name or served.id,
            **({"model_version": str(served.version)} if served.name else {}),
            "id": secrets.token_hex(8) if request.id is None else request.id,
            "parameters": parameters,
            "outputs": [tensor for tensor, _ in written],
        }
    )
    content = spool([message, *(binary for _, binary in written)], body)
    if all("data" in tensor for tensor, _ in written):
        return Payload(content, JSON)
    return Payload(content, "application/octet-stream", {JSON_LENGTH: str(len(message))})


def _describe_column(column: Column) -> TensorMetadata:
    kind = "BOOL" if column.type == "boolean" else "FP64" if column.type in NUMERIC else "BYTES"
    shape = [-1, column.size] if column.type == "vector" else [-1]
    return TensorMetadata(name=column.name, datatype=kind, shape=shape)


def _labels(predictor: Predictor) -> NDArray[Any]:
    """The classes as one type: their own if a tensor can hold it, and else text."""
    labels = np.array(predictor.classes)
    is_plain = labels.dtype.kind in "bif" and len(set(map(type, predictor.classes))) == 1
    return labels if is_plain else np.array(class_names(predictor.classes), object)


def _source(predictor: Predictor, inputs: Inputs, body: Body) -> Source:
    columns = predictor.encoder.schema.columns
    (name, array), *others = inputs.items()
    is_one_column = len(columns) > 1 and any(column.name == name for column in columns)
    if others or (is_one_column and array.size == len(array)):
        return _by_column(inputs, {column.name for column in columns if column.type == "vector"})
    width = predictor.encoder.schema.width
    # A flat tensor is one row, unless the model's rows have only one value each.
    count = len(array) if array.ndim > 1 or width == 1 else 1
    rows = array.reshape(count, array.size // count if count else width)
    if rows.dtype == object or rows.nbytes <= SMALL:
        return Rows(rows.tolist(), name)
    np.save(path := body.folder() / "rows.npy", rows)
    return File(path, name)


def _by_column(inputs: Inputs, vectors: set[str]) -> Rows:
    if len({len(array) for array in inputs.values()}) > 1:
        counts = ", ".join(f"{quoted(name)} has {len(array)}" for name, array in inputs.items())
        raise BadRequest(f"The inputs must all have the same number of rows: {counts[:500]}.")
    cells = [
        (array.ravel() if array.size == len(array) and name not in vectors else array).tolist()
        for name, array in inputs.items()
    ]
    return Rows([dict(zip(inputs, row, strict=True)) for row in zip(*cells, strict=True)], "inputs")
