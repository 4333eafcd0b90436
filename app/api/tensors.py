"""The inference protocol's tensors, as JSON or binary, to and from arrays."""

import math
import struct
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.api.problems import BadRequest, quoted
from app.api.schemas.inference import Datatype, Tensor

DTYPES: dict[Datatype, np.dtype[Any]] = {
    "BOOL": np.dtype("?"),
    "UINT8": np.dtype("<u1"),
    "UINT16": np.dtype("<u2"),
    "UINT32": np.dtype("<u4"),
    "UINT64": np.dtype("<u8"),
    "INT8": np.dtype("<i1"),
    "INT16": np.dtype("<i2"),
    "INT32": np.dtype("<i4"),
    "INT64": np.dtype("<i8"),
    "FP16": np.dtype("<f2"),
    "FP32": np.dtype("<f4"),
    "FP64": np.dtype("<f8"),
    "BYTES": np.dtype(object),
}
DATATYPES = {dtype: datatype for datatype, dtype in DTYPES.items()}
# The JSON values that each kind of array takes. Null is a missing value.
JSON_TYPES: dict[str, set[type]] = {
    "b": {bool},
    "u": {int},
    "i": {int},
    "f": {int, float, type(None)},
    "O": {str, type(None)},
}
LENGTH = struct.Struct("<I")  # comes before each element of a binary BYTES tensor


def read_tensors(tensors: Sequence[Tensor], binary: memoryview) -> dict[str, NDArray[Any]]:
    """`binary` follows the JSON, and holds the binary tensors end to end."""
    arrays = {}
    for tensor in tensors:
        if tensor.name in arrays:
            raise _fault(tensor, "is sent twice")
        if not math.prod(tensor.shape) and any(tensor.shape[:1]):
            raise _fault(tensor, "has rows with nothing in them")
        size = (tensor.parameters or {}).get("binary_data_size")
        if size is None:
            flat = _from_json(tensor)
        elif type(size) is int and 0 <= size <= len(binary):
            flat, binary = _from_binary(tensor, binary[:size]), binary[size:]
        else:
            raise _fault(
                tensor, f"has binary_data_size {quoted(size)}, and {len(binary)} bytes are left"
            )
        if len(flat) != math.prod(tensor.shape) or math.prod(filter(None, tensor.shape)) >> 48:
            raise _fault(tensor, f"has {len(flat)} values, which do not fit shape {tensor.shape}")
        arrays[tensor.name] = flat.reshape(tensor.shape or 1)
    if binary:
        raise BadRequest(f"{len(binary)} bytes after the JSON belong to no input.")
    return arrays


def write_tensor(name: str, array: NDArray[Any], binary: bool) -> tuple[dict[str, Any], bytes]:
    """The tensor's JSON object, and its bytes if it is to be binary."""
    tensor: dict[str, Any] = {"name": name, "shape": array.shape}
    tensor["datatype"] = DATATYPES[array.dtype]
    is_text = array.dtype == object
    if not binary:
        return tensor | {"data": array.tolist() if is_text else array.ravel()}, b""
    if is_text:
        content = b"".join(LENGTH.pack(len(text)) + text for text in map(str.encode, array))
    else:
        content = array.tobytes()
    return tensor | {"parameters": {"binary_data_size": len(content)}}, content


def _from_json(tensor: Tensor) -> NDArray[Any]:
    values, dtype = tensor.data, DTYPES[tensor.datatype]
    if not isinstance(values, list):
        raise _fault(tensor, "needs a list as `data`, or the parameter binary_data_size")
    while (types := set(map(type, values))) == {list}:
        values = [value for row in values for value in row]
    if wrong := types - JSON_TYPES[dtype.kind]:
        value = next(value for value in values if type(value) in wrong)
        raise _fault(tensor, f"is {tensor.datatype} and holds {quoted(value)}")
    try:
        # JSON numbers keep all their digits, so that the answer is the one /predict gives.
        return np.array(values, np.float64 if dtype.kind == "f" else dtype)
    except OverflowError:
        raise _fault(tensor, f"holds a number outside the range of {tensor.datatype}") from None


def _from_binary(tensor: Tensor, content: memoryview) -> NDArray[Any]:
    dtype = DTYPES[tensor.datatype]
    try:
        if tensor.datatype == "BYTES":
            return np.array(list(_texts(content)), object)
        return np.frombuffer(content, dtype)
    except (ValueError, struct.error) as error:
        raise _fault(tensor, f"is not valid binary {tensor.datatype}: {error}") from None


def _texts(content: memoryview) -> Iterator[str]:
    start = 0
    while start < len(content):
        (length,) = LENGTH.unpack_from(content, start)
        start += LENGTH.size + length
        if start > len(content):
            raise ValueError("its last element is cut short")
        yield str(content[start - length : start], "utf-8")


def _fault(tensor: Tensor, fault: str) -> BadRequest:
    return BadRequest(f"Input {quoted(tensor.name)} {fault}.")
