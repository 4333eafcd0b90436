"""Holding requests until their jobs end, at the cost of one query for each change."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress

from app.store import Job, Store


class Waiter:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: dict[Callable[[], object], str] = {}  # how to wake a request → its job
        self._stop = threading.Event()
        store.database.watch(self._wake_ended, self._stop)

    async def wait(self, job_id: str, seconds: float) -> Job:
        """The job once it has ended, or as it is after `seconds`."""
        loop, ended = asyncio.get_running_loop(), asyncio.Event()

        def wake() -> None:
            loop.call_soon_threadsafe(ended.set)

        self._waiting[wake] = job_id  # before the first look, so that no change is missed
        try:
            job = await asyncio.to_thread(self._store.jobs.get, job_id)
            if job.ended or seconds <= 0:
                return job
            with suppress(TimeoutError):
                await asyncio.wait_for(ended.wait(), seconds)
            return await asyncio.to_thread(self._store.jobs.get, job_id)
        finally:
            del self._waiting[wake]

    def close(self) -> None:
        self._stop.set()

    def _wake_ended(self) -> None:
        if waiting := self._waiting.copy():
            unfinished = self._store.jobs.unfinished()
            for wake, job_id in waiting.items():
                if job_id not in unfinished:
                    wake()
