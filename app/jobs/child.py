"""The process that runs one fit. The fork server imports this module, and so all it needs.

Importing must start no thread pool (polars, OpenMP), since a fork would inherit it dead.
"""

import gc
import logging
import os
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

import sklearn.linear_model
import sklearn.tree  # noqa: F401 (a fit would otherwise import these when first needed)
from threadpoolctl import ThreadpoolController

from app.errors import OutOfMemory, SemifitError
from app.jobs.fitting import run_attempt
from app.jobs.priority import step_back
from app.jobs.processes import Assignment, Ended, Progressed, Ready, on_parent_exit
from app.learn.compiled import load_compiled
from app.logs import configure_logs, log_context
from app.settings import Settings
from app.store import Store
from app.store.jobs import SMALL

log = logging.getLogger(__name__)

load_compiled()
_thread_pools = ThreadpoolController()
gc.freeze()  # or each fit's first collection would copy every page that holds an object


def main(settings: Settings, pipe: Connection) -> None:
    on_parent_exit(lambda: os._exit(1))
    configure_logs(settings)
    store = Store(settings.database_url)
    with suppress(SemifitError):
        store.ping()  # connect now, while no job is waiting
    pipe.send(Ready())
    assignment: Assignment = pipe.recv()
    step_back(settings.fit_nice)
    # If the machine runs out of memory, Linux should kill this process and no other.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    # On small matrices, waking threads costs more than they save.
    if assignment.attempt.order.lane == SMALL:
        _thread_pools.limit(limits=1)
    with log_context(job_id=assignment.attempt.job_id):
        _run(store, assignment, pipe)


def _run(store: Store, assignment: Assignment, pipe: Connection) -> None:
    def progress(stage: str, fraction: float) -> None:
        pipe.send(Progressed(stage, float(fraction)))

    try:
        afterwards = run_attempt(store, assignment.attempt, assignment.memory_limit, progress)
    except SemifitError as error:
        pipe.send(Ended(error.problem()))
    except MemoryError as error:
        pipe.send(Ended(OutOfMemory(f"The fit ran out of memory. {error}").problem()))
    except Exception as error:
        log.exception("fit crashed")
        crash = SemifitError(f"The fit crashed with {error!r:.300}. The worker's log has more.")
        pipe.send(Ended(crash.problem()))
    else:
        pipe.send(Ended(None))
        with suppress(SemifitError):  # without it, a refit is only slower
            afterwards()
