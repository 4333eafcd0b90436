"""Limits, logs, metrics and outages."""

import socket
from contextlib import suppress

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.api.support import APPLE, as_csv, fit_fruit, fruit_rows, new_name, ok, predict, refusal
from tests.conftest import needs_postgres
from tests.support.databases import PrivatePostgres
from tests.support.processes import Service, wait_until

FIELDS = {"labeled": fruit_rows(9), "id_column": "id", "algorithm": "elm"}


@pytest.fixture(scope="module")
def exported(http):
    return http.get(f"/models/{fit_fruit(http)['id']}/export").content


@pytest.fixture(scope="module")
def limited(tmp_path_factory, exported):
    """No worker, so jobs stay queued; small limits; and a cache that holds two models."""
    folder = tmp_path_factory.mktemp("limited")
    settings = {
        "max_queued_jobs": 2,
        "max_upload_bytes": 5_000_000,
        "max_json_bytes": 300_000,
        "model_cache_bytes": int(2.5 * len(exported)),
        "allowed_hosts": "api",
        "allowed_origins": "https://app.example",
    }
    with Service(f"sqlite:///{folder}/semifit.db", folder, worker=False, **settings) as service:
        yield service


def metric(http, name, **labels):
    families = text_string_to_metric_families(http.get("/metrics").text)
    samples = (sample for family in families for sample in family.samples if sample.name == name)
    return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())


def import_model(http, exported, **fields):
    return ok(http.post("/models/import", files={"file": exported}, data=fields), 201)["id"]


def test_a_full_queue_is_a_429_but_a_retry_still_finds_its_job(limited):
    http, key = limited.http, {"Idempotency-Key": new_name()}
    first = ok(http.post("/fit", json=FIELDS, headers=key | {"Prefer": "wait=0.1"}), 202)
    second = ok(http.post("/fit", json=FIELDS), 202)
    assert (first["status"], metric(http, "semifit_queue_depth")) == ("queued", 2)
    for body in ({"json": FIELDS}, {"files": {"labeled": as_csv(fruit_rows(30_000))}}):
        assert refusal(response := http.post("/fit", **body), 429)
        assert int(response.headers["retry-after"]) > 0
    assert ok(http.post("/fit", json=FIELDS, headers=key), 202)["id"] == first["id"]
    for job in (first, second):
        assert ok(http.post(f"/jobs/{job['id']}/cancel"))["status"] == "cancelled"
    assert metric(http, "semifit_queue_depth") == 0


def test_bodies_past_a_limit_are_a_413_and_leave_no_file(limited):
    http, large = limited.http, b" " * 400_000
    assert "UPLOAD" in refusal(http.post("/inspect", files={"labeled": large * 15}), 413)
    assert "JSON" in refusal(http.post("/inspect", content=large), 413)
    assert "JSON" in refusal(http.post("/predict", content=iter([large[:1000]] * 400)), 413)
    in_form = http.post("/inspect", files={"labeled": b"a"}, data={"labels": large})
    assert "JSON" in refusal(in_form, 413)
    assert not list(limited.folder.glob("semifit-uploads/*"))


def test_an_abandoned_upload_is_removed(limited):
    def files():
        return list(limited.folder.glob("semifit-uploads/*"))

    with socket.create_connection(("127.0.0.1", limited.port)) as connection:
        head = b"POST /inspect HTTP/1.1\r\nHost: localhost\r\nContent-Length: 290000\r\n\r\n"
        connection.sendall(head + b" " * 200_000)
        wait_until(files)
    wait_until(lambda: not files())
    assert "Traceback" not in limited.log()


def test_the_cache_stays_within_its_bytes_and_drops_deleted_models(limited, exported):
    http = limited.http
    models = [import_model(http, exported) for _ in range(4)]
    for model in models * 2:
        assert ok(predict(http, model))["model_id"] == model
    assert len(exported) <= metric(http, "semifit_model_cache_bytes") <= 2.5 * len(exported)
    for model in models:
        ok(http.delete(f"/models/{model}"), 204)
    assert metric(http, "semifit_model_cache_bytes") == 0


def test_named_hosts_and_origins_are_let_in(limited):
    headers = {"Host": "api:8000", "Origin": "https://app.example"}
    response = limited.http.get("/jobs", headers=headers)
    assert ok(response)
    assert response.headers["access-control-allow-origin"] == "https://app.example"


def test_requests_go_on_after_helpers_are_killed(limited):
    ok(limited.http.post("/inspect", json=FIELDS))
    helpers = [process for process in limited.family()[1:] if process.ppid() != limited.process.pid]
    assert helpers
    for helper in helpers:
        helper.kill()
    with suppress(psutil.NoSuchProcess):
        wait_until(lambda: not any(helper.is_running() for helper in helpers))
    wait_until(lambda: limited.http.post("/inspect", json=FIELDS).is_success, seconds=20)


def test_another_process_sees_changes_without_being_told(service, exported, start_service):
    other, name = start_service(service.database_url, worker=False).http, new_name()
    first = import_model(service.http, exported, name=name)
    assert ok(predict(other, name))["model_id"] == first
    second = import_model(service.http, exported, name=name)
    wait_until(lambda: ok(predict(other, name))["model_id"] == second, seconds=5)
    ok(service.http.delete(f"/models/{first}"), 204)
    wait_until(lambda: predict(other, first).status_code == 404, seconds=5)


def test_logs_join_a_request_to_its_job(service):
    request_id = new_name()
    response = service.http.post("/fit", json=FIELDS, headers={"X-Request-ID": request_id})
    assert response.headers["x-request-id"] == request_id
    (accepted,) = (e for e in service.events("job accepted") if e["request_id"] == request_id)
    assert accepted["job_id"] == response.json()["id"]
    unsafe = service.http.get("/health", headers={"X-Request-ID": 'a "b"'})
    assert unsafe.headers["x-request-id"].isalnum()


def test_metrics_count_by_route(http, table_model):
    def counts():
        return [
            metric(http, "semifit_requests_total", route="/predict", status="200"),
            metric(http, "semifit_requests_total", route="/models/{model}", status="404"),
            metric(http, "semifit_request_seconds_count", route="/predict"),
        ]

    before = counts()
    predict(http, table_model["id"])
    http.get("/models/nobody")
    assert counts() == [count + 1 for count in before]
    assert metric(http, "semifit_fit_seconds_count") >= 1
    assert metric(http, "semifit_workers") == 1


@needs_postgres
def test_loaded_models_predict_through_an_outage(start_service, exported):
    with PrivatePostgres() as postgres:
        http = start_service(postgres.url, worker=False).http
        import_model(http, exported, name="fruit")
        before = ok(predict(http, "fruit"))
        postgres.crash()

        for call in ("GET /ready", "GET /models", "DELETE /models/fruit@1"):
            assert refusal(response := http.request(*call.split()), 503)
            assert "retry-after" in response.headers
        assert refusal(http.post("/fit", json=FIELDS), 503)
        assert ok(http.get("/health"))
        assert metric(http, "semifit_database_up") == 0
        assert ok(predict(http, "fruit")) == before
        assert ok(predict(http, "fruit@1", [APPLE] * 100))["predictions"] == ["apple"] * 100

        postgres.start()
        wait_until(lambda: http.get("/ready").is_success)
        assert ok(http.post("/fit", json=FIELDS), 202)["status"] == "queued"
