"""The web console's files."""

from pathlib import Path

from fastapi import APIRouter, Request, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'"
)


class ConsoleFiles(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        # Browsers check for a newer file each time, so an upgrade never mixes old and new scripts.
        response.headers.update({"Content-Security-Policy": POLICY, "Cache-Control": "no-cache"})
        return response


files = ConsoleFiles(directory=Path(__file__).parents[2] / "console")
router = APIRouter(include_in_schema=False)


@router.get("/")
async def get_console(request: Request) -> Response:
    return await files.get_response("index.html", request.scope)
