"""What the job engine and the store add to a fit, and how soon faults are answered.

python -m benchmarks.reliability.delays
"""

import statistics
import time
from contextlib import closing

import numpy as np

from app.store import Store
from app.store.chunks import BlobWriter
from benchmarks.reliability.common import fit, parser_for, print_table, workplace
from tests.support.fits import fit_body, slow_body
from tests.support.processes import Service, Worker, is_gone, wait_until


def run(kind):
    with workplace(kind) as (url, folder, _):
        with Service(url, folder, fit_nice=19) as service:
            figures = small_fits(service) | idle(service)
        return figures | storage(url) | faults(url, folder)


def small_fits(service):
    def timed(algorithm):
        time.sleep(0.3)
        body, started = fit_body(500, 10, 30, algorithm=algorithm), time.perf_counter()
        job = fit(service, body)
        whole = time.perf_counter() - started
        timings = service.http.get(f"/models/{job['model_id']}").json()["timings"]
        return whole, whole - sum(timings.values()) + timings["load"] + timings["encode"]

    figures, first = {}, timed("auto")[0]
    for algorithm in ("mr-elm", "mcucsvm", "auto"):
        whole, beyond = map(
            statistics.median, zip(*(timed(algorithm) for _ in range(9)), strict=True)
        )
        figures[f"500-row `{algorithm}` fit: whole, beyond the solver"] = (
            f"{ms(whole)}, {ms(beyond)}"
        )
    return figures | {"first fit after a start, beyond later ones": ms(first - whole)}


def idle(service, seconds=15):
    time.sleep(2)
    processes = service.family()
    before = sum(sum(process.cpu_times()[:2]) for process in processes)
    time.sleep(seconds)
    used = sum(sum(process.cpu_times()[:2]) for process in processes) - before
    return {"idle, share of a core": f"{used / seconds:.1%}"}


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
