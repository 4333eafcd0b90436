"""The OpenAPI document's parts that FastAPI cannot see, since routes read their own bodies."""

import json
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from app.api.fields import form_kinds
from app.api.problems import PROBLEM_JSON
from app.api.schemas.common import Fields, Refusal
from app.api.schemas.fit import FitFields, LabeledFields
from app.api.schemas.inference import InferenceError, InferenceRequest
from app.api.schemas.models import AliasTarget
from app.api.schemas.predict import PredictFields

Spec = dict[str, Any]
Responses = dict[int | str, Spec]
REFERENCE = "#/components/schemas/{model}"
BINARY = {"type": "string", "format": "binary"}
JSON_BODIES = (FitFields, PredictFields, LabeledFields, AliasTarget, InferenceRequest)


def _errors(media_type: str, shape: str) -> Responses:
    content = {media_type: {"schema": {"$ref": REFERENCE.format(model=shape)}}}
    return {
        "4XX": {"description": "Refused, with the reason.", "content": content},
        "5XX": {"description": "The database is down (503) or full (507).", "content": content},
    }


PROBLEMS = _errors(PROBLEM_JSON, Refusal.__name__)
INFERENCE_ERRORS = _errors("application/json", InferenceError.__name__)
OR_CSV: Responses = {200: {"content": {"text/csv": {"schema": {"type": "string"}}}}}


def request_body(*contents: Spec) -> Spec:
    content = {media_type: spec for part in contents for media_type, spec in part.items()}
    return {"requestBody": {"required": True, "content": content}}


def json_or_form(shape: type[Fields], example: Spec) -> Spec:
    return request_body(as_json(shape, example), as_form(shape, example))


def as_json(shape: type[BaseModel], example: Spec) -> Spec:
    schema = {"$ref": REFERENCE.format(model=shape.__name__)}
    return {"application/json": {"schema": schema, "example": example}}


def as_form(shape: type[Fields], example: Spec | None = None) -> Spec:
    properties = {}
    for name, kind in form_kinds(shape).items():
        description = shape.model_fields[name].description or ""
        # Without an example of its own, Swagger UI would fill a field with the word "string".
        text = {"type": "string", "examples": [""]}
        properties[name] = (BINARY if kind == "upload" else text) | {
            "description": f"{description} As JSON text." if kind == "json" else description
        }
    required = [name for name, field in shape.model_fields.items() if field.is_required()]
    schema = {"title": f"{shape.__name__}Form", "type": "object", "properties": properties}
    form: Spec = {"schema": schema | {"required": required, "additionalProperties": False}}
    if example:
        form["example"] = {
            k: v if isinstance(v, str) else json.dumps(v) for k, v in example.items()
        }
    return {"multipart/form-data": form}


def complete(document: Spec) -> None:
    """Add the schemas that the parts above refer to, and the optional key."""
    shapes = [(shape, "validation") for shape in (*JSON_BODIES, Refusal, InferenceError)]
    schemas = models_json_schema(shapes, ref_template=REFERENCE)[1]["$defs"]  # type: ignore[arg-type]
    components = document["components"]
    components["schemas"] = dict(sorted((schemas | components["schemas"]).items()))
    components["securitySchemes"] = {"apiKey": {"type": "http", "scheme": "bearer"}}
    document["security"] = [{"apiKey": []}, {}]
