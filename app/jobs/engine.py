"""The job engine, DBOS, which no other module knows.

It delivers a job's id to one worker at a time, and again if that worker dies. The job's own row
is the truth about its state, so a delivery too many does no harm.
"""

import threading
from collections.abc import Callable, Collection, Mapping
from typing import Any

import sqlalchemy as sa
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions

from app.store import Store
from app.store.jobs import LANES
from app.store.migrate import upgrade

# Constants, so that jobs queued by one release are run by the next.
_APPLICATION, _VERSION, _WORKFLOW = "semifit", "1", "fit"
_OVER = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]
_BRIEFLY: dict[str, Any] = {"load_input": False, "load_output": False}


def migrate(store: Store) -> None:
    """Create or update our tables and the engine's."""
    upgrade(store.database)
    with store.database.translated():
        DBOS.migrate(store.database.url)
        client = _client(store)
        for lane in LANES:  # polling is only a net under `Receiver.wake`
            client.register_queue(lane, worker_concurrency=1, polling_interval_sec=1)


def _client(store: Store) -> DBOSClient:
    return DBOSClient(
        system_database_engine=store.database.engine,
        application_name=_APPLICATION,
        serializer=DBOSPortableJSONSerializer(),
        lazy=True,
        retry_connection_errors=False,
    )


class Sender:
    def __init__(self, store: Store) -> None:
        self._client = _client(store)

    def send(self, connection: sa.Connection, job_id: str, lane: str) -> None:
        """Queue a job if, and when, the connection's transaction commits."""
        options = EnqueueOptions(
            workflow_name=_WORKFLOW, queue_name=lane, workflow_id=job_id, app_version=_VERSION
        )
        self._client.enqueue_in_transaction(connection, options, job_id)


class Receiver:
    """Calls `run(job_id)` in a thread for each job that this worker takes. One per process."""

    def __init__(self, store: Store, worker_id: str, run: Callable[[str], None]) -> None:
        self._store, self._sender = store, Sender(store)
        self._id, self._stopped = worker_id, False
        self._in_hand: set[str] = set()
        self._missing: set[str] = set()
        DBOS(
            config={
                "name": _APPLICATION,
                "application_version": _VERSION,
                "executor_id": worker_id,
                "system_database_engine": store.database.engine,
                "serializer": DBOSPortableJSONSerializer(),
                "run_migrations": False,
                "use_listen_notify": False,
                "log_level": "WARNING",
            }
        )

        @DBOS.workflow(name=_WORKFLOW)
        def deliver(job_id: str) -> None:
            self._in_hand.add(job_id)
            try:
                run(job_id)
            finally:
                self._in_hand.discard(job_id)
            if self._stopped:
                threading.Event().wait()  # to return would record the job as done
            # The lane is free only once the engine has recorded this return.
            for delay in (0.015, 0.06, 0.25):
                threading.Timer(delay, self.wake).start()

        DBOS.launch()

    def wake(self) -> None:
        """Look for jobs now, not at the next poll."""
        if not self._stopped:
            for lane in LANES:
                DBOS.wake_queue(lane)

    def stop(self) -> None:
        """Take no more jobs. Those in hand stay this worker's until it is retired."""
        self._stopped = True
        DBOS.destroy()

    def take_over(self, living: Callable[[], Collection[str]]) -> None:
        """Queue the jobs of workers that are gone."""
        taken = DBOS.list_workflows(status="PENDING", **_BRIEFLY)
        # Asked second, because a worker registers before it takes a job.
        if taken and (gone := {w.executor_id for w in taken if w.executor_id} - set(living())):
            DBOS.recover_workflows(list(gone))
            self.wake()

    def tidy(self, unfinished: Callable[[], Mapping[str, str]]) -> None:
        """Forget deliveries that are over, and repeat any that left its job unfinished."""
        # A database error just after a job is taken leaves it down as this worker's, yet not run.
        missing = _ids(status="PENDING", executor_id=self._id) - self._in_hand
        dropped, self._missing = missing & self._missing, missing
        if over := dropped | _ids(status=_OVER, limit=500):
            DBOS.delete_workflows(list(over))
        if lanes := unfinished():
            for job_id in lanes.keys() - _ids(workflow_ids=list(lanes)):
                with self._store.database.exclusive() as connection:
                    self._sender.send(connection, job_id, lanes[job_id])


def _ids(**filters: Any) -> set[str]:
    return {workflow.workflow_id for workflow in DBOS.list_workflows(**filters, **_BRIEFLY)}
