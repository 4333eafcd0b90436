"""How much sooner two single-threaded workers finish a backlog of 5-second jobs than one.

python -m benchmarks.reliability.scaling
"""

import time
from contextlib import ExitStack

from benchmarks.reliability.common import WAIT, fit, parser_for, print_table, workplace
from tests.support.fits import fit_body
from tests.support.processes import Service, Worker

JOBS, JOB_SECONDS = 6, 5


def run(kind):
    with workplace(kind) as (url, folder, _), ExitStack() as stack:
        api = stack.enter_context(Service(url, folder, worker=False))
        stack.enter_context(Worker(url, folder, fit_threads=1))
        body = five_second_job(api)
        one = drain(api, body)
        stack.enter_context(Worker(url, folder, fit_threads=1))
        two = drain(api, body)
    return {
        f"{JOBS} jobs, one worker": f"{one:.1f} s",
        f"{JOBS} jobs, two workers": f"{two:.1f} s",
        "ratio": f"{one / two:.2f}",
    }


def five_second_job(api):
    landmarks = 1500
    for _ in range(3):
        body = fit_body(6000, 30, algorithm="laprls", params={"landmarks": landmarks})
        started = time.perf_counter()
        fit(api, body)
        # The time grows a little faster than the square of the landmarks.
        landmarks = round(landmarks * (JOB_SECONDS / (time.perf_counter() - started)) ** 0.45)
    return body


def drain(api, body):
    started = time.perf_counter()
    jobs = [api.http.post("/fit", json=body).raise_for_status().json() for _ in range(JOBS)]
    for job in jobs:
        assert api.http.get(f"/jobs/{job['id']}", headers=WAIT).json()["status"] == "succeeded"
    return time.perf_counter() - started


if __name__ == "__main__":
    print_table(
        {kind: run(kind) for kind in parser_for(__doc__, ["postgres"]).parse_args().database}
    )
