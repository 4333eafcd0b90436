import io

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from app.errors import NotFound
from app.store import chunks, schema
from tests.support.databases import stored_bytes


@pytest.fixture
def tiny_chunks(monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 7)


@settings(
    derandomize=True,
    deadline=None,
    max_examples=30,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    writes=st.lists(st.binary(max_size=150), max_size=5),
    reads=st.lists(st.tuples(st.integers(0, 400), st.integers(-1, 200)), max_size=5),
)
def test_a_blob_behaves_like_a_file(store, tiny_chunks, writes, reads):
    writer = chunks.BlobWriter(store.database)
    writer.writelines(writes)
    blob = store.blobs.open(writer.finish())
    plain = io.BytesIO(b"".join(writes))
    assert blob.read() == plain.read()
    for offset, size in reads:
        assert blob.seek(offset) == plain.seek(offset)
        assert blob.read(size) == plain.read(size)
        assert blob.tell() == plain.tell()
    assert blob.seek(0, io.SEEK_END) == plain.seek(0, io.SEEK_END)


def test_an_array_of_many_chunks_comes_back_whole(store, put):
    array = np.random.default_rng(0).random((1100, 1000))
    back = np.empty_like(array)
    assert store.blobs.open(put(array.data)).readinto(back.data) == array.nbytes
    assert (back == array).all()


def test_a_failed_write_leaves_nothing(store, tiny_chunks):
    def write_and_fail(file):
        file.write(bytes(500))
        assert stored_bytes(store) > 0
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError), store.blobs.staging() as put:
        put(write_and_fail)
    assert stored_bytes(store) == 0


def test_an_abandoned_blob_is_purged_only_once_it_has_expired(store, put, add_model):
    abandoned = put(bytes(100))
    store.blobs.purge()
    assert stored_bytes(store) == 100
    store.database.change(schema.blobs.update().values(expires_at=1))
    store.blobs.purge()
    assert stored_bytes(store) == 0
    with pytest.raises(NotFound):
        add_model(rows=[abandoned])


def derive_from(store, source, name):
    with store.blobs.staging() as put:
        store.blobs.derive(put(lambda file: file.write(b"more")), source, name)


def test_shared_rows_and_what_was_derived_go_with_their_last_model(store, put, add_model):
    rows = put(bytes(1000))
    first, second = add_model(rows=[rows]), add_model(rows=[rows])
    derived = put(bytes(50))
    store.blobs.derive(derived, rows, "graph")
    derive_from(store, rows, "graph")
    assert store.blobs.derived(rows) == {"graph": derived}

    store.models.delete(first)
    assert stored_bytes(store) == 1000 + 50 + 1
    reader = store.blobs.open(rows)
    store.models.delete(second)
    assert stored_bytes(store) == 0
    with pytest.raises(NotFound, match="deleted"):
        reader.read()

    derive_from(store, rows, "late")
    assert stored_bytes(store) == 0
