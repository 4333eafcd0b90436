"""Refusing a fit that cannot work, quickly and before any data is loaded."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

from pydantic import ValidationError

from app.errors import InvalidRequest, LimitExceeded
from app.learn.candidates import Algorithm, Params, Size
from app.learn.registry import ALGORITHMS


def check(algorithm: str, params: Mapping[str, Any], size: Size) -> int:
    """The bytes that the fit will need."""
    method, settings = resolve(algorithm, params)
    task = "classification" if size.classes else "regression"
    if task not in method.tasks:
        able = ", ".join(name for name, other in ALGORITHMS.items() if task in other.tasks)
        raise InvalidRequest(f"{algorithm} does not do {task}. These do: {able}.")
    needed = 8 * size.stored_values + method.memory(size, settings)
    if needed > size.memory_limit:
        raise LimitExceeded(
            f"This fit would need about {needed / 1e9:.1f} GB of memory and the limit is "
            f"{size.memory_limit / 1e9:.1f} GB. Send fewer rows or columns, or raise the limit."
        )
    return needed


def resolve(name: str, params: Mapping[str, Any]) -> tuple[Algorithm[Any], Params]:
    if name not in ALGORITHMS:
        raise InvalidRequest(f"There is no algorithm {name!r}. {_nearest(name, ALGORITHMS)}")
    method = ALGORITHMS[name]
    known = method.params.model_fields
    for key in params.keys() - known.keys():
        raise InvalidRequest(f"{name} has no parameter {key!r}. {_nearest(key, known)}")
    try:
        return method, method.params.model_validate(params)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(["params", *map(str, first["loc"][:1])])
        raise InvalidRequest(f"{place}: {first['msg']}, not {first['input']!r:.100}.") from error


def _nearest(name: str, known: Iterable[str]) -> str:
    close = get_close_matches(name.lower()[:100], list(known), n=1)
    listed = f"Known names: {', '.join(known) or 'none'}."
    return f"Did you mean {close[0]!r}? {listed}" if close else listed
