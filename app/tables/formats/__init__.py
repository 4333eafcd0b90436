"""Any upload → raw columns. A file's format is told from its content, never from its name."""

import gzip
import io
import re
import zipfile
from typing import IO, Any

from charset_normalizer import from_bytes

from app.errors import InvalidData
from app.tables.formats.arrays import read_npy, read_npz
from app.tables.formats.delimited import read_delimited
from app.tables.formats.excel import read_excel
from app.tables.formats.parquet import read_parquet
from app.tables.formats.raw import Raw, Wanted, damaged
from app.tables.formats.records import read_json, read_rows, to_cells
from app.tables.options import Limits, Rows, Source

_FORMATS = "Send CSV or TSV (gzipped too), xlsx, Parquet, JSON, JSON Lines, npy or npz."
_JSON = re.compile(rb'\s*(\[\s*([\[\]{"0-9-]|null|true|false|NaN)|\{\s*["}]|//)')
_UNREAD = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file",
    b"\x28\xb5\x2f\xfd": "compressed with zstd",
    b"\xfd7zXZ": "compressed with xz",
    b"BZh91AY": "compressed with bzip2",
    b"\x1f\x8b": "gzipped twice",
    b"%PDF": "a PDF",
    b"```": "wrapped in a Markdown code fence (```)",
}


def read_source(source: Source, wanted: Wanted, labels: list[Any] | None = None) -> Raw:
    if isinstance(source, Rows):
        raw = read_rows(source.rows, source.name, wanted.limits)
    else:
        with source.path.open("rb") as file:
            zipped = file.peek(2).startswith(b"\x1f\x8b")
            content = _gunzip(file, source.name, wanted.limits) if zipped else file
            raw = _read_file(content, source.name, wanted)
    wanted.limits.check("rows", raw.n_rows, raw.source)
    wanted.limits.check("columns", len(raw.names), raw.source)
    if labels is not None:
        if len(labels) != raw.n_rows:
            raise InvalidData(
                f"{raw.source} has {raw.n_rows:,} rows, but `labels` has {len(labels):,}. "
                "Send one label for each row, with null for an unlabeled one."
            )
        raw.labels = to_cells(labels)
    return raw


def _read_file(file: IO[bytes], name: str, wanted: Wanted) -> Raw:
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    start = file.read(8)
    file.seek(0)
    if start.startswith(b"\x93NUMPY"):
        return read_npy(file, size, name, wanted.limits)
    if start.startswith(b"PAR1") and b"\x15" in start:
        return read_parquet(file, size, name, wanted.limits)
    if start.startswith(b"PK\x03\x04"):
        return _read_zip(file, size, name, wanted)
    for magic, what in _UNREAD.items():
        if start.startswith(magic):
            raise InvalidData(f"{name} is {what}. {_FORMATS}")
    text = _utf8(file.read(), name)
    if _JSON.match(text):
        return read_json(text, name, wanted.limits)
    return read_delimited(text, name, wanted)


def _read_zip(file: IO[bytes], size: int, name: str, wanted: Wanted) -> Raw:
    with damaged(name, "an xlsx or npz file"), zipfile.ZipFile(file) as archive:
        members = archive.infolist()
        wanted.limits.check_expansion(size, sum(member.file_size for member in members), name)
        if "xl/workbook.xml" in archive.namelist():
            return read_excel(archive, file, size, name, wanted)
        if any(member.filename.endswith(".npy") for member in members):
            return read_npz(archive, name, wanted.limits)
    raise InvalidData(f"{name} is a zip archive, but neither xlsx nor npz. {_FORMATS}")


def _gunzip(file: IO[bytes], name: str, limits: Limits) -> IO[bytes]:
    content = io.BytesIO()
    with damaged(name, "a gzip file"), gzip.open(file) as stream:
        while block := stream.read(1 << 20):
            content.write(block)
            # Against the bytes read so far, so that a bomb is stopped near its start.
            limits.check_expansion(file.tell(), content.tell(), name)
    return content


def _utf8(data: bytes, name: str) -> bytes:
    """The text as UTF-8 with plain line ends."""
    try:
        # Valid UTF-8 is never guessed at: the guess reads a column of `€` as Windows-1252.
        data = data if data.isascii() else data.decode("utf-8-sig").encode()
    except UnicodeDecodeError:
        # The default threshold is for prose, and refuses tables with a sign in every row.
        text = from_bytes(data, threshold=0.5, cp_isolation=["utf_16", "cp1252"]).best()
        if text is None:
            raise InvalidData(
                f"{name} does not look like text in UTF-8, UTF-16 or Windows-1252. "
                f"If it is text, save it as UTF-8. {_FORMATS}"
            ) from None
        data = str(text).encode()
    data = data.removesuffix(b"\x1a")  # the end-of-file mark of DOS
    if b"\0" in data:  # padding that fixed-width exports leave
        data = data.replace(b"\0", b"")
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data
