"""Path, query and header parameters that several routes share."""

import re
from typing import Annotated, TypeAlias

from fastapi import APIRouter, Depends, Header, Path, Query, Request

from app.api.openapi import PROBLEMS
from app.api.problems import unknown_name
from app.errors import InvalidRequest

LONGEST_WAIT = 3600
WAIT = re.compile(r'(?:^|,)\s*wait\s*=\s*"?([0-9]{1,20}(?:\.[0-9]+)?)', re.IGNORECASE)

Reference: TypeAlias = Annotated[
    str,
    Path(description="An id, `NAME`, `NAME@3`, `NAME@latest` or `NAME@ALIAS`.", examples=["fruit"]),
]
Limit: TypeAlias = Annotated[int, Query(ge=1, le=1000)]
Cursor: TypeAlias = Annotated[str | None, Query(description="A page's `next_cursor`.")]


async def _seconds_to_wait(
    prefer: Annotated[
        str,
        Header(
            description="`wait=N` holds the answer until the job ends, for at most N seconds.",
            examples=["wait=60"],
        ),
    ] = "",
) -> float:
    wanted = WAIT.search(prefer)
    return min(float(wanted[1]), LONGEST_WAIT) if wanted else 0


Wait: TypeAlias = Annotated[float, Depends(_seconds_to_wait)]


def resource_router(tag: str) -> APIRouter:
    return APIRouter(tags=[tag], responses=PROBLEMS, dependencies=[Depends(_refuse_unknown_query)])


async def _refuse_unknown_query(request: Request) -> None:
    known = [parameter.alias for parameter in request.scope["route"].dependant.query_params]
    for name in request.query_params:
        if name not in known:
            raise InvalidRequest(unknown_name("query parameter", name, known))
