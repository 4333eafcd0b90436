"""Pages, newest first. A cursor is a row's number, so new rows do not shift later pages."""

import re
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import sqlalchemy as sa

from app.errors import InvalidRequest

T = TypeVar("T")


@dataclass(frozen=True)
class Page(Generic[T]):
    items: list[T]
    next_cursor: str | None


def read_page(
    connection: sa.Connection, select: sa.Select[Any], limit: int, cursor: str | None
) -> Page[sa.Row[Any]]:
    number = select.selected_columns.number
    if cursor is not None:
        if not re.fullmatch(r"[0-9]{1,9}", cursor):
            raise InvalidRequest("The cursor is not a `next_cursor` from an earlier page.")
        select = select.where(number < int(cursor))
    rows = list(connection.execute(select.order_by(number.desc()).limit(limit + 1)))
    return Page(rows[:limit], str(rows[limit - 1].number) if len(rows) > limit else None)
