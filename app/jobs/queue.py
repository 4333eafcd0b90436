"""Accepting a fit. Its data, its job and its place in the queue are stored together."""

from functools import partial

import sqlalchemy as sa

from app.errors import QueueFull
from app.jobs.engine import Sender
from app.jobs.requests import UNLIMITED_MEMORY, FitRequest, Prepared, prepare
from app.settings import Settings
from app.store import Idempotency, Job, Store
from app.store.jobs import LARGE, SMALL, Order
from app.store.models import Contents
from app.tables import write_table


class Queue:
    def __init__(self, store: Store, settings: Settings) -> None:
        self._store, self._settings = store, settings
        self._sender = Sender(store)

    def submit(self, request: FitRequest, idempotency: Idempotency | None = None) -> Job:
        store = self._store
        with store.database.transaction() as connection:  # early, to spare reading the uploads
            if earlier := self._admit(connection, idempotency):
                return earlier
        fit = prepare(store, self._settings, request, self._memory_limit())
        with store.blobs.staging() as put:
            rows = list(fit.base.contents.rows) if fit.base else []
            if fit.new_rows is not None:
                rows.append(put(partial(write_table, fit.new_rows)))
            data = Contents(dataset=put(lambda file: file.write(fit.dataset.to_bytes())), rows=rows)
            base_id = fit.base.id if fit.base else None
            order = Order(fit.name, fit.options, base_id, data, _lane(fit))
            with store.database.exclusive() as connection:
                if earlier := self._admit(connection, idempotency):
                    return earlier  # a retry overtook this request
                job = store.jobs.add(connection, order, fit.dataset.warnings, idempotency)
                self._sender.send(connection, job.id, order.lane)
        return job

    def check_room(self) -> None:
        with self._store.database.transaction() as connection:
            self._admit(connection, None)

    def _admit(self, connection: sa.Connection, idempotency: Idempotency | None) -> Job | None:
        """The job that already answers this request; or None, if there is room for a new one."""
        if idempotency and (earlier := self._store.jobs.replay(connection, idempotency)):
            return earlier
        if self._store.jobs.count_queued(connection) >= self._settings.max_queued_jobs:
            raise QueueFull(
                f"{self._settings.max_queued_jobs} jobs are already waiting. Try again shortly, "
                "add workers, or raise SEMIFIT_MAX_QUEUED_JOBS."
            )
        return None

    def _memory_limit(self) -> int:
        """This machine's memory says nothing of the workers'. They check again in any case."""
        limit = self._store.workers.largest_memory_limit() or self._settings.fit_memory_bytes
        return limit or UNLIMITED_MEMORY


def _lane(fit: Prepared) -> str:
    small = (
        fit.dataset.n_rows <= 3000
        and fit.dataset.stored_values <= 1_000_000
        and len(fit.dataset.labels.rows) <= 1000
        and fit.memory <= 500_000_000  # parameters can make a fit on few rows large
    )
    return SMALL if small else LARGE
