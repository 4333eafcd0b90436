"""Real deaths, freezes, outages and shortages."""

import shutil
import signal
import subprocess
import time
from dataclasses import replace

import pytest

from app.errors import StorageFull, Unavailable
from app.jobs import requests
from app.store.database import outlast_outage
from tests.support.databases import PrivatePostgres, needs_postgres, stored_bytes
from tests.support.fits import clusters, fit_body, slow_body
from tests.support.processes import is_gone, wait_until


def attempts(worker, job_id):
    return [e["attempt"] for e in worker.events("job started") if e["job_id"] == job_id]


def test_a_job_passes_from_worker_to_worker(start, database_url):
    # They also migrate an empty database all at once.
    caller, *workers = start(database_url, workers=2, worker_timeout_seconds=2)
    job_id = caller.solving(caller.submit(slow_body()))
    first, second = sorted(workers, key=lambda worker: not attempts(worker, job_id))

    frozen_fit = first.busiest_fit()
    with caller.store.database.exclusive():  # so that it is not frozen holding SQLite's lock
        first.signal_group(signal.SIGSTOP)
    wait_until(lambda: attempts(second, job_id) == [2])
    first.signal_group(signal.SIGCONT)
    wait_until(lambda: is_gone(frozen_fit), seconds=5)

    family = second.family()
    second.process.kill()
    wait_until(lambda: all(map(is_gone, family)), seconds=10)
    wait_until(lambda: attempts(first, job_id) == [1, 3])

    caller.solving(job_id)
    assert first.stop() == 0
    assert caller.store.jobs.get(job_id).status == "queued"
    assert caller.store.workers.known() == set()
    assert '"level":"error"' not in first.log()


def test_a_fit_past_its_time_fails_alone(start):
    caller, _ = start(fit_seconds=2)
    job = caller.ended(caller.submit(slow_body()))
    assert job.error["type"].endswith("timed-out")
    assert "SEMIFIT_FIT_SECONDS" in job.error["detail"]
    wait_until(lambda: stored_bytes(caller.store) == 0, seconds=10)
    caller.fit(fit_body())


def test_a_fit_that_outgrows_its_estimate_fails_alone(start, monkeypatch):
    caller, _ = start(fit_memory_bytes="400MB")
    read = requests.read_dataset

    def understate(*arguments):
        dataset, table = read(*arguments)
        return replace(dataset, n_rows=20), table

    with monkeypatch.context() as patch:
        patch.setattr(requests, "read_dataset", understate)
        greedy = caller.submit(slow_body())
    modest = caller.submit(fit_body())
    assert caller.ended(greedy).error["type"].endswith("out-of-memory")
    assert caller.ended(modest).status == "succeeded"


@needs_postgres
def test_jobs_outlast_a_database_crash(start):
    with PrivatePostgres() as postgres:
        caller, worker = start(postgres.url, worker_timeout_seconds=2)
        body = fit_body(4000, algorithm="laprls", params={"landmarks": 2000})
        running, queued = caller.submit(body), caller.submit(body)
        wait_until(lambda: attempts(worker, running))
        postgres.crash()
        with pytest.raises(Unavailable):
            caller.store.ping()
        with pytest.raises(Unavailable):
            caller.submit(fit_body())
        time.sleep(2.5)  # past the worker's timeout
        postgres.start()
        outlast_outage(caller.store.ping, seconds=30)
        assert [caller.ended(job_id).status for job_id in (running, queued)] == ["succeeded"] * 2
        assert attempts(worker, running) == [1]
        caller.fit(fit_body())


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=24m", "tmpfs", disk]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("mounting a small file system needs root on Linux")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_full_disk_gives_a_clear_error_and_damages_nothing(small_disk, start):
    caller, _ = start(f"sqlite:///{small_disk}/semifit.db")
    model, rows = caller.fit(fit_body()), clusters(20)[0].tolist()
    before = caller.predict(model, rows).probabilities
    filler = small_disk / "filler"
    filler.write_bytes(bytes(shutil.disk_usage(small_disk).free - 3_000_000))

    with pytest.raises(StorageFull):
        caller.submit(fit_body(3000, 1000))
    large_model = fit_body(20, 400, algorithm="elm", params={"nodes": 5000})
    assert caller.ended(caller.submit(large_model)).error["type"].endswith("storage-full")
    assert (caller.predict(model, rows).probabilities == before).all()

    filler.unlink()
    caller.fit(fit_body())
    with caller.store.database.transaction() as connection:
        assert connection.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"
