"""The life of large values: written in many transactions, then claimed in one small one.

A blob is never changed. It is freed when the last job or model that claimed it is gone.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from typing import IO, TypeAlias, cast

import sqlalchemy as sa

from app.errors import NotFound, StorageFull, Unavailable
from app.store.chunks import CHUNKS_AT_ONCE, BlobReader, BlobWriter
from app.store.database import Database
from app.store.schema import blob_uses, blobs, chunks

# Stores what its argument writes to a file, and returns the new blob's id.
Put: TypeAlias = Callable[[Callable[[IO[bytes]], object]], str]

_DISCARDED = 0


class Blobs:
    def __init__(self, database: Database) -> None:
        self._database = database

    def open(self, blob_id: str) -> IO[bytes]:
        return cast(IO[bytes], BlobReader(self._database, blob_id))

    @contextmanager
    def staging(self) -> Iterator[Put]:
        """Write blobs, and free again those that are not claimed inside the block."""
        written = []

        def put(write: Callable[[IO[bytes]], object]) -> str:
            writer = BlobWriter(self._database)
            written.append(writer.id)
            write(cast(IO[bytes], writer))
            return writer.finish()

        try:
            yield put
        finally:
            unclaimed = blobs.c.id.in_(written) & (blobs.c.expires_at > 0)
            with suppress(Unavailable, StorageFull):  # they expire anyway
                if self._database.query(sa.select(blobs.c.id).where(unclaimed)):
                    self._database.change(_discard(unclaimed))
                    self.purge()

    def claim(self, connection: sa.Connection, owner_id: str, blob_ids: Collection[str]) -> None:
        keep = blobs.update().where(
            blobs.c.id.in_(blob_ids), blobs.c.expires_at.is_distinct_from(_DISCARDED)
        )
        if connection.execute(keep.values(expires_at=None)).rowcount < len(blob_ids):
            raise NotFound("The data was deleted meanwhile, with the last model that used it.")
        uses = [{"owner_id": owner_id, "blob_id": blob_id} for blob_id in blob_ids]
        connection.execute(blob_uses.insert(), uses)

    def release(self, connection: sa.Connection, owner_id: str) -> None:
        """Discard what only this owner used. `purge` then frees the space."""
        owned = blob_uses.delete().where(blob_uses.c.owner_id == owner_id)
        released = set(connection.scalars(owned.returning(blob_uses.c.blob_id)))
        used = sa.select(blob_uses.c.blob_id).where(blob_uses.c.blob_id.in_(released))
        if unused := released - set(connection.scalars(used)):
            connection.execute(_discard(blobs.c.id.in_(unused) | blobs.c.source_id.in_(unused)))

    def derive(self, blob_id: str, source_id: str, name: str) -> None:
        """Keep a new blob for as long as its source, unless that has one by this name."""
        with self._database.exclusive() as connection:
            alive = sa.exists().where(blobs.c.id == source_id, blobs.c.expires_at.is_(None))
            taken = sa.exists().where(blobs.c.source_id == source_id, blobs.c.name == name)
            new = (blobs.c.id == blob_id) & (blobs.c.expires_at > 0)
            if connection.scalar(sa.select(alive & ~taken)):
                keep = blobs.update().values(expires_at=None, source_id=source_id, name=name)
                connection.execute(keep.where(new))

    def derived(self, source_id: str) -> dict[str, str]:
        """The ids of a blob's derived blobs, by name."""
        select = sa.select(blobs.c.name, blobs.c.id).where(blobs.c.source_id == source_id)
        return {row.name: row.id for row in self._database.query(select)}

    def purge(self) -> None:
        """Free the space of discarded and abandoned blobs."""
        expired = blobs.c.expires_at < self._database.now
        for (blob_id,) in self._database.query(sa.select(blobs.c.id).where(expired)):
            if not self._database.change(_discard(blobs.c.id == blob_id, expired)):
                continue  # claimed at the last moment, or purged by another process
            own = chunks.c.blob_id == blob_id
            some = sa.select(chunks.c.position).where(own).limit(CHUNKS_AT_ONCE)
            delete_some = chunks.delete().where(own, chunks.c.position.in_(some))
            while self._database.change(delete_some) == CHUNKS_AT_ONCE:
                pass
            self._database.change(blobs.delete().where(blobs.c.id == blob_id))


def _discard(*conditions: sa.ColumnElement[bool]) -> sa.Update:
    return blobs.update().where(*conditions).values(expires_at=_DISCARDED)
