"""What is refused before it is queued."""

from contextlib import closing

import pytest

from app.errors import InvalidRequest, LimitExceeded, NotFound, QueueFull
from app.jobs.memory import container_limits
from app.jobs.requests import upload_limits
from app.settings import Settings
from app.store import Idempotency
from app.tables import Limits
from tests.support.databases import stored_bytes
from tests.support.fits import fit_body, slow_body
from tests.support.jobs import Caller


@pytest.fixture
def caller(store, settings):
    with closing(Caller(settings.database_url, max_queued_jobs=2)) as caller:
        yield caller


def test_bad_requests_store_nothing(caller):
    for options, cause in [
        ({"algorithm": "mrelm"}, "mr-elm"),
        ({"name": "a b"}, "name"),
        ({"new_labels": {"20": "a"}}, "needs `base`"),
        ({"class_prior": {"a": 1, "b": 1}}, "share for 'c'"),
        ({"class_weight": {"d": 2}}, "names 'd'"),
        ({"class_weight": "balanced", "labels": [n / 7 for n in range(15)]}, "regression"),
    ]:
        with pytest.raises(InvalidRequest, match=cause):
            caller.submit(fit_body(**options))
    with pytest.raises(NotFound):
        caller.submit({"base": "nothing"})
    assert stored_bytes(caller.store) == 0


def test_a_full_queue_refuses_new_jobs_but_not_retries(caller):
    key = Idempotency("key", "content")
    first = caller.submit(fit_body(), key)
    caller.submit(fit_body())
    with pytest.raises(QueueFull):
        caller.submit(fit_body())
    assert caller.submit(fit_body(), key) == first
    caller.store.jobs.cancel(first)
    caller.submit(fit_body())


def test_a_fit_that_no_worker_has_the_memory_for_is_refused(caller):
    caller.store.workers.beat("little", 60, 50_000_000)
    with pytest.raises(LimitExceeded, match="memory"):
        caller.submit(slow_body())
    caller.store.workers.beat("large", 60, 50_000_000_000)
    caller.submit(slow_body())


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/pod/box", {"pod/box/memory.max": "max", "pod/memory.max": "512"}),
        ("0::/", {"memory.max": "512"}),
        ("4:memory:/docker/box\n1:cpu:/", {"memory/memory.limit_in_bytes": "512"}),
    ],
)
def test_container_limits_are_found(tmp_path, membership, files):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert container_limits(tmp_path) == [512]


def test_the_settings_default_to_the_readers_limits():
    assert upload_limits(Settings(database_url="sqlite:///unused.db")) == Limits()
