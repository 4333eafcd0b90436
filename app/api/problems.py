"""Every failure as an answer: problem+json, or the inference protocol's own shape under /v2."""

import logging
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

import orjson
from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from app.errors import InvalidRequest, NotFound, SemifitError

PROBLEM_JSON = "application/problem+json"
RETRY_SECONDS = "2"
HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": RETRY_SECONDS},
    503: {"Retry-After": RETRY_SECONDS},
}

log = logging.getLogger(__name__)


class BadRequest(SemifitError):
    status, kind, title = 400, "bad-request", "The request is malformed"


class Unauthorized(SemifitError):
    status, kind, title = 401, "unauthorized", "An API key is needed"


class Forbidden(SemifitError):
    status, kind, title = 403, "forbidden", "This caller may not do that"


class WrongMethod(SemifitError):
    status, kind, title = 405, "wrong-method", "This path takes another method"


class UnsupportedMedia(SemifitError):
    status, kind, title = 415, "unsupported-media", "The body is of a type that is not read"


def speaks_inference_protocol(path: str) -> bool:
    return path == "/v2" or path.startswith("/v2/")


def error_response(
    error: Exception, path: str, headers: Mapping[str, str] | None = None
) -> Response:
    if not isinstance(error, SemifitError):
        log.error("request failed", exc_info=error)
        error = SemifitError("The service failed. Its log has the cause, under this X-Request-ID.")
    body: dict[str, Any] = error.problem()
    # A message may quote the caller's text, which need not be valid Unicode.
    body["detail"] = body["detail"].encode(errors="replace").decode()
    media_type = PROBLEM_JSON
    if speaks_inference_protocol(path):
        body, media_type = {"error": body["detail"]}, "application/json"
    headers = {**HEADERS.get(error.status, {}), **(headers or {})}
    return Response(orjson.dumps(body), error.status, headers, media_type)


async def routing_error(request: Request, error: HTTPException) -> Response:
    path = request.scope["path"]
    kind: type[SemifitError] = {404: NotFound, 405: WrongMethod}.get(error.status_code, BadRequest)
    detail = f"{request.method} {quoted(path)}: {error.detail.lower()}. /docs lists the calls."
    return error_response(kind(detail), path, error.headers)


async def parameter_error(request: Request, error: RequestValidationError) -> Response:
    # A location starts with "query", "path" or "header", which the name makes plain.
    faults = [{**fault, "loc": fault["loc"][1:]} for fault in error.errors()]
    return error_response(invalid_fields(faults), request.scope["path"])


def invalid_fields(
    faults: Iterable[Mapping[str, Any]], known: Iterable[str] = ()
) -> InvalidRequest:
    """Pydantic's faults as one message, with a sentence for each field."""
    sentences: dict[Any, str] = {}
    # Of a union's faults, the deepest is about the branch that the caller meant.
    for fault in sorted(faults, key=lambda fault: -len(fault["loc"])):
        location = fault["loc"] or ("body",)
        name = ".".join(str(step)[:60] for step in location if _is_name(step))
        if fault["type"] == "extra_forbidden":
            sentence = unknown_name("field", name, known)
        elif fault["type"] == "missing":
            sentence = f"`{name}` is required."
        else:
            rule = fault["msg"].removeprefix("Value error, ")
            sentence = f"`{name}` is {quoted(fault['input'])}: {rule[0].lower()}{rule[1:]}."
        sentences.setdefault(location[0], sentence)
    return InvalidRequest(" ".join(list(sentences.values())[:5]))


def unknown_name(kind: str, name: str, known: Iterable[str]) -> str:
    names = list(known)
    if nearest := get_close_matches(name[:60].lower(), names, n=1):
        return f"Unknown {kind} {quoted(name)}. Did you mean `{nearest[0]}`?"
    choices = f"Known: {', '.join(names)}." if names else "This call takes none."
    return f"Unknown {kind} {quoted(name)}. {choices}"


def quoted(value: Any) -> str:
    """A caller's value, short enough for a message."""
    text = repr(value)
    return text if len(text) <= 80 else f"{text[:79]}…"


def _is_name(step: str | int) -> bool:
    """False for the steps by which pydantic names the branches of a union."""
    return isinstance(step, int) or not (step in {"str", "int", "float", "bool"} or "[" in step)
