"""Jobs. Every write by a worker names its attempt, so a superseded worker changes nothing."""

import hashlib
import math
from collections.abc import Collection
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any, Literal, TypeAlias, get_args

import sqlalchemy as sa

from app.errors import Conflict, Interrupted, InvalidRequest, NotFound
from app.store import names
from app.store.blobs import Blobs
from app.store.database import Database, to_datetime
from app.store.models import Contents, Models, NewModel
from app.store.paging import Page, read_page
from app.store.schema import counters, jobs

Status: TypeAlias = Literal["queued", "running", "succeeded", "failed", "cancelled"]

# A worker runs one job from each lane at a time, so a small job never waits for a large one.
LANES = SMALL, LARGE = "small", "large"
DAY = 86_400
MAX_INTERRUPTIONS = 4
_FIT_SECONDS = (0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000, 3000, math.inf)
_UNFINISHED = jobs.c.status.in_(["queued", "running"])
_SHOWN = [column for column in jobs.c if column is not jobs.c.order]


@dataclass(frozen=True)
class Job:
    id: str
    status: Status
    name: str | None
    algorithm: str
    progress: dict[str, Any]
    model_id: str | None
    error: dict[str, Any] | None
    warnings: list[dict[str, str]]
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None

    @property
    def ended(self) -> bool:
        return self.finished_at is not None


@dataclass(frozen=True)
class Order:
    """What a job is to fit."""

    name: str | None
    options: dict[str, Any]
    base: str | None  # the id of the model that this one refits
    data: Contents
    lane: str


@dataclass(frozen=True)
class Attempt:
    job_id: str
    number: int
    order: Order


@dataclass(frozen=True)
class Idempotency:
    key: str
    fingerprint: str  # of the request's content

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.key.encode()).hexdigest()


