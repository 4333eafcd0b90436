"""Submit jobs while processes are killed, frozen and restarted, then audit what is stored.

python -m benchmarks.reliability.faults [--jobs 200] [--rounds 3] [--seed 0]
"""

import itertools
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress

import httpx

from app.store import Store
from benchmarks.reliability.chaos import Chaos
from benchmarks.reliability.common import fit, parser_for, print_table, workplace
from tests.support.fits import clusters, fit_body
from tests.support.processes import Service, Worker, wait_until

VARIANTS = 4  # of the data, so that a mix-up between jobs would show
PROBE = clusters(5, seed=99)[0].tolist()


def run(kind, jobs=200, rounds=3, seed=0, n_apis=2, worker_timeout=2):
    """Returns what happened. Raises AssertionError if anything was lost, doubled or damaged."""
    settings = {"worker_timeout_seconds": worker_timeout, "fit_threads": 1}
    with workplace(kind) as (url, folder, postgres), ExitStack() as stack:
        apis = [Service(url, folder, worker=False, **settings) for _ in range(n_apis)]
        workers = [Worker(url, folder, **settings) for _ in range(2)]
        commands = [*apis, *workers]
        for command in commands:
            stack.callback(command.launch().kill)
        for command in commands:
            command.wait_until_ready()
        expected = [predict(apis[0], fit(apis[0], body(n))["model_id"]) for n in range(VARIANTS)]

        chaos = Chaos(apis, workers, postgres, seed, longest_freeze=2 * worker_timeout)
        callers = Callers(apis, jobs)
        stack.callback(callers.stop)
        for _ in range(rounds):
            chaos.deal_round(pause=lambda: callers.send_more(jobs // (9 * rounds)))
        callers.send_more(jobs)
        for command in commands:
            command.wait_until_ready()
        accepted = callers.accepted()

        store = stack.enter_context(closing(Store(url)))
        wait_until(lambda: not store.jobs.unfinished(), seconds=60 + 2 * jobs, every=0.2)
        outcomes = audit(store, apis[0], accepted, expected)
        started = Counter(e["job_id"] for worker in workers for e in worker.events("job started"))
        for command in commands:
            assert not command.events("chore failed") + command.events("fit crashed")
        return {
            "jobs accepted": len(accepted),
            "jobs succeeded": outcomes["succeeded"],
            "jobs failed as interrupted too often": outcomes["failed"],
            "jobs that took more than one attempt": sum(n > 1 for n in started.values()),
            "requests retried": callers.retries,
            **dict(sorted(chaos.dealt.items())),
        }


def body(number):
    return fit_body(1000, labeled=30, data_seed=number % VARIANTS)


def predict(api, model):
    answer = api.http.post("/predict", json={"model": model, "rows": PROBE})
    return answer.raise_for_status().json()["probabilities"]


class Callers:
    """Each job is retried under one Idempotency-Key, at one API after another, until accepted."""

    def __init__(self, apis, jobs):
        self.retries = 0
        self._apis, self._numbers = apis, iter(range(jobs))
        self._pool, self._sent = ThreadPoolExecutor(4), []
        self._stop = threading.Event()

    def send_more(self, count):
        """Returns once one of them is accepted, so that a fault meets work at every stage."""
        sent = [self._pool.submit(self._send, n) for n in itertools.islice(self._numbers, count)]
        self._sent += sent
        if sent:
            sent[0].result(timeout=180)

    def accepted(self):
        return [future.result(timeout=180) for future in self._sent]

    def stop(self):
        self._stop.set()

    def _send(self, number):
        request = body(number) | {"name": f"fit-{number}"}
        headers = {"Idempotency-Key": str(number)}
        for turn in itertools.count(number):
            api = self._apis[turn % len(self._apis)]
            with suppress(httpx.TransportError):
                answer = api.http.post("/fit", json=request, headers=headers, timeout=3)
                if answer.status_code not in (429, 503):
                    return answer.raise_for_status().json()["id"]
            self.retries += 1
            if self._stop.wait(0.3):
                return None
        return None


def audit(store, api, accepted, expected):
    counts = store.jobs.counts()
    assert sum(counts.values()) == len(set(accepted)) + VARIANTS, f"a job too many: {counts}"
    outcomes = Counter()
    for number, job_id in enumerate(accepted):
        job, versions = store.jobs.get(job_id), store.models.versions(f"fit-{number}")
        outcomes[job.status] += 1
        if job.status == "succeeded":
            assert versions == [1], f"{job_id} made versions {versions}"
            found, right = predict(api, job.model_id), expected[number % VARIANTS]
            assert found == right, f"job {number} answers {found}, not {right}"
            for part in ("unlabeled", "suspects"):  # these read the rows and the findings
                api.http.get(f"/models/{job.model_id}/{part}").raise_for_status()
        else:
            assert job.error["type"].endswith("interrupted") and not versions, job
    return outcomes


if __name__ == "__main__":
    parser = parser_for(__doc__)
    parser.add_argument("--jobs", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    print_table({kind: run(kind, given.jobs, given.rounds, given.seed) for kind in given.database})
    print("\nNo job was lost, none made two models, and every model gave the fault-free answers.")
