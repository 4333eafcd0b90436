"""All that differs between SQLite and Postgres."""

import sqlite3
import threading
from collections.abc import Iterator
from typing import Any

import psycopg
import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite


class Sqlite:
    insert = staticmethod(sqlite.insert)
    now = sa.literal_column("((julianday('now') - 2440587.5) * 86400.0)", sa.Double)
    take_lock = "BEGIN IMMEDIATE"

    def __init__(self, url: str, **options: Any) -> None:
        connect_args = {"timeout": 30, "isolation_level": "IMMEDIATE"}
        self.engine = sa.create_engine(url, connect_args=connect_args, **options)
        sa.event.listen(self.engine, "connect", self._configure)

    @staticmethod
    def _configure(connection: sqlite3.Connection, _: object) -> None:
        connection.executescript(
            """
            PRAGMA page_size = 16384;  -- fewer pages to a chunk
            PRAGMA journal_mode = WAL;
            PRAGMA wal_autocheckpoint = 8192;  -- seldom, since `settle` does it unhurried
            PRAGMA journal_size_limit = 134217728;
            PRAGMA synchronous = FULL;
            PRAGMA foreign_keys = ON;
            PRAGMA secure_delete = FAST;  -- or a delete writes as much as it frees
            """
        )

    @staticmethod
    def is_disk_full(error: Any) -> bool:
        return bool(error.sqlite_errorname in ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE"))

    def settle(self, connection: sa.Connection) -> None:
        """Copy the log into the database, so that no request has to."""
        connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)").all()

    def announce(self, connection: sa.Connection) -> None:
        """Nothing to do, since `changes` sees every commit."""

    def changes(self, stop: threading.Event) -> Iterator[None]:
        with self.engine.connect() as connection:
            # Straight to the driver, where asking takes microseconds.
            cursor, seen = connection.connection.cursor(), None
            while not stop.wait(0.015):
                cursor.execute("PRAGMA data_version")
                if (version := cursor.fetchall()) != seen:
                    seen = version
                    yield


class Postgres:
    insert = staticmethod(postgresql.insert)
    now = sa.literal_column("date_part('epoch', clock_timestamp())", sa.Double)
    take_lock = f"SELECT pg_advisory_xact_lock({int.from_bytes(b'semifit')})"

    def __init__(self, url: str, **options: Any) -> None:
        # A server that vanishes without closing its connections must not hang ours.
        patience = {"connect_timeout": "3", "keepalives_idle": "10", "tcp_user_timeout": "20000"}
        full_url = sa.make_url(url)
        full_url = full_url.set(query={**patience, **full_url.query})
        self.engine = sa.create_engine(full_url, pool_pre_ping=True, **options)
        sa.event.listen(self.engine, "connect", self._configure)
        sa.event.listen(self.engine, "before_cursor_execute", self._choose_format, named=True)

    @staticmethod
    def _configure(connection: psycopg.Connection, _: object) -> None:
        # A process frozen inside a transaction loses its locks.
        connection.execute("SET idle_in_transaction_session_timeout = '10s'")
        connection.commit()

    @staticmethod
    def _choose_format(cursor: Any, context: Any, **_: object) -> None:
        if context.execution_options.get("binary_results"):  # bytes come as hex otherwise
            cursor.format = psycopg.pq.Format.BINARY

    @staticmethod
    def is_disk_full(error: Any) -> bool:
        return isinstance(error, psycopg.errors.DiskFull)

    def settle(self, connection: sa.Connection) -> None:
        """Nothing to do, since the server makes its own checkpoints."""

    def announce(self, connection: sa.Connection) -> None:
        connection.exec_driver_sql("NOTIFY semifit")

    def changes(self, stop: threading.Event) -> Iterator[None]:
        with self.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.exec_driver_sql("LISTEN semifit")
            driver: Any = connection.connection.driver_connection
            try:
                yield  # for what happened while nobody listened
                while not stop.is_set():
                    if list(driver.notifies(timeout=0.5, stop_after=1)):
                        yield
            finally:
                connection.invalidate()  # a listener must not go back to the pool
