import pytest

from app.store.chunks import BlobWriter
from app.store.jobs import SMALL, Order
from app.store.models import Contents, NewModel


@pytest.fixture
def put(store):
    """Stores bytes as a new blob."""

    def put(data=b"x"):
        writer = BlobWriter(store.database)
        writer.write(data)
        return writer.finish()

    return put


@pytest.fixture
def add_model(store, put):
    def add(name=None, rows=()):
        model = NewModel(name, Contents(predictor=put(), rows=list(rows)), {}, {})
        with store.database.exclusive() as connection:
            return store.models.add(connection, model)

    return add


@pytest.fixture
def add_job(store, put):
    def add(idempotency=None):
        order = Order(None, {"algorithm": "auto"}, None, Contents(rows=[put()]), SMALL)
        with store.database.exclusive() as connection:
            return store.jobs.add(connection, order, [], idempotency).id

    return add
