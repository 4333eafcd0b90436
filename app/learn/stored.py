"""Fitted objects as JSON plus arrays, and back, so that nothing is ever unpickled.

A stored class's name and field names are part of the stored format.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, TypeVar, dataclass_transform

import numpy as np
from scipy import sparse

from app.errors import InvalidData
from app.learn.problem import Array

T = TypeVar("T")

_KINDS: dict[str, type[Any]] = {}


@dataclass_transform(frozen_default=True, eq_default=False)
def stored(cls: type[T]) -> type[T]:
    """Make a frozen dataclass that `pack` and `unpack` know.

    Fields hold arrays, CSR arrays, JSON scalars, tuples, dicts and other stored objects.
    """
    _KINDS[cls.__name__] = cls
    return dataclass(frozen=True, eq=False)(cls)


def pack(root: object) -> tuple[Any, dict[str, Array]]:
    """Split an object into a JSON tree and the arrays it names. Shared parts are kept once."""
    arrays: dict[str, Array] = {}
    objects: list[dict[str, Any]] = []
    seen: dict[int, dict[str, Any]] = {}

    def encode(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, tuple | list):
            return [encode(item) for item in value]
        if isinstance(value, dict):
            return {"dict": {key: encode(item) for key, item in value.items()}}
        if id(value) not in seen:
            seen[id(value)] = encode_shared(value)
        return seen[id(value)]

    def encode_shared(value: Any) -> dict[str, Any]:
        if isinstance(value, np.ndarray):
            name = f"a{len(arrays)}"
            arrays[name] = value
            return {"array": name}
        if sparse.issparse(value):
            return {"csr": encode((value.data, value.indices, value.indptr, value.shape))}
        parts = {field.name: encode(getattr(value, field.name)) for field in fields(value)}
        objects.append({"kind": type(value).__name__, "fields": parts})
        return {"object": len(objects) - 1}

    return {"root": encode(root), "objects": objects}, arrays


def unpack(tree: Any, arrays: Mapping[str, Array]) -> Any:
    """Rebuild what `pack` split. Only stored classes can be made, whatever the tree says."""
    objects: list[Any] = []

    def decode(node: Any) -> Any:
        match node:
            case list():
                return tuple(decode(item) for item in node)
            case {"dict": items}:
                return {key: decode(item) for key, item in items.items()}
            case {"array": name}:
                return arrays[name]
            case {"csr": parts}:
                *contents, shape = decode(parts)
                matrix = sparse.csr_array(tuple(contents), shape=shape)
                matrix.check_format(full_check=True)  # scipy trusts indices in its C loops
                return matrix
            case {"object": position}:
                return objects[position]
        return node

    try:
        for entry in tree["objects"]:
            parts = {name: decode(node) for name, node in entry["fields"].items()}
            objects.append(_KINDS[entry["kind"]](**parts))
        return decode(tree["root"])
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        raise InvalidData(f"The model's contents are damaged: {error!r}.") from error
