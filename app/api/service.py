"""The running service, as the routes see it."""

import asyncio
import gc
import os
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Annotated, TypeAlias

from fastapi import Depends, Request
from starlette.concurrency import run_in_threadpool
from threadpoolctl import threadpool_limits

from app.api.bodies import Body
from app.api.cache import Served
from app.api.helpers import Helpers
from app.api.resources import Resources
from app.errors import SemifitError, Unavailable
from app.jobs.waiting import Waiter
from app.learn.compiled import load_compiled
from app.settings import Settings

REFRESH_SECONDS = 0.4  # another process's change to a model must show here within a second


class Service(Resources):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings, settings.model_cache_bytes)
        self._upload_dir = settings.upload_dir
        self.waiter = Waiter(self.store)
        # Two sets, so that predictions never queue behind uploads.
        size = min(max(os.cpu_count() or 1, 3), 8)
        self.uploads, self.batches = Helpers(settings, size), Helpers(settings, size)

    def body(self) -> Body:
        return Body(self._upload_dir)

    async def served(self, reference: str) -> Served:
        return self.cache.peek(reference) or await run_in_threadpool(self.cache.get, reference)

    def catch_up(self) -> None:
        """Call before an answer that tells of a change to models, so that /predict knows too."""
        with suppress(SemifitError):  # the database is down, and the next round tries again
            self.cache.refresh()


@asynccontextmanager
async def running(settings: Settings) -> AsyncIterator[Service]:
    service, stop = Service(settings), threading.Event()

    def keep_up() -> None:
        while not stop.wait(REFRESH_SECONDS):
            service.catch_up()

    threading.Thread(target=keep_up, name="model-cache", daemon=True).start()
    try:
        load_compiled()  # or the first prediction that needs a loop would stall all the others
        await asyncio.gather(service.uploads.run(_connect), service.batches.run(_connect))
        gc.freeze()  # or each full collection would stop requests to scan the libraries' objects
        sys.setswitchinterval(0.0002)  # how long a thread that queries may hold up the event loop
        # This process multiplies a few rows at a time, where more threads only cost.
        with threadpool_limits(1):
            yield service
    finally:
        stop.set()
        service.uploads.close()
        service.batches.close()
        service.waiter.close()
        service.store.close()


def _connect(resources: Resources) -> None:
    """A first task, so that no request waits for the first helper to start."""
    with suppress(Unavailable):
        resources.store.ping()


async def current_service(request: Request) -> Service:
    service: Service = request.scope["state"]["service"]
    return service


CurrentService: TypeAlias = Annotated[Service, Depends(current_service)]
