from dataclasses import replace

import pytest

from app.errors import Conflict, InvalidRequest, NotFound
from app.store import Idempotency, schema
from app.store.jobs import DAY, MAX_INTERRUPTIONS
from app.store.models import NewModel
from tests.support.databases import stored_bytes


@pytest.fixture
def succeed(store, put):
    def succeed(attempt):
        contents = replace(attempt.order.data, predictor=put())
        return store.jobs.succeed(attempt, NewModel("iris", contents, {}, {"warnings": []}))

    return succeed


def test_a_superseded_attempt_changes_nothing(store, add_job, succeed):
    job_id = add_job()
    old, new = store.jobs.start(job_id), store.jobs.start(job_id)
    assert not store.jobs.is_wanted(old)
    before = store.jobs.get(job_id)
    store.jobs.report(old, "solve", 0.5)
    store.jobs.hand_back(old)
    store.jobs.fail(old, {"detail": "late"})
    with pytest.raises(Conflict):
        succeed(old)
    assert store.jobs.get(job_id) == before

    model_id = succeed(new)
    with pytest.raises(Conflict):
        succeed(new)
    assert store.jobs.start(job_id) is None
    assert store.jobs.get(job_id).model_id == model_id
    assert store.models.versions("iris") == [1]
    buckets, _ = store.jobs.fit_times()
    assert buckets[-1] == (float("inf"), 1)


def test_cancelling_ends_the_attempt_and_frees_the_data(store, add_job, succeed):
    job_id = add_job()
    attempt = store.jobs.start(job_id)
    assert store.jobs.cancel(job_id) == store.jobs.cancel(job_id)
    assert not store.jobs.is_wanted(attempt)
    store.blobs.purge()
    assert stored_bytes(store) == 0
    with pytest.raises(Conflict):
        succeed(attempt)


def test_a_job_that_has_succeeded_cannot_be_cancelled(store, add_job, succeed):
    job_id = add_job()
    succeed(store.jobs.start(job_id))
    with pytest.raises(Conflict, match="succeeded"):
        store.jobs.cancel(job_id)


def test_deaths_use_up_attempts_but_hand_backs_do_not(store, add_job):
    job_id = add_job()
    for _ in range(2 * MAX_INTERRUPTIONS):
        store.jobs.hand_back(store.jobs.start(job_id))
    assert store.jobs.get(job_id).status == "queued"
    assert all(store.jobs.start(job_id) for _ in range(MAX_INTERRUPTIONS))
    assert store.jobs.start(job_id) is None
    assert store.jobs.get(job_id).error["type"].endswith("interrupted")


def test_an_idempotency_key_holds_for_a_day_and_for_one_content(store, add_job):
    def replay(fingerprint):
        with store.database.transaction() as connection:
            return store.jobs.replay(connection, Idempotency("key\0", fingerprint))

    job_id = add_job(Idempotency("key\0", "same"))
    assert replay("same").id == job_id
    with pytest.raises(InvalidRequest, match=job_id):
        replay("other")
    store.database.change(schema.jobs.update().values(created_at=store.database.now - DAY - 1))
    assert replay("other") is None


def test_only_jobs_that_ended_long_ago_are_forgotten(store, add_job):
    old, recent, waiting = add_job(), add_job(), add_job()
    store.jobs.cancel(old)
    age = schema.jobs.update().where(schema.jobs.c.id == old)
    store.database.change(age.values(finished_at=store.database.now - 3 * DAY))
    store.jobs.cancel(recent)
    store.jobs.forget(older_than_days=2)
    assert [job.id for job in store.jobs.page(None, 10, None).items] == [waiting, recent]
    assert [job.id for job in store.jobs.page("queued", 10, None).items] == [waiting]
    assert store.jobs.counts()["cancelled"] == 1
    with pytest.raises(NotFound):
        store.jobs.get(old)
