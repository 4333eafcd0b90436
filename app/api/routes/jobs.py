"""Watching and cancelling fits."""

from starlette.concurrency import run_in_threadpool

from app.api.routes.parameters import Cursor, Limit, Wait, resource_router
from app.api.schemas.jobs import Job, JobPage, JobStatus
from app.api.service import CurrentService, Service
from app.store import Job as StoredJob
from app.store import Page

router = resource_router("Jobs")


@router.get("/jobs", response_model=JobPage)
def list_jobs(
    service: CurrentService,
    status: JobStatus | None = None,
    limit: Limit = 50,
    cursor: Cursor = None,
) -> Page[StoredJob]:
    """A page of jobs, newest first."""
    page = service.store.jobs.page(status, limit, cursor)
    service.catch_up()
    return page


@router.get("/jobs/{id}", response_model=Job)
async def get_job(id: str, service: CurrentService, wait: Wait) -> StoredJob:
    """One job, with its progress."""
    return await awaited(service, await run_in_threadpool(service.store.jobs.get, id), wait)


@router.post("/jobs/{id}/cancel", response_model=Job)
def cancel_job(id: str, service: CurrentService) -> StoredJob:
    """Stop a queued or running job. One that has succeeded or failed is a 409."""
    return service.store.jobs.cancel(id)


async def awaited(service: Service, job: StoredJob, seconds: float) -> StoredJob:
    """The job once it has ended or `seconds` have passed."""
    if seconds and not job.ended:
        job = await service.waiter.wait(job.id, seconds)
    if job.model_id:
        await run_in_threadpool(service.catch_up)
    return job
