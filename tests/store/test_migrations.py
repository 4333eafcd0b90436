from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from app.errors import Conflict, Unavailable
from app.jobs.engine import migrate
from app.store import Store
from app.store.migrate import upgrade
from app.store.schema import metadata


def test_migrations_produce_the_declared_schema(settings):
    with closing(Store(settings.database_url)) as store:
        upgrade(store.database)
        with store.database.transaction() as connection:
            assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_store_is_not_ready_until_it_is_migrated(settings):
    with closing(Store(settings.database_url)) as store:
        with pytest.raises(Unavailable):
            store.ping()
        migrate(store)
        store.ping()


def test_a_database_from_a_newer_release_is_refused(store):
    store.database.change(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(Conflict, match="newer semifit"):
        migrate(store)
