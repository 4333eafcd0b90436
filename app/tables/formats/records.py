"""JSON."""

from typing import Any

import orjson

from app.tables.options import Limits


def parse_json(data: bytes, name: str, limits: Limits) -> Any:
    return orjson.loads(data)
