"""Turns a received body, JSON or form, into the same checked fields."""

from functools import cache
from typing import Any, TypeVar

from pydantic import ValidationError

from app.api.bodies import Body, check_size
from app.api.forms import Part
from app.api.problems import invalid_fields, quoted
from app.api.resources import Resources
from app.api.schemas.common import UPLOAD_MARK, Fields
from app.errors import InvalidRequest
from app.tables import File, Limits, parse_json

F = TypeVar("F", bound=Fields)


def read_fields(body: Body, shape: type[F], resources: Resources) -> F:
    """A field that is null, or empty in a form, counts as not given."""
    if body.parts is None:
        given = json_object(body.read(), resources.limits)
    else:
        kinds = form_kinds(shape)
        given = {
            name: _form_value(name, part, kinds[name], resources) if name in kinds else ""
            for name, part in body.parts.items()
        }
    known = shape.__pydantic_fields__
    given = {name: value for name, value in given.items() if value is not None or name not in known}
    try:
        return shape.model_validate(given)
    except ValidationError as error:
        raise invalid_fields(error.errors(), known) from None


def json_object(content: bytes, limits: Limits) -> dict[str, Any]:
    given = parse_json(content, "The body", limits)
    if not isinstance(given, dict):
        raise InvalidRequest("The body must be a JSON object of fields. /docs lists them.")
    return given


@cache
def form_kinds(shape: type[Fields]) -> dict[str, str]:
    """How a form carries each field: as an `upload`, as plain `text`, or as `json` text."""
    kinds = {}
    for name, schema in shape.model_json_schema()["properties"].items():
        options = [
            option for option in schema.get("anyOf", [schema]) if option.get("type") != "null"
        ]
        if any(UPLOAD_MARK in option for option in options):
            kinds[name] = "upload"
        else:
            kinds[name] = "text" if all(o.get("type") == "string" for o in options) else "json"
    return kinds


def _form_value(name: str, part: Part, kind: str, resources: Resources) -> Any:
    size = part.path.stat().st_size
    if not (size or part.filename):
        return None
    if kind == "upload" and part.filename is not None:
        return File(part.path, part.filename or name)
    check_size(size, resources.settings, "max_json_bytes", f"`{name}`")
    content = part.path.read_bytes()
    if kind != "text" and content.lstrip()[:1] in b"[{-0123456789":
        return parse_json(content, f"`{name}`", resources.limits)
    try:
        text = content.decode()
    except UnicodeDecodeError:
        raise InvalidRequest(f"`{name}` is not UTF-8 text.") from None
    if kind == "upload":
        raise InvalidRequest(
            f"`{name}` is the text {quoted(text)}, and must be a file or JSON rows. "
            f"With curl, put @ before the file's path: -F {name}=@PATH."
        )
    return None if kind == "json" and text == "null" else text
