"""Answers that a helper makes and the API process sends."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import IO, Concatenate, ParamSpec

from fastapi import Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool

from app.api.bodies import SMALL, Body
from app.api.resources import Resources
from app.api.service import Service
from app.errors import Unavailable

JSON = "application/json"
CHUNK = 256 << 10

P = ParamSpec("P")


@dataclass(frozen=True)
class Payload:
    content: bytes | Path  # a large answer waits among the request's files
    media_type: str = JSON
    headers: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, answer: BaseModel) -> "Payload":
        return cls(answer.model_dump_json(exclude_unset=True).encode())

    def response(self) -> Response:
        if isinstance(self.content, bytes):
            return Response(self.content, headers=self.headers, media_type=self.media_type)
        headers = self.headers | {"Content-Length": str(self.content.stat().st_size)}
        # Opened now, so that it can still be read once the request's files are removed.
        chunks = read_chunks(self.content.open("rb"))
        return StreamingResponse(chunks, headers=headers, media_type=self.media_type)


def spool(chunks: Iterable[bytes], body: Body) -> bytes | Path:
    head, rest = b"", iter(chunks)
    for chunk in rest:
        if len(head := head + chunk) > SMALL:
            with (path := body.folder() / "answer").open("wb") as file:
                file.writelines(chain([head], rest))
            return path
    return head


def read_chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        while chunk := file.read(CHUNK):
            yield chunk


async def batch_response(
    service: Service,
    task: Callable[Concatenate[Resources, Body, P], Payload],
    body: Body,
    *args: P.args,
    **kwargs: P.kwargs,
) -> Response:
    body.folder()  # made by this process, which is the one that removes it
    try:
        payload = await service.batches.run(task, body, *args, **kwargs)
    except Unavailable:
        # With the database down a helper cannot load a model, but this process may hold it.
        payload = await run_in_threadpool(task, service, body, *args, **kwargs)
    return payload.response()
