"""Takes a request's body off the wire, into memory if it is small and onto disk if not."""

import asyncio
import errno
import shutil
import tempfile
import zlib
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from fastapi import Request
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header
from starlette.requests import ClientDisconnect

from app.api.forms import FormWriter, Part
from app.api.problems import BadRequest, UnsupportedMedia, quoted
from app.errors import StorageFull, TooLarge
from app.settings import Settings

SMALL = 128 << 10  # bytes that the event loop can parse without holding up other requests
INFLATE_STEP = 256 << 10


@dataclass
class Body:
    """What was received. It holds no large value, so it is cheap to hand to another process."""

    upload_dir: Path
    content: bytes | Path = b""
    parts: dict[str, Part] | None = None  # of a form, in place of `content`
    _folder: Path | None = field(default=None, repr=False)

    @property
    def in_memory(self) -> bool:
        return self.parts is None and isinstance(self.content, bytes)

    def folder(self) -> Path:
        """A place for this request's files, which goes when the request ends."""
        if self._folder is None:
            with disk_space():
                self.upload_dir.mkdir(parents=True, exist_ok=True)
                self._folder = Path(tempfile.mkdtemp(dir=self.upload_dir))
        return self._folder

    def read(self) -> bytes:
        return self.content if isinstance(self.content, bytes) else self.content.read_bytes()

    async def __aenter__(self) -> "Body":
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._folder is not None:
            await asyncio.to_thread(shutil.rmtree, self._folder, ignore_errors=True)


def header(request: Request, name: bytes, default: str = "") -> str:
    """As `request.headers.get`, which is too slow for a one-row prediction."""
    for key, value in request.scope["headers"]:
        if key == name:
            return str(value.decode("latin-1"))
    return default


async def receive_fields(request: Request, body: Body, settings: Settings) -> None:
    """Fill `body` from a request that is JSON or a multipart form."""
    content_type = header(request, b"content-type", "application/json")
    media_type = content_type.partition(";")[0].strip().lower()
    if media_type == "application/json":
        await receive_bytes(request, body, settings, "max_json_bytes")
    elif media_type == "multipart/form-data":
        await _receive_form(_chunks(request, settings, "max_upload_bytes"), body, content_type)
    else:
        raise UnsupportedMedia(
            f"The body is {quoted(media_type)}. Send `Content-Type: application/json`, "
            "or files in a multipart form (curl's -F)."
        )


async def receive_bytes(request: Request, body: Body, settings: Settings, limit: str) -> None:
    """`limit` names the setting that bounds the body."""
    length = int(header(request, b"content-length", "0"))
    if 0 < length <= SMALL and not header(request, b"content-encoding"):
        check_size(length, settings, limit)
        body.content = await _whole(request)
        return
    chunks, head = _chunks(request, settings, limit), b""
    async for chunk in chunks:
        head += chunk
        if len(head) > SMALL:
            break
    else:
        body.content = head
        return
    with disk_space():
        body.content = body.folder() / "body"
        with body.content.open("wb") as file:
            file.write(head)
            await _pour(chunks, file.write)


async def _whole(request: Request) -> bytes:
    """As `request.body`, without the cost of its generator."""
    content = b""
    while (message := await request.receive())["type"] == "http.request":
        content += bytes(message["body"])
        if not message.get("more_body"):
            return content
    raise ClientDisconnect


async def _receive_form(chunks: AsyncIterator[bytes], body: Body, content_type: str) -> None:
    boundary = parse_options_header(content_type)[1].get(b"boundary")
    if not boundary:
        raise BadRequest("The form's Content-Type names no boundary.")
    try:
        with disk_space(), closing(FormWriter(body.folder(), boundary)) as form:
            await _pour(chunks, form.parser.write)
    except FormParserError as error:
        raise BadRequest(f"The multipart form is malformed: {error}.") from error
    if not form.complete:
        raise BadRequest("The multipart form ends before its last boundary.")
    body.parts = form.parts


async def _pour(chunks: AsyncIterator[bytes], write: Callable[[bytes], object]) -> None:
    async for chunk in chunks:
        # In a thread, since a busy disk may make a write wait.
        await asyncio.to_thread(write, chunk)


@contextmanager
def disk_space() -> Iterator[None]:
    """Turns a full disk under a request's files into an error that says so."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise StorageFull(
            "The disk for temporary files is full. Free some space, or move SEMIFIT_TEMP_DIR."
        ) from error


def check_size(size: int, settings: Settings, limit: str, subject: str = "The body") -> None:
    for name in (limit, "max_upload_bytes"):
        if size > (most := getattr(settings, name)):
            raise TooLarge(
                f"{subject} is larger than the limit of {most:,} bytes. Send rows as a file, "
                f"compressed if need be, or raise SEMIFIT_{name.upper()}."
            )


async def _chunks(request: Request, settings: Settings, limit: str) -> AsyncIterator[bytes]:
    """The body as it arrives, decompressed, and refused as soon as it is past the limit."""
    check_size(int(header(request, b"content-length", "0")), settings, limit)
    chunks: AsyncIterator[bytes] = request.stream()
    if (encoding := header(request, b"content-encoding", "identity")) != "identity":
        chunks = _inflated(chunks, encoding, settings.max_expansion)
    size = 0
    async for chunk in chunks:
        if chunk:
            check_size(size := size + len(chunk), settings, limit)
            yield chunk


async def _inflated(
    chunks: AsyncIterator[bytes], encoding: str, expansion: int
) -> AsyncIterator[bytes]:
    if encoding.lower() not in ("gzip", "deflate"):
        raise UnsupportedMedia(f"Content-Encoding is {quoted(encoding)}. Use gzip or deflate.")
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)  # tells the two apart by their header
    allowed = 64 * INFLATE_STEP
    try:
        async for chunk in chunks:
            allowed += expansion * len(chunk)
            while not inflater.eof and (plain := inflater.decompress(chunk, INFLATE_STEP)):
                chunk, allowed = inflater.unconsumed_tail, allowed - len(plain)
                if allowed < 0:
                    raise TooLarge(
                        f"The body grows more than {expansion} times when decompressed. "
                        "Send it uncompressed, or raise SEMIFIT_MAX_EXPANSION."
                    )
                yield plain
    except zlib.error as error:
        raise BadRequest(f"The body is not valid {encoding}: {error}.") from error
    if not inflater.eof:
        raise BadRequest(f"The {encoding} body is cut short.")
