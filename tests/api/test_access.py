import socket

import pytest

from tests.api.support import fit_fruit, ok, predict, refusal
from tests.support.processes import Service

FULL, OTHER, PREDICT_ONLY = "full-key-5521", "other-key-9034", "predict-key-7788"


@pytest.fixture(scope="module")
def keyed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keyed")
    keys = {"api_keys": f"{FULL}, {OTHER}", "predict_keys": PREDICT_ONLY, "log_level": "debug"}
    with Service(f"sqlite:///{folder}/semifit.db", folder, worker=False, **keys) as service:
        yield service


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def test_every_call_but_the_probes_needs_a_key(keyed):
    open_paths = set()
    for path, methods in ok(keyed.http.get("/openapi.json"))["paths"].items():
        for method in methods:
            response = keyed.http.request(method, path)
            if response.status_code == 401:
                assert response.headers["www-authenticate"] == "Bearer"
            else:
                open_paths.add(path)
    assert open_paths == {"/health", "/ready", "/v2/health/live", "/v2/health/ready"}
    for page in ("/", "/console/main.js", "/docs", "/docs/assets/swagger-ui.css"):
        assert keyed.http.get(page).status_code == 200


def test_only_a_whole_key_is_accepted_and_none_is_logged(keyed):
    for key in (FULL, OTHER):
        ok(keyed.http.get("/models", headers=bearer(key) | {"Host": "any.example"}))
    for wrong in (f"Bearer {FULL[:-1]}", f"Bearer {FULL}x", "Bearer", f"Basic {FULL}", FULL):
        detail = refusal(keyed.http.get("/models", headers={"Authorization": wrong}), 401)
        assert "5521" not in detail
    assert keyed.events("request")
    assert "key-" not in keyed.log()


def test_a_predict_only_key_only_predicts(keyed, http):
    exported = http.get(f"/models/{fit_fruit(http)['id']}/export").content
    imported = keyed.http.post("/models/import", files={"file": exported}, headers=bearer(FULL))
    model, key = ok(imported, 201)["id"], bearer(PREDICT_ONLY)
    assert ok(predict(keyed.http, model, headers=key))["predictions"] == ["apple"]
    assert ok(keyed.http.get(f"/v2/models/{model}/ready", headers=key))["ready"]
    for call in ("POST /fit", "GET /models", f"DELETE /models/{model}", "GET /metrics"):
        assert "predictions alone" in refusal(keyed.http.request(*call.split(), headers=key), 403)


def test_the_key_is_checked_before_the_body_is_sent(keyed):
    with socket.create_connection(("127.0.0.1", keyed.port), timeout=30) as connection:
        connection.sendall(b"POST /fit HTTP/1.1\r\nHost: x\r\nContent-Length: 1000000\r\n\r\n")
        assert connection.recv(100).startswith(b"HTTP/1.1 401")


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:8000", "127.0.0.1:1", "[::1]:8000"])
def test_without_keys_loopback_names_and_their_own_pages_are_let_in(http, host):
    ok(http.get("/jobs", headers={"Host": host, "Origin": f"http://{host}"}))


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "localhost.other.example"},
        {"Host": "localhost:80@other.example"},
        {"Host": "other.example", "Origin": "http://other.example"},
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_without_keys_other_sites_get_only_the_probes(http, headers):
    assert "SEMIFIT_ALLOWED_" in refusal(http.get("/jobs", headers=headers), 403)
    assert refusal(predict(http, "any", headers=headers), 403)
    ok(http.get("/ready", headers=headers))


def test_the_console_may_load_nothing_from_outside(http):
    for page in ("/", "/console/main.js"):
        assert http.get(page).headers["content-security-policy"].startswith("default-src 'self'")