class Jobs:
    def __init__(self, database: Database, blobs: Blobs, models: Models) -> None:
        self._database, self._blobs, self._models = database, blobs, models

    def get(self, job_id: str) -> Job:
        if names.JOB_ID.fullmatch(job_id):
            for row in self._database.query(sa.select(*_SHOWN).where(jobs.c.id == job_id)):
                return _job(row)
        raise NotFound(f"There is no job {job_id[:120]!r}. GET /jobs lists those there are.")

    def page(self, status: Status | None, limit: int, cursor: str | None) -> Page[Job]:
        select = sa.select(*_SHOWN)
        if status:
            select = select.where(jobs.c.status == status)
        with self._database.transaction() as connection:
            page = read_page(connection, select, limit, cursor)
        return Page([_job(row) for row in page.items], page.next_cursor)

    def unfinished(self) -> dict[str, str]:
        """The lane of each job that is queued or running, by id."""
        select = sa.select(jobs.c.id, jobs.c.lane).where(_UNFINISHED)
        return {row.id: row.lane for row in self._database.query(select)}

    def counts(self) -> dict[str, int]:
        select = sa.select(jobs.c.status, sa.func.count().label("total")).group_by(jobs.c.status)
        found = {row.status: row.total for row in self._database.query(select)}
        return {status: found.get(status, 0) for status in get_args(Status)}

    def fit_times(self) -> tuple[list[tuple[float, int]], float]:
        """How many successful fits took at most each number of seconds, and their total time."""
        select = counters.select().where(counters.c.name.startswith("fit"))
        totals = {row.name: row.value for row in self._database.query(select)}
        buckets, count = [], 0
        for bound in _FIT_SECONDS:
            count += totals.get(f"fits up to {bound}", 0)
            buckets.append((bound, count))
        return buckets, totals.get("fit milliseconds", 0) / 1000

    def count_queued(self, connection: sa.Connection) -> int:
        return connection.scalar(sa.select(sa.func.count()).where(jobs.c.status == "queued")) or 0

    def replay(self, connection: sa.Connection, idempotency: Idempotency) -> Job | None:
        """The job that this key made in the last day, if any."""
        select = sa.select(*_SHOWN).where(
            jobs.c.idempotency_key == idempotency.digest,
            jobs.c.created_at > self._database.now - DAY,
        )
        row = connection.execute(select).first()
        if row and row.fingerprint != idempotency.fingerprint:
            raise InvalidRequest(
                f"This Idempotency-Key was used for a request with other content, job {row.id}. "
                "Use a new key for a new fit."
            )
        return _job(row) if row else None

    def add(
        self,
        connection: sa.Connection,
        order: Order,
        warnings: Collection[object],
        idempotency: Idempotency | None,
    ) -> Job:
        """Add a queued job, within an exclusive transaction."""
        row = {
            "id": names.new_id("job"),
            "status": "queued",
            "stage": "queued",
            "fraction": 0,
            "attempt": 0,
            "interruptions": 0,
            "lane": order.lane,
            "name": order.name,
            "algorithm": order.options["algorithm"],
            "order": asdict(order),
            "warnings": warnings,
            "idempotency_key": idempotency and idempotency.digest,
            "fingerprint": idempotency and idempotency.fingerprint,
        }
        insert = jobs.insert().values(created_at=self._database.now).returning(*_SHOWN)
        job = _job(connection.execute(insert, row).one())
        self._blobs.claim(connection, job.id, order.data.blob_ids())
        self._database.dialect.announce(connection)
        return job

    def cancel(self, job_id: str) -> Job:
        if not self.get(job_id).ended:
            with self._database.exclusive() as connection:
                self._end(connection, job_id, _UNFINISHED, status="cancelled")
        job = self.get(job_id)
        if job.status != "cancelled":
            raise Conflict(f"The job has already {job.status}, so it cannot be cancelled.")
        return job

    def start(self, job_id: str) -> Attempt | None:
        """Begin a new attempt, which supersedes any other. None if the job has ended."""
        with self._database.exclusive() as connection:
            start = (
                jobs.update()
                .where(jobs.c.id == job_id, _UNFINISHED)
                .values(
                    status="running",
                    stage="load",
                    fraction=0,
                    started_at=self._database.now,
                    attempt=jobs.c.attempt + 1,
                    interruptions=jobs.c.interruptions
                    + sa.cast(jobs.c.status == "running", sa.Integer),
                )
            )
            returning = jobs.c.attempt, jobs.c.interruptions, jobs.c.order
            if not (row := connection.execute(start.returning(*returning)).first()):
                return None
            if row.interruptions >= MAX_INTERRUPTIONS:
                error = Interrupted(
                    f"The fit or its worker was killed {row.interruptions} times. The usual cause "
                    "is a machine out of memory: lower SEMIFIT_FIT_MEMORY_BYTES or use fewer rows."
                )
                self._end(connection, job_id, _UNFINISHED, status="failed", error=error.problem())
                return None
        order = Order(**row.order | {"data": Contents(**row.order["data"])})
        return Attempt(job_id, row.attempt, order)

    def is_wanted(self, attempt: Attempt) -> bool:
        """False once the job is cancelled or another attempt has begun."""
        select = sa.select(jobs.c.id).where(
            jobs.c.id == attempt.job_id,
            jobs.c.attempt == attempt.number,
            jobs.c.status.in_(["running", "succeeded"]),
        )
        return bool(self._database.query(select))

    def report(self, attempt: Attempt, stage: str, fraction: float) -> None:
        update = jobs.update().where(_held_by(attempt))
        self._database.change(update.values(stage=stage, fraction=fraction))

    def hand_back(self, attempt: Attempt) -> None:
        """Queue the job again, without counting an interruption."""
        update = jobs.update().where(_held_by(attempt))
        self._database.change(
            update.values(status="queued", stage="queued", fraction=0, started_at=None)
        )

    def fail(self, attempt: Attempt, problem: dict[str, Any]) -> None:
        with self._database.exclusive() as connection:
            self._end(connection, attempt.job_id, _held_by(attempt), status="failed", error=problem)

    def succeed(self, attempt: Attempt, model: NewModel) -> str:
        """Publish the model and end the job, both or neither. Returns the model's id."""
        with self._database.exclusive() as connection:
            elapsed = sa.select(self._database.now - jobs.c.started_at).where(_held_by(attempt))
            if (seconds := connection.scalar(elapsed)) is None:
                raise Conflict("The job was cancelled or taken over.")
            model_id = self._models.add(connection, model)
            outcome = {"model_id": model_id, "warnings": model.description["warnings"]}
            done = {"status": "succeeded", "stage": "done", "fraction": 1}
            self._end(connection, attempt.job_id, _UNFINISHED, **done, **outcome)
            bound = next(bound for bound in _FIT_SECONDS if seconds <= bound)
            self._database.count_up(connection, f"fits up to {bound}")
            self._database.count_up(connection, "fit milliseconds", round(1000 * seconds))
        return model_id

    def forget(self, older_than_days: float) -> None:
        cutoff = self._database.now - older_than_days * DAY
        self._database.change(jobs.delete().where(jobs.c.finished_at < cutoff))

    def _end(
        self, connection: sa.Connection, job_id: str, only: sa.ColumnElement[bool], **outcome: Any
    ) -> None:
        update = jobs.update().where(jobs.c.id == job_id, only)
        if connection.execute(update.values(finished_at=self._database.now, **outcome)).rowcount:
            self._blobs.release(connection, job_id)
            self._database.dialect.announce(connection)


def _held_by(attempt: Attempt) -> sa.ColumnElement[bool]:
    return sa.and_(
        jobs.c.id == attempt.job_id, jobs.c.attempt == attempt.number, jobs.c.status == "running"
    )


def _job(row: sa.Row[Any]) -> Job:
    return Job(
        id=row.id,
        status=row.status,
        name=row.name,
        algorithm=row.algorithm,
        progress={"stage": row.stage, "fraction": row.fraction},
        model_id=row.model_id,
        error=row.error,
        warnings=row.warnings,
        created_at=to_datetime(row.created_at),
        started_at=row.started_at and to_datetime(row.started_at),
        finished_at=row.finished_at and to_datetime(row.finished_at),
    )
