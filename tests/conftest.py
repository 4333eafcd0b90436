"""Fixtures that every folder's tests share. Set SEMIFIT_TEST_POSTGRES_URL to test on Postgres."""

from contextlib import ExitStack, closing

import pytest

from app.jobs.engine import migrate
from app.settings import Settings
from app.store import Store
from tests.support.databases import fresh_database, needs_postgres
from tests.support.processes import Service


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=needs_postgres)], scope="session")
def database_kind(request):
    return request.param


@pytest.fixture
def database_url(database_kind, tmp_path):
    """An empty database of each kind."""
    with fresh_database(database_kind, tmp_path) as url:
        yield url


@pytest.fixture
def settings(database_url, tmp_path):
    return Settings(database_url=database_url, temp_dir=tmp_path, fit_nice=0)


@pytest.fixture
def store(settings):
    """A migrated store on each kind of database."""
    with closing(Store(settings.database_url)) as store:
        migrate(store)
        yield store


@pytest.fixture(scope="session")
def shared_services(tmp_path_factory):
    # Kept here, since pytest would restart a parametrised fixture whenever the kind changes.
    services = {}
    with ExitStack() as stack:

        def service_on(kind):
            if kind not in services:
                folder = tmp_path_factory.mktemp(kind)
                url = stack.enter_context(fresh_database(kind, folder))
                services[kind] = stack.enter_context(Service(url, folder))
            return services[kind]

        yield service_on


@pytest.fixture(scope="session")
def service(shared_services):
    """One `semifit serve` on SQLite, shared by all tests."""
    return shared_services("sqlite")


@pytest.fixture(scope="session")
def each_service(shared_services, database_kind):
    """The shared `semifit serve` on each kind of database."""
    return shared_services(database_kind)


@pytest.fixture
def start_service(tmp_path):
    """Starts a `semifit serve` of the test's own, by default on a SQLite database of its own."""
    with ExitStack() as stack:

        def start(database_url=f"sqlite:///{tmp_path}/semifit.db", **options):
            return stack.enter_context(Service(database_url, tmp_path, **options))

        yield start
