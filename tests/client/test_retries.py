import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from semifit_client import Client, Unavailable, Unreachable

from tests.support.processes import Worker, free_port


@pytest.fixture
def proxy(service):
    """Forwards POSTs to the service, after playing its `faults`: "lose" an answer, or a status."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            fault = server.faults.pop(0) if server.faults else None
            if isinstance(fault, int):
                self.answer(fault, b"<h1>Busy</h1>", {"Retry-After": "1"})
                return
            answer = service.http.post(self.path, content=body, headers=self.headers.items())
            server.forwarded += 1
            if fault != "lose":
                self.answer(answer.status_code, answer.content, {})

        def answer(self, status, body, headers):
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.faults, server.forwarded = [], 0
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_a_lost_answer_does_not_queue_a_second_fit(client, proxy):
    proxy.faults = ["lose", "lose"]
    job = Client(proxy.url).submit("examples/few.csv", name="client-once", algorithm="rls")
    assert proxy.forwarded == 3
    assert [found.id for found in client.jobs() if found.name == "client-once"] == [job.id]


def test_an_evaluation_is_repeated_only_if_it_had_no_effect(client, proxy, rows):
    model = client.fit(rows, algorithm="rls")
    proxy.faults = [429, "lose"]
    began = time.monotonic()
    with pytest.raises(Unreachable):
        Client(proxy.url).evaluate(model, rows[:12])
    assert time.monotonic() - began >= 1, "Retry-After was ignored"
    assert len(client.model(model).evaluations) == 1


def test_retries_end(proxy):
    proxy.faults = [503] * 10
    with pytest.raises(Unavailable, match="503"):
        Client(proxy.url, retry_for=1.9).predict("any", [[1]])
    assert 8 <= len(proxy.faults) < 10


def test_ready(client):
    assert client.ready()
    assert not Client(f"http://127.0.0.1:{free_port()}").ready()


def test_a_wait_survives_a_killed_server(start_service, rows):
    service = start_service(worker=False)
    client = Client(service.url, retry_for=0)
    job = client.submit(rows, algorithm="laprls")
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(client.wait, job, timeout=120)
        time.sleep(0.5)
        service.kill()
        service.start()
        assert waiting.running()
        with Worker(service.database_url, service.folder):
            assert waiting.result().data.labeled == 12
