"""`semifit serve` as an operator meets it."""

import logging
import os
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import orjson
import pytest

from app.commands import remove_stale
from app.logs import configure_logs, log_context
from app.settings import Settings
from benchmarks.reliability.common import WAIT, fit
from tests.support.fits import clusters, fit_body, slow_body
from tests.support.processes import SEMIFIT, is_gone, wait_until

REQUEST = {"model": "kept", "rows": clusters(9)[0].tolist()}


def test_jobs_and_models_outlive_the_worker_and_the_service(start_service):
    service = start_service()
    fit(service, fit_body(name="kept"))
    before = service.http.post("/predict", json=REQUEST).raise_for_status().json()
    job_id = service.http.post("/fit", json=slow_body()).json()["id"]

    def attempts():
        return [e["attempt"] for e in service.events("job started") if e["job_id"] == job_id]

    wait_until(attempts)
    next(p for p in service.family() if "spawn_main" in " ".join(p.cmdline())).kill()
    wait_until(lambda: attempts() == [1, 2])

    family = service.family()
    with ThreadPoolExecutor() as pool:
        held = pool.submit(service.http.get, f"/jobs/{job_id}", headers=WAIT)
        time.sleep(0.5)
        assert service.stop(signal.SIGINT) == 0
    assert held.result().json()["status"] in ("queued", "running")
    wait_until(lambda: all(map(is_gone, family)), seconds=10)
    assert service.events("job handed back")
    assert "Traceback" not in service.log()

    service.start()
    assert service.http.post("/predict", json=REQUEST).json() == before
    wait_until(lambda: attempts() == [1, 2, 3])

    family = service.family()
    service.process.kill()
    wait_until(lambda: all(map(is_gone, family)), seconds=10)


def refusal(tmp_path, *arguments, **variables):
    env = os.environ | {"SEMIFIT_DATABASE_URL": f"sqlite:///{tmp_path}/x.db"} | variables
    done = subprocess.run(
        [SEMIFIT, *arguments], env=env, capture_output=True, text=True, timeout=60
    )
    assert done.returncode == 1 and "Traceback" not in done.stderr
    return done.stderr


def test_it_will_not_listen_beyond_loopback_without_keys(tmp_path):
    assert "SEMIFIT_API_KEYS" in refusal(tmp_path, "serve", "--host", "0.0.0.0", "--port", "0")


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert f"port {port}" in refusal(tmp_path, "serve", "--port", port)


def test_a_wrong_setting_is_named_but_not_shown(tmp_path):
    message = refusal(tmp_path, "worker", SEMIFIT_DATABASE_URL="mysql://me:secret@localhost/db")
    assert "SEMIFIT_DATABASE_URL" in message and "secret" not in message


def test_a_file_that_is_no_database_is_left_alone(tmp_path):
    (tmp_path / "x.db").write_text("precious notes\n" * 99)
    assert "not a database" in refusal(tmp_path, "worker")
    assert (tmp_path / "x.db").read_text() == "precious notes\n" * 99


def test_settings_are_read_as_people_write_them(monkeypatch):
    monkeypatch.setenv("SEMIFIT_DATABASE_URL", "postgres://me:secret@localhost/db")
    monkeypatch.setenv("SEMIFIT_API_KEYS", "secret-1, secret-2,")
    monkeypatch.setenv("SEMIFIT_FIT_MEMORY_BYTES", "2GiB")
    monkeypatch.setenv("SEMIFIT_FIT_THREADS", "")
    settings = Settings()
    assert settings.database_url == "postgresql+psycopg://me:secret@localhost/db"
    assert settings.api_keys == ["secret-1", "secret-2"]
    assert (settings.fit_memory_bytes, settings.fit_threads) == (2 << 30, None)
    assert "secret" not in repr(settings)


def test_only_stale_uploads_are_removed(tmp_path):
    for name in ("abandoned", "arriving"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "upload").touch()
        os.utime(tmp_path / name, (0, 0))
    os.utime(tmp_path / "abandoned" / "upload", (0, 0))
    remove_stale(tmp_path)
    assert [entry.name for entry in tmp_path.iterdir()] == ["arriving"]


@pytest.mark.parametrize("style", ["json", "text"])
def test_an_event_is_one_line_with_its_ids(style, capsys, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    configure_logs(Settings(database_url="sqlite:///unused.db", log_format=style))
    logging.captureWarnings(False)
    with log_context(request_id="r1"), log_context(job_id="j1"):
        logging.getLogger("app.test").info("happened", extra={"column": "two\nlines"})
    (line,) = capsys.readouterr().err.splitlines()
    assert all(orjson.dumps(value).decode() in line for value in ("r1", "j1", "two\nlines"))
