"""Starting a fit, and looking before one."""

import hashlib
import logging
from contextlib import suppress
from typing import Annotated, Any

import orjson
from fastapi import Header, Request, Response
from starlette.concurrency import run_in_threadpool

from app.api import examples
from app.api.bodies import SMALL, Body, receive_fields
from app.api.fields import read_fields
from app.api.openapi import json_or_form
from app.api.payloads import Payload
from app.api.resources import Resources
from app.api.routes.jobs import awaited
from app.api.routes.parameters import Wait, resource_router
from app.api.schemas.common import Algorithm, Algorithms
from app.api.schemas.fit import FitFields, Inspection
from app.api.schemas.jobs import Job
from app.api.service import CurrentService
from app.errors import Unavailable
from app.jobs.requests import FitRequest, prepare
from app.learn.registry import ALGORITHMS
from app.store import Idempotency
from app.store import Job as StoredJob
from app.tables import File, Rows, Uploads

log = logging.getLogger(__name__)
router = resource_router("Fitting")
LOCATION = {"Location": {"description": "The job's path.", "schema": {"type": "string"}}}


@router.post(
    "/fit",
    status_code=202,
    response_model=Job,
    responses={
        200: {"model": Job, "description": "The job has ended, though it may have failed."},
        202: {"description": "The data and the job are stored.", "headers": LOCATION},
    },
    openapi_extra=json_or_form(FitFields, examples.FIT),
)
async def fit(
    request: Request,
    response: Response,
    service: CurrentService,
    wait: Wait,
    idempotency_key: Annotated[
        str, Header(max_length=255, description="For a day, a retry returns the first job.")
    ] = "",
) -> StoredJob:
    """Queue a fit on a few labeled rows and any number of unlabeled ones."""
    # Spares the caller a long upload. A retry must go on, since its job may be in the queue.
    if not idempotency_key and int(request.headers.get("content-length", 0)) > SMALL:
        await run_in_threadpool(service.queue.check_room)
    async with service.body() as body:
        await receive_fields(request, body, service.settings)
        job = await service.uploads.run(_submit, body, idempotency_key)
    log.info("job accepted", extra={"job_id": job.id})
    with suppress(Unavailable):  # the job is stored, and the caller must learn its id
        job = await awaited(service, job, wait)
    response.status_code = 200 if wait and job.ended else 202
    response.headers["Location"] = f"/jobs/{job.id}"
    return job


@router.post(
    "/inspect", response_model=Inspection, openapi_extra=json_or_form(FitFields, examples.FIT)
)
async def inspect(request: Request, service: CurrentService) -> Response:
    """Show how `/fit` would read the data, without storing or fitting anything."""
    async with service.body() as body:
        await receive_fields(request, body, service.settings)
        return (await service.uploads.run(_inspect, body)).response()


@router.get("/algorithms")
def list_algorithms() -> Algorithms:
    """Every algorithm, with its tasks and parameters."""
    return Algorithms(
        items=[
            Algorithm(
                name=method.name,
                summary=method.summary,
                tasks=list(method.tasks),
                supervised=method.supervised,
                params=method.params.model_json_schema(),
            )
            for method in ALGORITHMS.values()
        ]
    )


def _submit(resources: Resources, body: Body, key: str) -> StoredJob:
    fields = read_fields(body, FitFields, resources)
    idempotency = Idempotency(key, _fingerprint(fields)) if key else None
    return resources.queue.submit(_fit_request(fields), idempotency)


def _inspect(resources: Resources, body: Body) -> Payload:
    request = _fit_request(read_fields(body, FitFields, resources))
    report = prepare(resources.store, resources.settings, request).dataset.report()
    return Payload.of(Inspection.model_validate(report))


def _fit_request(fields: FitFields) -> FitRequest:
    options = fields.model_dump(exclude={"labeled", "unlabeled", "labels"}, exclude_unset=True)
    return FitRequest(Uploads(fields.labeled, fields.unlabeled, fields.labels), options)


def _fingerprint(fields: FitFields) -> str:
    """The same for the same content, whatever the boundary, file names and order of fields."""

    def content(value: Any) -> Any:
        if isinstance(value, File):
            with value.path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        return value.rows if isinstance(value, Rows) else value

    given = {name: content(getattr(fields, name)) for name in fields.model_fields_set}
    return hashlib.sha256(orjson.dumps(given, option=orjson.OPT_SORT_KEYS)).hexdigest()
