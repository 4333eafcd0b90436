"""Holding requests until their jobs end, at the cost of one query for each change."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress

from app.errors import Unavailable
from app.store import Job, Store


class Waiter:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: dict[Callable[[], object], str] = {}  # how to wake a request → its job
        self._stop, self._anyone = threading.Event(), threading.Event()
        store.database.watch(self._wake_ended, self._stop)

    async def wait(self, job_id: str, seconds: float) -> Job:
        """The job once it has ended, or as it is after `seconds`."""
        loop, ended = asyncio.get_running_loop(), asyncio.Event()

        def wake() -> None:
            loop.call_soon_threadsafe(ended.set)

        self._waiting[wake] = job_id  # before the first look, so that no change is missed
        self._anyone.set()
        try:
            job = await asyncio.to_thread(self._store.jobs.get, job_id)
            if job.ended or self._stop.is_set():
                return job
            with suppress(TimeoutError):
                await asyncio.wait_for(ended.wait(), seconds)
            with suppress(Unavailable):  # an error would suggest that the job was not accepted
                job = await asyncio.to_thread(self._store.jobs.get, job_id)
            return job
        finally:
            del self._waiting[wake]
            if not self._waiting:
                self._anyone.clear()

    def close(self) -> None:
        """End every wait, now and from now on."""
        self._stop.set()
        for wake in self._waiting.copy():
            wake()

    def _wake_ended(self) -> None:
        self._anyone.wait(5)  # holds up the watch, which has a cost, while it is of no use
        if waiting := self._waiting.copy():
            unfinished = self._store.jobs.unfinished()
            for wake, job_id in waiting.items():
                if job_id not in unfinished:
                    wake()
