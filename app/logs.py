"""Structured logs: one line an event, with the ids of the request or job it belongs to.

Fields go in `extra`, as in `log.info("job ended", extra={"status": status})`.
"""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

import orjson

from app.settings import Settings

_context: ContextVar[dict[str, str]] = ContextVar("log_context")
_NOT_FIELDS = {*vars(logging.makeLogRecord({})), "message", "color_message"}


@contextmanager
def log_context(**ids: str) -> Iterator[None]:
    """Add `ids` to every line logged inside the block."""
    token = _context.set(_context.get({}) | ids)
    try:
        yield
    finally:
        _context.reset(token)


def configure_logs(settings: Settings) -> None:
    """Send this process's logs, the libraries' and Python's warnings included, to stderr."""
    style = settings.log_format or ("text" if sys.stderr.isatty() else "json")
    handler = logging.StreamHandler()
    handler.setFormatter(_TextFormatter() if style == "text" else _JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("app").setLevel(settings.log_level.upper())
    logging.captureWarnings(True)
    # DBOS prints in a format of its own unless its logger has a handler.
    logging.getLogger("dbos").handlers = [logging.NullHandler()]


def _fields(record: logging.LogRecord) -> dict[str, Any]:
    return _context.get({}) | {k: v for k, v in vars(record).items() if k not in _NOT_FIELDS}


def _json(value: Any) -> str:
    return orjson.dumps(value, default=str).decode()


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **_fields(record),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return _json(line)


class _TextFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        # Values are quoted, so that a caller's text cannot forge a line.
        fields = "".join(f" {name}={_json(value)}" for name, value in _fields(record).items())
        return f"{self.formatTime(record, '%X')} {record.levelname:7} {record.message}{fields}"
