import os
import secrets
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest
import sqlalchemy as sa

POSTGRES_URL = os.environ.get("SEMIFIT_TEST_POSTGRES_URL")
needs_postgres = pytest.mark.skipif(not POSTGRES_URL, reason="SEMIFIT_TEST_POSTGRES_URL is not set")
_SCRIPT = Path(__file__).parents[2] / ".ci" / "postgres"


@contextmanager
def fresh_database(kind, folder):
    """The URL of an empty database: a file in `folder`, or one on the tests' Postgres server."""
    if kind == "sqlite":
        yield f"sqlite:///{folder}/semifit.db"
        return
    name = f"semifit_test_{secrets.token_hex(6)}"
    with psycopg.connect(POSTGRES_URL, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        try:
            yield sa.make_url(POSTGRES_URL).set(database=name).render_as_string(hide_password=False)
        finally:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


class PrivatePostgres:
    """A server of one's own, to crash and start again."""

    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory(prefix="semifit-postgres-")
        self.start()
        return self

    def __exit__(self, *_):
        if self.running:
            self.crash()
        self._folder.cleanup()

    def start(self):
        self.url, self.running = self._run("start").strip(), True

    def crash(self):
        self._run("stop")
        self.running = False

    def _run(self, action):
        done = subprocess.run([_SCRIPT, action, self._folder.name], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout


def stored_bytes(store):
    """How much all blobs take."""
    return store.database.query(sa.text("SELECT sum(length(data)) FROM chunks"))[0][0] or 0
