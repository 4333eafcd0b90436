"""Transactions, and the one place where a database's failures become errors for users."""

import logging
import math
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any, TypeVar

import orjson
import psycopg
import sqlalchemy as sa

from app.errors import SemifitError, StorageFull, Unavailable
from app.store.dialects import Postgres, Sqlite
from app.store.schema import counters

log = logging.getLogger(__name__)

T = TypeVar("T")

# The database failed, not the statement. The drivers' own come from `changes`.
_FAILURES = (
    sa.exc.OperationalError,
    sa.exc.InterfaceError,
    sa.exc.InternalError,
    sa.exc.TimeoutError,
    sqlite3.OperationalError,
    psycopg.OperationalError,
)


class Database:
    def __init__(self, url: str) -> None:
        self.url = url
        self.dialect = (Sqlite if url.startswith("sqlite") else Postgres)(
            url,
            max_overflow=10,
            hide_parameters=True,
            json_serializer=lambda value: to_json(value).decode(),
            json_deserializer=orjson.loads,
        )
        self.engine = self.dialect.engine
        self.now = self.dialect.now
        self._quiet_until = 0.0

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        with self.translated(), self.engine.begin() as connection:
            yield connection

    @contextmanager
    def exclusive(self) -> Iterator[sa.Connection]:
        """A transaction that no other exclusive one overlaps, for checking and then changing.

        These are all short, and SQLite has one writer anyway, so one lock serves for everything.
        """
        with self.transaction() as connection:
            connection.exec_driver_sql(self.dialect.take_lock)
            yield connection

    @contextmanager
    def translated(self) -> Iterator[None]:
        try:
            yield
        except _FAILURES as error:
            raise self._translate(getattr(error, "orig", error)) from error

    def _translate(self, cause: Exception) -> SemifitError:
        if self.dialect.is_disk_full(cause):
            return StorageFull(
                "The database's disk is full, so this was not stored. What was stored before is "
                "intact. Delete models or free some space, then try again."
            )
        # The cause names hosts and users, so it is for the log alone.
        if time.monotonic() > self._quiet_until:
            self._quiet_until = time.monotonic() + 5
            log.warning("database unavailable", extra={"cause": str(cause)})
        return Unavailable("The database cannot be reached just now. Try again shortly.")

    def query(self, statement: sa.Executable) -> list[sa.Row[Any]]:
        with self.transaction() as connection:
            return list(connection.execute(statement))

    def change(self, statement: sa.Executable) -> int:
        """Run one statement that writes, and return how many rows it matched."""
        with self.transaction() as connection:
            return connection.execute(statement).rowcount

    def count_up(self, connection: sa.Connection, counter: str, by: int = 1) -> int:
        upsert = (
            self.dialect.insert(counters)
            .values(name=counter, value=by)
            .on_conflict_do_update(index_elements=["name"], set_={"value": counters.c.value + by})
        )
        return int(connection.execute(upsert.returning(counters.c.value)).scalar_one())

    def settle(self) -> None:
        with self.transaction() as connection:
            self.dialect.settle(connection)

    def watch(self, on_change: Callable[[], None], stop: threading.Event) -> threading.Thread:
        """Call `on_change` soon after any process announces a change, and at times for nothing."""

        def listen() -> None:
            while not stop.is_set():
                try:
                    with self.translated():
                        for _ in self.dialect.changes(stop):
                            on_change()
                except (Unavailable, StorageFull):
                    stop.wait(1)

        thread = threading.Thread(target=listen, name="database-watch", daemon=True)
        thread.start()
        return thread


def outlast_outage(
    action: Callable[[], T],
    seconds: float = math.inf,
    outage: tuple[type[SemifitError], ...] = (Unavailable,),
) -> T:
    """Repeat `action` while it raises an `outage` error, for at most `seconds`."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return action()
        except outage:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.5)


def to_json(value: Any) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS)


def to_datetime(seconds: float) -> datetime:
    return datetime.fromtimestamp(round(seconds, 3), UTC)
