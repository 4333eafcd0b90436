"""The stored format: an uncompressed zip of `manifest.json` and `.npy` arrays. No pickle."""

import io
import math
import zipfile
from collections.abc import Mapping
from tokenize import TokenError
from typing import IO, Any, TypeAlias

import orjson
from numpy.lib import format as npy
from numpy.typing import NDArray

from app.errors import InvalidData
from app.store.database import to_json

# Raise this when a change would make an older release misread a file, keep reading the older
# versions, and record a fixture for the new one (see tests/store/test_formats.py).
FORMAT_VERSION = 1
_MANIFEST = "manifest.json"

# Named sections, each a JSON tree and the arrays it refers to.
Sections: TypeAlias = Mapping[str, tuple[Any, Mapping[str, NDArray[Any]]]]


def write_archive(sections: Sections, file: IO[bytes]) -> None:
    trees = {section: tree for section, (tree, _) in sections.items()}
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(_MANIFEST, to_json({"semifit_format": FORMAT_VERSION, "sections": trees}))
        for section, (_, arrays) in sections.items():
            for name, array in arrays.items():
                with archive.open(f"{section}/{name}.npy", "w", force_zip64=True) as member:
                    npy.write_array(member, array, version=(1, 0), allow_pickle=False)


def read_archive(file: IO[bytes]) -> Sections:
    """Trusts nothing in the file: the arrays never take more memory than it has bytes."""
    size = file.seek(0, io.SEEK_END)
    try:
        with zipfile.ZipFile(file) as archive:
            members = archive.infolist()
            if any(member.compress_type != zipfile.ZIP_STORED for member in members):
                raise ValueError("its contents were compressed after the export")
            if sum(member.file_size for member in members) > size:
                raise ValueError("it claims to hold more than its size")
            manifest = orjson.loads(archive.read(_MANIFEST))
            if (version := manifest["semifit_format"]) != FORMAT_VERSION:
                raise InvalidData(
                    f"The model has format version {version!r:.20}, and this semifit reads "
                    f"version {FORMAT_VERSION}. Upgrade semifit."
                )
            sections: dict[str, tuple[Any, dict[str, NDArray[Any]]]]
            sections = {section: (tree, {}) for section, tree in manifest["sections"].items()}
            for member in members:
                if member.filename != _MANIFEST:
                    section, _, name = member.filename.removesuffix(".npy").partition("/")
                    sections[section][1][name] = _read_array(archive, member)
            return sections
    except _DAMAGE as error:
        raise InvalidData(f"The file is not an intact semifit model: {error!s:.200}.") from error


# What zipfile, numpy and the manifest's lookups raise for damaged or foreign contents.
_DAMAGE = (
    *(zipfile.BadZipFile, OSError, EOFError, RuntimeError, OverflowError),
    *(ValueError, LookupError, TypeError, AttributeError, SyntaxError, TokenError),
)


def _read_array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> NDArray[Any]:
    with archive.open(member) as file:
        if npy.read_magic(file) != (1, 0):
            raise ValueError(f"{member.filename} has a foreign header")
        shape, _, dtype = npy.read_array_header_1_0(file)
        if dtype.kind not in "biuf":
            raise ValueError(f"{member.filename} does not hold numbers")
        if math.prod(shape) * dtype.itemsize != member.file_size - file.tell():
            raise ValueError(f"{member.filename} does not have the shape that it claims")
        file.seek(0)
        return npy.read_array(file, allow_pickle=False)
