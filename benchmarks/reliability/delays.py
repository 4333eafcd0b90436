"""How soon a cancel or a worker's death takes effect, and how fast the store is.

python -m benchmarks.reliability.delays
"""

import time
from contextlib import closing

import numpy as np

from app.store import Store
from app.store.chunks import BlobWriter
from benchmarks.reliability.common import parser_for, print_table, workplace
from tests.support.fits import slow_body
from tests.support.processes import Service, Worker, is_gone, wait_until


def run(kind):
    with workplace(kind) as (url, folder, _):
        return faults(url, folder) | storage(url)


def storage(url):
    data, times = np.random.default_rng(0).integers(0, 256, 55_000_000, np.uint8), []
    with closing(Store(url)) as store:
        for _ in range(3):
            started, writer = time.perf_counter(), BlobWriter(store.database)
            writer.write(data)
            blob_id, written = writer.finish(), time.perf_counter()
            store.blobs.open(blob_id).readinto(data)
            times.append((written - started, time.perf_counter() - written))
    return {"55 MB: storing, loading": ", ".join(map(ms, np.median(times, axis=0)))}


def faults(url, folder):
    with (
        Service(url, folder, worker=False) as api,
        Worker(url, folder) as one,
        Worker(url, folder) as other,
    ):

        def running_fit():
            job_id = api.http.post("/fit", json=slow_body()).json()["id"]
            (worker,) = wait_until(lambda: [w for w in (one, other) if job_id in w.log()])
            time.sleep(0.5)
            return job_id, worker

        job_id, worker = running_fit()
        process, started = worker.busiest_fit(), time.perf_counter()
        api.http.post(f"/jobs/{job_id}/cancel").raise_for_status()
        wait_until(lambda: is_gone(process), every=0.005)
        cancel = time.perf_counter() - started

        job_id, worker = running_fit()
        worker.kill()
        started = time.perf_counter()
        wait_until(lambda: job_id in (one if worker is other else other).log())
        takeover = time.perf_counter() - started
    return {"cancel to process gone": ms(cancel), "`kill -9` to takeover": f"{takeover:.1f} s"}


def ms(seconds):
    return f"{1000 * seconds:.0f} ms"


if __name__ == "__main__":
    print_table({kind: run(kind) for kind in parser_for(__doc__).parse_args().database})
