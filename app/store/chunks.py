"""A blob as a file. Each transaction moves a few chunks, so others never wait long for a lock."""

import io
from typing import Any

import sqlalchemy as sa

from app.errors import NotFound
from app.store.database import Database
from app.store.names import new_id
from app.store.schema import blobs, chunks

CHUNK_BYTES = 1 << 20  # part of the stored format
CHUNKS_AT_ONCE = 8
_ABANDONED_AFTER = 3600  # seconds


class BlobWriter(io.RawIOBase):
    """Writes a new blob, which expires unless a job or model claims it."""

    def __init__(self, database: Database) -> None:
        self.id = new_id("blob")
        self._database = database
        self._buffer = bytearray()
        self._stored = 0

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        view = memoryview(data)
        rest = view.cast("B") if view.nbytes else memoryview(b"")
        while len(rest) >= (room := CHUNKS_AT_ONCE * CHUNK_BYTES - len(self._buffer)):
            # A large write goes straight from the caller's memory.
            self._store(self._buffer + rest[:room] if self._buffer else rest[:room])
            self._buffer, rest = bytearray(), rest[room:]
        self._buffer += rest
        return view.nbytes

    def finish(self) -> str:
        self._store(self._buffer)
        self._buffer = bytearray()
        return self.id

    def _store(self, data: bytearray | memoryview) -> None:
        view, first = memoryview(data), self._stored // CHUNK_BYTES
        rows = [
            {"blob_id": self.id, "position": position, "data": view[start : start + CHUNK_BYTES]}
            for position, start in enumerate(range(0, len(view), CHUNK_BYTES), first)
        ]
        state = {
            "size": self._stored + len(view),
            "expires_at": self._database.now + _ABANDONED_AFTER,
        }
        with self._database.transaction() as connection:
            if not self._stored:
                connection.execute(blobs.insert().values(id=self.id, **state))
            else:
                pending = (blobs.c.id == self.id) & (blobs.c.expires_at > 0)
                if not connection.execute(blobs.update().where(pending).values(state)).rowcount:
                    raise NotFound("Storing stalled for an hour and was given up. Try again.")
            if rows:
                connection.execute(chunks.insert(), rows)
        self._stored += len(view)


class BlobReader(io.RawIOBase):
    """Fetches only the chunks that are read, and holds no connection between reads."""

    _SELECT = (
        sa.select(chunks.c.data)
        .where(chunks.c.blob_id == sa.bindparam("id"), chunks.c.position == sa.bindparam("at"))
        .execution_options(binary_results=True)
    )

    def __init__(self, database: Database, blob_id: str) -> None:
        self._database, self._id = database, blob_id
        self._offset = 0
        self._last = (-1, b"")
        self.size: int = self._fetch(sa.select(blobs.c.size).where(blobs.c.id == blob_id))

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        offset += (0, self._offset, self.size)[whence]
        if offset < 0:
            raise OSError("seek before the start of a blob")
        self._offset = offset
        return offset

    def readall(self) -> bytes:
        return self.read(max(0, self.size - self._offset)) or b""

    def readinto(self, buffer: Any) -> int:
        view = memoryview(buffer)
        wanted = max(0, min(view.nbytes, self.size - self._offset))
        done = 0
        while done < wanted:
            position, start = divmod(self._offset, CHUNK_BYTES)
            piece = memoryview(self._chunk(position))[start : start + wanted - done]
            if not piece:
                raise OSError(f"{self._id} is shorter than its recorded size")
            view.cast("B")[done : done + len(piece)] = piece
            done += len(piece)
            self._offset += len(piece)
        return done

    def _chunk(self, position: int) -> bytes:
        if position != self._last[0]:
            self._last = position, self._fetch(self._SELECT, id=self._id, at=position)
        return self._last[1]

    def _fetch(self, select: sa.Select[Any], **values: object) -> Any:
        with self._database.transaction() as connection:
            found = connection.scalar(select, values)
        if found is None:
            raise NotFound("The model was deleted while it was being read.")
        return found
