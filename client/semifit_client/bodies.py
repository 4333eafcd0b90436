"""Turns the caller's data and options into a request body.

numpy, scipy, pandas and polars are never imported here: a caller who passes one of their objects
has already loaded the library.
"""

import datetime
import decimal
import io
import json
import math
import os
import sys
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, TypeAlias

Data: TypeAlias = Any
"""A path, a list of rows, a numpy array, a scipy sparse matrix, or a pandas or polars frame."""


@contextmanager
def request_body(data: Mapping[str, Data], fields: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Arguments for httpx: JSON if all the data are lists of rows, else a form with open files."""
    data = {name: value for name, value in data.items() if value is not None}
    fields = {name: plain(value) for name, value in fields.items() if value is not None}
    if all(isinstance(value, list | tuple) for value in data.values()):
        yield {"json": {**plain(data), **fields}}
        return
    with ExitStack() as stack:
        files = {name: _upload(name, value, stack) for name, value in data.items()}
        form = {k: v if isinstance(v, str) else json.dumps(v) for k, v in fields.items()}
        yield {"files": files, "data": form}


def plain(value: Any) -> Any:
    """`value` in JSON's own types, with each library's mark for a missing value as None."""
    if isinstance(value, float):
        return None if math.isnan(value) else float(value)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if _is(value, "pandas.api.typing", "NAType", "NaTType"):
        return None
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, uuid.UUID):
        return str(value)
    if isinstance(value, decimal.Decimal):
        return plain(float(value))
    if _is(value, "numpy", "ndarray", "generic"):
        # Nanosecond dates would otherwise come out as integers.
        return plain((value.astype("M8[us]") if value.dtype.kind == "M" else value).tolist())
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return [plain(item) for item in value]
    raise TypeError(f"Cannot send a value of type {type(value).__name__}; convert it first.")


def _upload(name: str, value: Data, stack: ExitStack) -> tuple[str, IO[bytes]]:
    """A file name, whose ending tells the format, and the content."""
    if isinstance(value, str | os.PathLike):
        return Path(value).name, stack.enter_context(Path(value).open("rb"))
    content = io.BytesIO()
    return f"{name}.{_write(value, content)}", content


def _write(value: Data, file: IO[bytes]) -> str:
    """Writes `value` in a format that keeps its types, and returns that format's ending."""
    if _is(value, "polars", "DataFrame"):
        value.write_parquet(file)
        return "parquet"
    if _is(value, "pandas", "DataFrame"):
        # Parquet would need pyarrow, and CSV would turn integer labels into text.
        if not value.columns.is_unique:
            raise ValueError("The frame has two columns with the same name; rename one.")
        names = [str(name) for name in value.columns]
        for row in value.itertuples(index=False, name=None):
            record = dict(zip(names, map(plain, row), strict=True))
            file.write(json.dumps(record, allow_nan=False).encode() + b"\n")
        return "jsonl"
    if _is(value, "scipy.sparse", "sparray", "spmatrix"):
        sys.modules["scipy.sparse"].save_npz(file, value.tocsr(), compressed=False)
        return "npz"
    if _is(value, "numpy", "ndarray") and value.dtype.kind in "biuf":
        sys.modules["numpy"].save(file, value)
        return "npy"
    if isinstance(value, list | tuple) or _is(value, "numpy", "ndarray"):
        file.write(json.dumps(plain(value), allow_nan=False).encode())
        return "json"
    raise TypeError(
        f"Cannot send a {type(value).__name__} as rows. Pass a path, a list of rows, an array or "
        "a data frame; one row is a list of one."
    )


def _is(value: object, module: str, *types: str) -> bool:
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(value, tuple(getattr(loaded, t) for t in types))
