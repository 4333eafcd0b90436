"""The worker process that `semifit serve` runs beside the API, and restarts if it dies."""

import logging
import multiprocessing
import os
import signal
import threading
from contextlib import suppress
from multiprocessing.connection import Connection, wait

from app.jobs.processes import on_parent_exit
from app.jobs.worker import STOP_SECONDS, Worker
from app.logs import configure_logs
from app.settings import Settings
from app.store.names import new_id

log = logging.getLogger(__name__)

_context = multiprocessing.get_context("spawn")


class Companion:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._id = settings, new_id("worker")
        self._stop = threading.Event()
        self._start()
        self._watcher = threading.Thread(target=self._restart_when_dead, daemon=True)

    def wait_until_ready(self) -> bool:
        """False if the worker died on starting. From now on it is restarted."""
        with suppress(EOFError):
            self._ready.recv()
            self._watcher.start()
        return self._watcher.is_alive()

    def ask_to_stop(self) -> None:
        if not self._stop.is_set():
            self._stop.set()
            self._process.terminate()

    def stop(self) -> None:
        self.ask_to_stop()
        self._process.join(timeout=STOP_SECONDS)
        self._process.kill()

    def _start(self) -> None:
        self._ready, theirs = _context.Pipe(duplex=False)
        process = _context.Process(target=_work, args=(self._settings, self._id, theirs))
        process.start()
        theirs.close()
        self._process = process

    def _restart_when_dead(self) -> None:
        while wait([self._process.sentinel]) and not self._stop.wait(1):
            log.warning("worker died; restarting", extra={"exit_code": self._process.exitcode})
            self._start()


def _work(settings: Settings, worker_id: str, ready: Connection) -> None:
    configure_logs(settings)
    on_parent_exit(lambda: os.kill(os.getpid(), signal.SIGTERM))
    with suppress(KeyboardInterrupt):  # Ctrl-C while it is starting
        Worker(settings, worker_id).run(lambda: ready.send(None))
