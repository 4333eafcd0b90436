"""Writes each part of a multipart form to a named file, which another process can open.

Starlette's own form reader keeps parts in nameless files, and text fields in memory.
"""

from dataclasses import dataclass
from io import BufferedWriter
from pathlib import Path

from python_multipart import MultipartParser
from python_multipart.multipart import parse_options_header

from app.api.problems import BadRequest, quoted
from app.errors import InvalidRequest

MOST_PARTS = 64


@dataclass(frozen=True)
class Part:
    path: Path
    filename: str | None  # None for a text field


class FormWriter:
    def __init__(self, folder: Path, boundary: bytes) -> None:
        self.parts: dict[str, Part] = {}
        self.complete = False
        self._folder = folder
        self._file: BufferedWriter | None = None
        self._headers = bytearray()
        self.parser = MultipartParser(
            boundary,
            {
                "on_header_field": self._add_to_headers,
                "on_header_value": self._add_to_headers,
                "on_header_end": lambda: self._headers.extend(b"\n"),
                "on_headers_finished": self._open_part,
                "on_part_data": self._write,
                "on_part_end": self.close,
                "on_end": self._end,
            },
        )

    def _add_to_headers(self, data: bytes, start: int, end: int) -> None:
        self._headers += data[start:end]

    def _open_part(self) -> None:
        # Each line is a header's name run together with its value.
        lines, self._headers = bytes(self._headers).split(b"\n"), bytearray()
        disposition = next((h for h in lines if h.lower().startswith(b"content-disposition")), b"")
        options = parse_options_header(disposition)[1]
        if b"name" not in options:
            raise BadRequest("A part of the form has no name.")
        name, filename = _printable(options[b"name"]), options.get(b"filename")
        if name in self.parts:
            raise InvalidRequest(
                f"The form has {quoted(name)} twice. Send one file, or a list as JSON text."
            )
        if len(self.parts) == MOST_PARTS:
            raise InvalidRequest(f"The form has more than {MOST_PARTS} fields.")
        path = self._folder / f"part-{len(self.parts)}"
        self.parts[name] = Part(path, None if filename is None else _printable(filename))
        self._file = path.open("wb")

    def _write(self, data: bytes, start: int, end: int) -> None:
        assert self._file is not None
        self._file.write(memoryview(data)[start:end])

    def _end(self) -> None:
        self.complete = True

    def close(self) -> None:
        if self._file is not None:
            self._file.close()


def _printable(name: bytes) -> str:
    return "".join(filter(str.isprintable, name.decode(errors="replace")))[:200]
