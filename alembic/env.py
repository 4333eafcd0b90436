"""Runs migrations: at start-up on the service's connection, or from the `alembic` command."""

import sqlalchemy as sa

from alembic import context
from app.settings import Settings
from app.store.database import Database
from app.store.schema import metadata


def is_ours(name: str | None, kind: str, parents: object) -> bool:
    """In SQLite the job engine's tables sit beside ours, and autogenerate would drop them."""
    return kind != "table" or name in metadata.tables


def run(connection: sa.Connection) -> None:
    context.configure(
        connection, target_metadata=metadata, include_name=is_ours, render_as_batch=True
    )
    context.run_migrations()


if "connection" in context.config.attributes:
    run(context.config.attributes["connection"])
else:
    with Database(Settings().database_url).exclusive() as connection:
        run(connection)
