"""Puts the HTTP application together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import metadata
from typing import Any

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi_offline import FastAPIOffline
from prometheus_client import CollectorRegistry
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware

from app.api import openapi
from app.api.access import Access
from app.api.helpers import start_fork_server
from app.api.observing import Observing, StateCollector
from app.api.problems import parameter_error, routing_error
from app.api.routes import console, fit, jobs, models, operations, predict, rows, v2
from app.api.service import running
from app.settings import Settings


def create_app(settings: Settings) -> FastAPI:
    start_fork_server()
    registry = CollectorRegistry()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, Any]]:
        async with running(settings) as service:
            registry.register(StateCollector(service))
            yield {"service": service, "registry": registry}

    package = metadata("semifit")
    app = FastAPIOffline(
        title="semifit",
        summary=package["Summary"],
        version=package["Version"],
        lifespan=lifespan,
        middleware=[  # outermost first
            Middleware(Observing, registry),
            Middleware(Access, settings),
            Middleware(predict.PredictShortcut),
        ],
        exception_handlers={HTTPException: routing_error, RequestValidationError: parameter_error},
        generate_unique_id_function=lambda route: route.name,
        redirect_slashes=False,
        redoc_url=None,
        static_url="/docs/assets",
        swagger_ui_oauth2_redirect_url="/docs/oauth2-redirect",
        swagger_ui_parameters={"validatorUrl": None, "defaultModelsExpandDepth": 0},
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    if origins := settings.allowed_origins:
        exposed = ["Location", "Retry-After", "X-Request-ID"]
        app.add_middleware(
            CORSMiddleware,
            origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=exposed,
        )
    for resource in (fit, predict, jobs, models, rows, operations, v2, console):
        app.include_router(resource.router)
    app.mount("/console", console.files)
    openapi.complete(app.openapi())
    return app
