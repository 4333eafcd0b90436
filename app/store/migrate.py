"""Bring a database's tables up to date."""

from pathlib import Path

import sqlalchemy as sa
from alembic.config import Config
from alembic.util import CommandError

from alembic import command
from app.errors import Conflict
from app.store.database import Database

# The wheel carries the repository's `alembic` folder inside this package.
_IN_WHEEL = Path(__file__).with_name("migrations")
SCRIPTS = _IN_WHEEL if _IN_WHEEL.exists() else Path(__file__).parents[2] / "alembic"


def upgrade(database: Database) -> None:
    """Processes that start together take turns, and the later ones find nothing to do."""
    try:
        with database.exclusive() as connection:
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(SCRIPTS).replace("%", "%%"))
            command.upgrade(config, "head")
    except CommandError as error:
        raise Conflict(
            f"The database belongs to a newer semifit or to another program ({error}). "
            "Upgrade semifit, or set SEMIFIT_DATABASE_URL to another database."
        ) from error
    except sa.exc.DatabaseError as error:
        raise Conflict(f"SEMIFIT_DATABASE_URL cannot be used: {error.orig}") from error
