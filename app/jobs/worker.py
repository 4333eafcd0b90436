"""A worker: it takes jobs, shows that it is alive, and tidies up after those that are not."""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from typing import NoReturn

from app.errors import SemifitError
from app.jobs.engine import Receiver
from app.jobs.memory import fit_memory_limit
from app.jobs.processes import FitProcesses
from app.jobs.supervisor import Supervisor
from app.settings import Settings
from app.store import Store
from app.store.database import outlast_outage

log = logging.getLogger(__name__)

STOP_SECONDS = 7


class Worker:
    """A worker that is given the id of a dead one resumes that one's jobs at once."""

    def __init__(self, settings: Settings, worker_id: str) -> None:
        self._settings, self._id = settings, worker_id
        self._store = Store(settings.database_url)
        self._memory_limit = fit_memory_limit(settings)
        self._timeout = settings.worker_timeout_seconds
        self._stop = threading.Event()
        self._steady_since = self._last_beat = time.monotonic()

    def run(self, on_ready: Callable[[], object]) -> NoReturn:
        """Work until SIGTERM or Ctrl-C, then hand unfinished jobs back and exit."""
        with closing(FitProcesses(self._settings)) as processes:
            self._work(processes, on_ready)
        os._exit(0)  # a normal exit would wait for the engine's threads, which may never end

    def _work(self, processes: FitProcesses, on_ready: Callable[[], object]) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: self._stop.set())
        outlast_outage(self._beat, seconds=30)
        supervisor = Supervisor(self._store, self._settings, processes, self._memory_limit)
        receiver = Receiver(self._store, self._id, supervisor.run)
        self._store.database.watch(receiver.wake, self._stop)
        beating = self._repeat(self._beat, self._timeout / 5)
        self._repeat(lambda: self._take_over(receiver), self._timeout / 10)
        self._repeat(lambda: self._tidy(receiver), self._timeout / 3)
        log.info("worker ready", extra={"worker_id": self._id, "memory_limit": self._memory_limit})
        on_ready()

        self._stop.wait()
        threading.Timer(STOP_SECONDS, os._exit, args=(1,)).start()  # should the database hang
        receiver.stop()
        with suppress(SemifitError):  # then the jobs are taken over as from a dead worker
            supervisor.hand_back()
            beating.join()
            self._store.workers.retire(self._id)
        log.info("worker stopped", extra={"worker_id": self._id})

    def _beat(self) -> None:
        self._store.workers.beat(self._id, self._timeout, self._memory_limit)
        now = time.monotonic()
        if now - self._last_beat > self._timeout / 2:
            self._steady_since = now
        self._last_beat = now

    def _take_over(self, receiver: Receiver) -> None:
        # After an outage every worker looks dead, until each has had time to beat again.
        now = time.monotonic()
        if now - self._last_beat < self._timeout / 2 < now - self._steady_since:
            for worker_id in self._store.workers.retire_silent():
                log.warning("worker presumed dead", extra={"worker_id": worker_id})
        receiver.take_over(self._store.workers.known)

    def _tidy(self, receiver: Receiver) -> None:
        self._store.blobs.purge()
        self._store.jobs.forget(self._settings.keep_jobs_days)
        receiver.tidy(self._store.jobs.unfinished)
        self._store.database.settle()

    def _repeat(self, chore: Callable[[], None], seconds: float) -> threading.Thread:
        def loop() -> None:
            while not self._stop.is_set():
                try:
                    with self._store.database.translated():
                        chore()
                except SemifitError as error:
                    log.debug("chore put off", extra={"cause": str(error)})
                except Exception:
                    if not self._stop.is_set():
                        log.exception("chore failed")
                self._stop.wait(seconds)

        thread = threading.Thread(target=loop, daemon=True)
        thread.start()
        return thread
