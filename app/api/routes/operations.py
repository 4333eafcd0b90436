"""Probes and metrics."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from app.api.openapi import PROBLEMS
from app.api.schemas.common import Status
from app.api.service import CurrentService

router = APIRouter(tags=["Operations"], responses=PROBLEMS)


@router.get("/health")
async def get_health() -> Status:
    """The process is alive. Needs no key."""
    return Status()


@router.get("/ready")
def get_ready(service: CurrentService) -> Status:
    """The database can be reached and is migrated; else a 503. Needs no key."""
    service.store.ping()
    return Status()


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(request: Request) -> Response:
    """Requests, latency, queue depth and fit times, as Prometheus text."""
    return Response(generate_latest(request.state.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)
