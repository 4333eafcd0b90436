"""Everything that is kept, in one SQLite or Postgres database.

`Store` is the SQL. What blobs hold is the business of `data` and `predictor`, which are
imported by name, so that a process with no use for numerical libraries does not load them.
"""

import sqlalchemy as sa

from app.errors import Unavailable
from app.store.blobs import Blobs
from app.store.database import Database
from app.store.jobs import Idempotency, Job, Jobs
from app.store.models import ModelRecord, Models
from app.store.paging import Page
from app.store.workers import Workers

__all__ = ["Idempotency", "Job", "ModelRecord", "Page", "Store"]


class Store:
    """Connects when first used, and may be shared between threads."""

    def __init__(self, url: str) -> None:
        self.database = Database(url)
        self.blobs = Blobs(self.database)
        self.models = Models(self.database, self.blobs)
        self.jobs = Jobs(self.database, self.blobs, self.models)
        self.workers = Workers(self.database)

    def ping(self) -> None:
        """Raise `Unavailable` unless the database can be reached and has been migrated."""
        try:
            self.models.revision()
        except sa.exc.ProgrammingError as error:
            raise Unavailable("The database has not been migrated.") from error

    def close(self) -> None:
        self.database.engine.dispose()
