from contextlib import ExitStack, closing

import pytest

from tests.support.databases import fresh_database
from tests.support.jobs import Caller
from tests.support.processes import Worker


@pytest.fixture(scope="module")
def worker(database_kind, tmp_path_factory):
    """One worker for a module's tests, on each kind of database."""
    folder = tmp_path_factory.mktemp("worker")
    with (
        fresh_database(database_kind, folder) as url,
        Worker(url, folder, worker_timeout_seconds=4) as worker,
    ):
        yield worker


@pytest.fixture
def caller(worker):
    with closing(Caller(worker.database_url)) as caller:
        yield caller
        for job_id in caller.store.jobs.unfinished():
            caller.store.jobs.cancel(job_id)


@pytest.fixture
def start(tmp_path):
    """Starts workers together on a database, and returns a caller and the workers."""
    with ExitStack() as stack:

        def start(url=f"sqlite:///{tmp_path}/semifit.db", workers=1, **settings):
            started = [Worker(url, tmp_path, **settings).launch() for _ in range(workers)]
            for worker in started:
                stack.callback(worker.kill)
            for worker in started:
                worker.wait_until_ready()
            return stack.enter_context(closing(Caller(url))), *started

        yield start
