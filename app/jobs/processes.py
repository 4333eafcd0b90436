"""Fit processes, each forked from a server that has already imported the libraries."""

import multiprocessing
import os
import signal
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import forkserver
from multiprocessing.connection import Connection
from typing import Any

import psutil

from app.settings import Settings
from app.store.jobs import Attempt

_context = multiprocessing.get_context("forkserver")


@dataclass(frozen=True)
class Assignment:
    attempt: Attempt
    memory_limit: int


@dataclass(frozen=True)
class Ready:
    pass


@dataclass(frozen=True)
class Progressed:
    stage: str
    fraction: float


@dataclass(frozen=True)
class Ended:
    problem: dict[str, Any] | None  # None once the model is published


def on_parent_exit(action: Callable[[], object]) -> None:
    """Run `action` when the process that started this one is gone, however it died."""

    def watch() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        action()

    threading.Thread(target=watch, name="parent-watch", daemon=True).start()


class FitProcess:
    def __init__(self, settings: Settings) -> None:
        self.pipe, theirs = _context.Pipe()
        process = _context.Process(target=_enter, args=(settings, theirs), daemon=True)
        process.start()
        theirs.close()
        self._process = psutil.Process(process.pid)

    def memory(self) -> int:
        with suppress(psutil.NoSuchProcess):
            return int(self._process.memory_info().rss)
        return 0

    def kill(self) -> None:
        with suppress(psutil.NoSuchProcess):
            self._process.kill()


class FitProcesses:
    """Keeps one process started ahead, so that a job does not wait for a fork."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._lock = threading.Lock()
        self._closed = False
        # For the fork server's socket, since the worker's abrupt exit would leave that behind.
        self._folder = tempfile.TemporaryDirectory(prefix="semifit-")
        tempfile.tempdir = self._folder.name
        _start_fork_server(settings)
        # Returns once the server has loaded the libraries and compiled the solvers.
        self._spare: FitProcess | None = FitProcess(settings)
        self._spare.pipe.recv()

    def take(self) -> FitProcess:
        with self._lock:
            spare, self._spare = self._spare, None
        return spare if spare and spare.memory() else FitProcess(self._settings)

    def replenish(self) -> None:
        with self._lock:
            if not self._spare and not self._closed:
                self._spare = FitProcess(self._settings)

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for process in multiprocessing.active_children():
            process.kill()
        self._folder.cleanup()


def _start_fork_server(settings: Settings) -> None:
    os.environ["PYTHONSAFEPATH"] = "1"  # or an `app` folder in the working directory hides ours
    if settings.fit_threads:
        for library in ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "VECLIB_MAXIMUM", "POLARS_MAX"):
            os.environ[f"{library}_THREADS"] = str(settings.fit_threads)
    _context.set_forkserver_preload(["app.jobs.child"])
    # The server and its children inherit this, so a signal to the whole group reaches only the
    # worker, which hands its jobs back.
    handler = signal.signal(signal.SIGTERM, signal.SIG_IGN)
    interrupt_handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    forkserver.ensure_running()
    signal.signal(signal.SIGTERM, handler)
    signal.signal(signal.SIGINT, interrupt_handler)


def _enter(settings: Settings, pipe: Connection) -> None:
    from app.jobs.child import main  # here, so that the worker itself loads no numerical library

    main(settings, pipe)
