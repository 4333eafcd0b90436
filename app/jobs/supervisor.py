"""Seeing a job through: a process for each attempt, held to its limits and killed if unwanted."""

import logging
import threading
import time
from contextlib import suppress
from functools import partial
from typing import Any

from app.errors import OutOfMemory, SemifitError, StorageFull, TimedOut, Unavailable
from app.jobs.processes import Assignment, Ended, FitProcess, FitProcesses, Progressed
from app.logs import log_context
from app.settings import Settings
from app.store import Store
from app.store.database import outlast_outage
from app.store.jobs import Attempt

log = logging.getLogger(__name__)

_LIMITS_EVERY, _REPORT_EVERY = 0.05, 0.25  # seconds
_insist = partial(outlast_outage, outage=(Unavailable, StorageFull))


class Supervisor:
    def __init__(
        self, store: Store, settings: Settings, processes: FitProcesses, memory_limit: int
    ) -> None:
        self._store, self._settings = store, settings
        self._processes, self._memory_limit = processes, memory_limit
        self._stopping = threading.Event()
        self._running: dict[FitProcess, Attempt] = {}

    def run(self, job_id: str) -> None:
        """Returns when the job has ended or is no longer this worker's."""
        start = partial(self._store.jobs.start, job_id)
        with log_context(job_id=job_id):
            while not self._stopping.is_set() and (attempt := _insist(start)):
                log.info("job started", extra={"attempt": attempt.number})
                if self._attempt(Assignment(attempt, self._memory_limit)):
                    break
                log.warning("fit process died")
        self._processes.replenish()

    def hand_back(self) -> None:
        """Stop all fits, and queue their jobs again as if they had never started."""
        self._stopping.set()
        running = self._running.copy()
        for process in running:
            process.kill()
        for attempt in running.values():
            self._store.jobs.hand_back(attempt)
            log.info("job handed back", extra={"job_id": attempt.job_id})

    def _attempt(self, assignment: Assignment) -> bool:
        """False if the process died while the job was still ours, so that it should be retried."""
        attempt, process = assignment.attempt, self._processes.take()
        self._running[process] = attempt
        reporter = _Reporter(self._store, attempt, process)
        try:
            ended = self._follow(process, assignment, reporter)
        finally:
            reporter.stop()
            process.kill()
            del self._running[process]
        if ended is None:
            still_ours = partial(self._store.jobs.is_wanted, attempt)
            return self._stopping.is_set() or not _insist(still_ours)
        if ended.problem:
            _insist(partial(self._store.jobs.fail, attempt, ended.problem))
        log.info("job ended", extra={"error": ended.problem})
        return True

    def _follow(
        self, process: FitProcess, assignment: Assignment, reporter: "_Reporter"
    ) -> Ended | None:
        """Read the process's messages until it exits or passes a limit. Never touches the
        database, so that the limits hold during an outage."""
        started, ended, next_check = time.monotonic(), None, 0.0
        with suppress(EOFError, OSError):
            process.pipe.send(assignment)
            while True:
                if process.pipe.poll(_LIMITS_EVERY):
                    match process.pipe.recv():
                        case Progressed() as progress:
                            reporter.latest = progress
                        case Ended() as end:
                            ended = end
                if (now := time.monotonic()) > next_check:
                    next_check = now + _LIMITS_EVERY / 2
                    if problem := self._past_limit(now - started, process.memory()):
                        return ended or Ended(problem)
        return ended

    def _past_limit(self, seconds: float, memory: int) -> dict[str, Any] | None:
        if memory > self._memory_limit:
            return OutOfMemory(
                f"The fit was stopped at {memory / 1e6:,.0f} MB of memory, past the limit of "
                f"{self._memory_limit / 1e6:,.0f} MB. Send fewer rows or columns, or raise "
                "SEMIFIT_FIT_MEMORY_BYTES."
            ).problem()
        if seconds > self._settings.fit_seconds:
            return TimedOut(
                f"The fit was stopped at its limit of {self._settings.fit_seconds:g} seconds. "
                "Send fewer rows, choose a quicker algorithm, or raise SEMIFIT_FIT_SECONDS."
            ).problem()
        return None


class _Reporter:
    """Stores an attempt's progress, and kills its process once the job is cancelled or taken."""

    def __init__(self, store: Store, attempt: Attempt, process: FitProcess) -> None:
        self.latest: Progressed | None = None
        self._stop = threading.Event()
        threading.Thread(target=self._report, args=(store, attempt, process), daemon=True).start()

    def stop(self) -> None:
        self._stop.set()

    def _report(self, store: Store, attempt: Attempt, process: FitProcess) -> None:
        stored = None
        while not self._stop.wait(_REPORT_EVERY):
            with suppress(SemifitError):  # the fit goes on through an outage
                if not store.jobs.is_wanted(attempt):
                    process.kill()
                    return
                if (latest := self.latest) and latest != stored:
                    store.jobs.report(attempt, latest.stage, latest.fraction)
                    stored = latest
