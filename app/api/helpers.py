"""Processes that do the heavy work of requests, so that the event loop never does.

Reading a large upload or predicting a large batch holds Python's interpreter lock for long
stretches, which in a thread would stall every one-row prediction. It can also run out of
memory, which in a process of its own fails only that request.
"""

import asyncio
import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from multiprocessing import forkserver
from typing import Any, Concatenate, ParamSpec, TypeVar

import psutil

from app.api.bodies import disk_space
from app.api.resources import Resources
from app.errors import LimitExceeded, SemifitError
from app.jobs.priority import step_back
from app.jobs.processes import on_parent_exit
from app.logs import configure_logs
from app.settings import Settings

# A process seldom gives memory back, so one that has grown by this much is replaced.
MOST_GROWTH = 512 << 20
OUT_OF_MEMORY = "The request needs more memory than the service has. Send fewer rows at a time."

P = ParamSpec("P")
T = TypeVar("T")


def start_fork_server() -> None:
    """Returns at once, so that the server's imports overlap the rest of start-up."""
    os.environ["PYTHONSAFEPATH"] = "1"  # or an `app` folder in the working directory hides ours
    forkserver.set_forkserver_preload(["app.api.preload"])
    forkserver.ensure_running()


class Helpers:
    """Up to `size` processes, started as they are needed. Further tasks wait their turn."""

    def __init__(self, settings: Settings, size: int) -> None:
        self._settings = settings
        # A pool for each process, since a pool that loses one process fails all its tasks.
        # Last in, first out, so that work goes to the process whose caches are warm.
        self._idle: asyncio.LifoQueue[ProcessPoolExecutor] = asyncio.LifoQueue()
        for _ in range(size):
            self._idle.put_nowait(self._new())

    async def run(
        self, task: Callable[Concatenate[Resources, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Call `task` in a helper, with that process's own resources."""
        helper = await self._idle.get()
        spent = True
        try:
            # In a thread, since the first task waits for the process to start.
            call = partial(_call, task, args, kwargs)
            try:
                future = await asyncio.to_thread(helper.submit, call)
            except BrokenProcessPool:  # it died while idle, through no fault of this task
                helper = self._new()
                future = await asyncio.to_thread(helper.submit, call)
            outcome, spent = await asyncio.wrap_future(future)
        except BrokenProcessPool:
            raise LimitExceeded(OUT_OF_MEMORY) from None
        finally:
            if spent:
                helper.shutdown(wait=False)
                helper = self._new()
            self._idle.put_nowait(helper)
        if isinstance(outcome, SemifitError):
            raise outcome
        result: T = outcome
        return result

    def close(self) -> None:
        while not self._idle.empty():
            self._idle.get_nowait().shutdown()

    def _new(self) -> ProcessPoolExecutor:
        return ProcessPoolExecutor(
            1, multiprocessing.get_context("forkserver"), _start, (self._settings,)
        )


# The rest runs in a helper.
_resources: Resources
_first_size: int


def _start(settings: Settings) -> None:
    global _resources, _first_size
    step_back(settings.fit_nice)
    on_parent_exit(lambda: os._exit(1))
    configure_logs(settings)
    _resources = Resources(settings, settings.model_cache_bytes // 4)
    _first_size = psutil.Process().memory_info().rss


def _call(task: Callable[..., Any], args: Any, kwargs: Any) -> tuple[Any, bool]:
    """The task's result or refusal, and whether this process has grown too large to keep."""
    try:
        with disk_space():
            outcome = task(_resources, *args, **kwargs)
    except SemifitError as refusal:
        outcome = refusal.with_traceback(None)
    except MemoryError:
        outcome = LimitExceeded(OUT_OF_MEMORY)
    return outcome, psutil.Process().memory_info().rss > _first_size + MOST_GROWTH
