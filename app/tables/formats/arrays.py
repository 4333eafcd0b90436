"""npy and npz, dense or sparse. Nothing is unpickled, and no header is taken on trust."""

import io
import math
import zipfile
from typing import IO, Any, Literal

import numpy as np
import polars as pl
from numpy.lib import format as npy
from scipy import sparse

from app.errors import InvalidData
from app.tables.cells.faults import listing
from app.tables.formats.raw import Raw, damaged, default_names
from app.tables.options import Array, Limits


def read_npy(file: IO[bytes], size: int, name: str, limits: Limits) -> Raw:
    with damaged(name, "an npy file"):
        return from_array(_read_array(file, size, name), name, limits)


def read_npz(archive: zipfile.ZipFile, name: str, limits: Limits) -> Raw:
    members = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}

    def read(key: str) -> Array:
        with archive.open(members[key]) as file:
            return _read_array(file, members[key].file_size, f"{name}, array {key},")

    dense = next((key for key in ("X", "x") if key in members), None)
    if dense or len(members) == 1:
        raw = from_array(read(dense or next(iter(members))), name, limits)
    elif {"data", "indices", "indptr", "shape"} <= members.keys():
        by_column = "format" in members and read("format").astype(str) == "csc"
        parts = (read("data"), read("indices"), read("indptr"))
        raw = _from_sparse(parts, read("shape").tolist(), by_column, name, limits)
    else:
        raise InvalidData(
            f"{name} holds {listing(list(members))}. It needs `X`, or the `data`, `indices`, "
            "`indptr` and `shape` of a CSR matrix; and `y` if it has labels."
        )
    if "y" in members:
        raw.labels = _labels(read("y"), raw)
    return raw


def from_array(array: Array, name: str, limits: Limits) -> Raw:
    """Rows are the first axis. Rows that are matrices are flattened, and their shape is kept."""
    if array.dtype.kind not in "biuf" or array.ndim == 0:
        raise InvalidData(
            f"{name} holds {array.dtype} of shape {array.shape}, not rows of real numbers. "
            "Send text and dates as CSV or Parquet."
        )
    width = math.prod(array.shape[1:])
    limits.check("columns", width, name)
    matrix = _native(array).reshape(len(array), width)
    is_image = array.ndim == 3 or (array.ndim == 4 and array.shape[3] <= 4)
    shape = array.shape[1:] if is_image else None
    return Raw(
        name, default_names(width), len(array), matrix=matrix, named=False, image_shape=shape
    )


def _from_sparse(
    parts: tuple[Array, Array, Array], shape: list[int], by_column: Any, name: str, limits: Limits
) -> Raw:
    n_rows, width = shape
    limits.check("rows", n_rows, name)
    limits.check("features", width, name)
    data, indices, indptr = parts
    if data.dtype.kind not in "biuf" or {indices.dtype.kind, indptr.dtype.kind} - set("iu"):
        raise InvalidData(f"{name} needs real numbers in `data` and whole ones in its indices.")
    if (indptr[1:] < indptr[:-1]).any():
        raise InvalidData(f"{name} has an `indptr` that falls. Save it with scipy's save_npz.")
    layout = sparse.csc_array if by_column else sparse.csr_array
    with np.errstate(over="ignore"):
        matrix = layout((data.astype(np.float32), indices, indptr), shape=(n_rows, width))
    matrix.check_format(full_check=True)
    matrix = matrix.tocsr()
    matrix.sum_duplicates()
    return Raw(name, ["X"], n_rows, matrix=matrix, named=False)


def _read_array(file: IO[bytes], size: int, name: str) -> Array:
    old = npy.read_magic(file) == (1, 0)
    shape, fortran, dtype = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(file)
    if dtype.hasobject:
        raise InvalidData(
            f"{name} is an object array, which only pickle can read. "
            "Convert it with astype(float), or astype(str) for labels."
        )
    claimed, held = math.prod(shape) * max(dtype.itemsize, 1), size - file.tell()
    if claimed > held:
        raise InvalidData(
            f"{name} claims {claimed:,} bytes of shape {shape} but holds {held:,}. Save it again."
        )
    if isinstance(file, io.BufferedReader) and claimed:  # on disk, so it need not be copied
        order: Literal["C", "F"] = "F" if fortran else "C"
        return np.asarray(np.memmap(file, dtype, "c", file.tell(), shape, order))
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)


def _native(array: Array) -> Array:
    """In a type and byte order that every later step can work with."""
    if array.dtype.kind == "b":
        return array.astype(np.uint8)
    if array.dtype.kind == "f":
        with np.errstate(over="ignore"):
            return array.astype(np.float32 if array.itemsize <= 4 else np.float64, copy=False)
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def _labels(y: Array, raw: Raw) -> pl.Series:
    if y.shape not in ((raw.n_rows,), (raw.n_rows, 1)) or y.dtype.kind not in "biufUS":
        raise InvalidData(
            f"{raw.source} has {raw.n_rows:,} rows, but its `y` is {y.dtype} of shape {y.shape}. "
            "It needs one number or text for each row."
        )
    y = y.ravel()
    if y.dtype.kind in "US":
        return pl.Series(
            (y if y.dtype.kind == "U" else np.char.decode(y)).tolist(), dtype=pl.String
        )
    return pl.Series(y if y.dtype.kind == "b" else _native(y))
