"""Many clients mix fits, predictions and deletes, while the service's memory is watched.

python -m benchmarks.reliability.soak [--clients 64] [--seconds 120]
"""

import random
import sys
import time
from collections import Counter, deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import numpy as np
import psutil

from benchmarks.reliability.common import WAIT, fit, parser_for, print_table, workplace
from tests.support.fits import clusters, fit_body
from tests.support.processes import Service

BODY = fit_body(name="soak")
ROWS = clusters(3)[0].tolist()


def run(kind, clients, seconds):
    with workplace(kind) as (url, folder, _), Service(url, folder, fit_nice=19) as service:
        models = deque([fit(service, BODY)["model_id"]])
        deadline, memory = time.monotonic() + seconds, []
        with ThreadPoolExecutor(clients) as pool:
            calls = [pool.submit(client, service.url, models, n, deadline) for n in range(clients)]
            while time.monotonic() < deadline:
                memory.append(megabytes(service))
                time.sleep(1)
        answers = sum((call.result() for call in calls), Counter())
        lock_errors = service.log().count("database is locked")
    quarters = [np.median(part) for part in np.array_split(memory, 4)]
    return {
        **{f"{call}: {status}": count for (call, status), count in sorted(answers.items())},
        "5xx answers": sum(count for (_, status), count in answers.items() if status >= 500),
        "lock errors": lock_errors,
        "MB of memory, by quarter of the run": ", ".join(f"{size:.0f}" for size in quarters),
    }


def client(url, models, seed, deadline):
    """A model may be deleted by another client, so 404 is a right answer."""
    answers, chance = Counter(), random.Random(seed)
    with httpx.Client(base_url=url, timeout=120, trust_env=False) as http:
        while time.monotonic() < deadline:
            draw = chance.random()
            if draw < 0.05:
                call, answer = "fit", http.post("/fit", json=BODY, headers=WAIT)
                if answer.status_code == 200:
                    assert answer.json()["status"] == "succeeded", answer.text
                    models.append(answer.json()["model_id"])
            elif draw < 0.12 and len(models) > 20:
                call, answer = "delete", http.delete(f"/models/{models.popleft()}")
            else:
                request = {"model": chance.choice(["soak", *models]), "rows": ROWS}
                call, answer = "predict", http.post("/predict", json=request)
            answers[call, answer.status_code] += 1
    return answers


def megabytes(service):
    """Megabytes resident in all of the service's processes, shared pages counted once."""
    total = 0
    for process in service.family():
        with suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss
    return total / 1e6


if __name__ == "__main__":
    parser = parser_for(__doc__, ["sqlite"])
    parser.add_argument("--clients", type=int, default=64)
    parser.add_argument("--seconds", type=float, default=120)
    given = parser.parse_args()
    results = {kind: run(kind, given.clients, given.seconds) for kind in given.database}
    print_table(results)
    sys.exit(any(result["5xx answers"] or result["lock errors"] for result in results.values()))
