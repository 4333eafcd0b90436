"""Around every request: an id, a log line, metrics, and an answer whatever goes wrong."""

import logging
import random
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from http import HTTPMethod
from urllib.parse import quote

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api.access import PREDICTION, PROBES
from app.api.problems import BadRequest, error_response
from app.api.resources import Resources
from app.errors import Unavailable
from app.logs import log_context

REQUEST_ID = re.compile(rb"[\w.:-]{1,100}")
LATENCY_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10, 60)
POLLED = PROBES | {"/metrics"}
METHODS = frozenset(method.value for method in HTTPMethod)

log = logging.getLogger(__name__)


class Observing:
    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        self.app = app
        requests = Counter(
            "semifit_requests", "Answers sent.", ["method", "route", "status"], registry=registry
        )
        latency = Histogram(
            "semifit_request_seconds",
            "From a request's headers to the end of its answer.",
            ["method", "route"],
            registry=registry,
            buckets=LATENCY_BUCKETS,
        )
        self._requests, self._latency = cache(requests.labels), cache(latency.labels)
        ProcessCollector(registry=registry)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        started, status, request_id = time.perf_counter(), 0, _request_id(scope)

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [
                    *message["headers"],
                    (b"x-request-id", request_id.encode()),
                    (b"x-content-type-options", b"nosniff"),
                ]
            await send(message)

        with log_context(request_id=request_id):
            try:
                await self.app(scope, receive, send_with_id)
            except Exception as error:
                if status:  # too late for another answer, so the server drops the connection
                    raise
                if isinstance(error, ClientDisconnect):
                    error = BadRequest("The connection closed before the body had arrived.")
                await error_response(error, scope["path"])(scope, receive, send_with_id)
            finally:
                self._record(scope, status, time.perf_counter() - started)
        return None

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        # Labels come from fixed sets, so that callers cannot make new series at will.
        method = scope["method"] if scope["method"] in METHODS else "other"
        route, path = getattr(scope.get("route"), "path", "other"), scope["path"]
        self._requests(method, route, status).inc()
        self._latency(method, route).observe(seconds)
        # A log line would be a good part of a prediction's cost.
        routine = status == 200 and (PREDICTION.fullmatch(path) or path in POLLED)
        level = logging.DEBUG if routine else logging.INFO
        if log.isEnabledFor(level):
            fields = {"method": method, "path": quote(path[:300], safe="/@"), "status": status}
            log.log(level, "request", extra=fields | {"ms": round(1000 * seconds, 1)})


class StateCollector(Collector):
    """Figures that are read when they are scraped. Those of jobs are the same in every process."""

    def __init__(self, resources: Resources) -> None:
        self._resources = resources

    def collect(self) -> Iterator[Metric]:
        of_jobs: list[Metric] = []
        with suppress(Unavailable):
            of_jobs = list(self._of_jobs())
        yield from of_jobs
        yield GaugeMetricFamily("semifit_database_up", "1 if it can be reached.", bool(of_jobs))
        cached = self._resources.cache.nbytes
        yield GaugeMetricFamily("semifit_model_cache_bytes", "Models held in memory.", cached)

    def _of_jobs(self) -> Iterator[Metric]:
        store = self._resources.store
        counts = store.jobs.counts()
        yield GaugeMetricFamily("semifit_queue_depth", "Jobs that wait.", counts["queued"])
        jobs = GaugeMetricFamily("semifit_jobs", "Jobs on record.", labels=["status"])
        for status, count in counts.items():
            jobs.add_metric([status], count)
        yield jobs
        yield GaugeMetricFamily("semifit_workers", "Workers that are alive.", store.workers.count())
        buckets, seconds = store.jobs.fit_times()
        yield HistogramMetricFamily(
            "semifit_fit_seconds",
            "From a successful job's start to its end.",
            [(str(float(bound)).replace("inf", "+Inf"), count) for bound, count in buckets],
            seconds,
        )


def _request_id(scope: Scope) -> str:
    """The caller's own, so that its logs and these can be joined, or else a new one."""
    for name, value in scope["headers"]:
        if name == b"x-request-id" and REQUEST_ID.fullmatch(value):
            return str(value.decode())
    return f"{random.getrandbits(64):016x}"
