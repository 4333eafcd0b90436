"""Errors that a user can act on. Each kind is an RFC 9457 problem with a stable `type`."""

from dataclasses import dataclass
from typing import Any, ClassVar


class SemifitError(Exception):
    """An error whose message names the cause and says what to do."""

    status: ClassVar[int] = 500
    kind: ClassVar[str] = "internal"
    title: ClassVar[str] = "Internal error"

    def problem(self) -> dict[str, Any]:
        return {
            "type": f"urn:semifit:problem:{self.kind}",
            "title": self.title,
            "status": self.status,
            "detail": str(self),
        }


class InvalidRequest(SemifitError):
    status, kind, title = 422, "invalid-request", "A field or parameter is wrong"


class InvalidData(SemifitError):
    status, kind, title = 422, "invalid-data", "The data cannot be used as it is"


class AmbiguousData(SemifitError):
    status, kind, title = 422, "ambiguous-data", "The data can be read in more than one way"

    def __init__(self, message: str, field: str = "", choices: tuple[Any, ...] = ()) -> None:
        """`field` is the request field that settles it, with any of `choices` as its value."""
        super().__init__(message)
        self.field, self.choices = field, choices

    def problem(self) -> dict[str, Any]:
        return super().problem() | {"field": self.field, "choices": list(self.choices)}


class LimitExceeded(SemifitError):
    status, kind, title = 422, "limit-exceeded", "The request is past a limit"


class TooLarge(SemifitError):
    status, kind, title = 413, "too-large", "The upload is too large"


class NotFound(SemifitError):
    status, kind, title = 404, "not-found", "There is no such thing"


class Conflict(SemifitError):
    status, kind, title = 409, "conflict", "The present state does not allow this"


class QueueFull(SemifitError):
    status, kind, title = 429, "queue-full", "Too many jobs are waiting"


class Unavailable(SemifitError):
    status, kind, title = 503, "unavailable", "The database cannot be reached"


class StorageFull(SemifitError):
    status, kind, title = 507, "storage-full", "The disk is full"


class OutOfMemory(SemifitError):
    status, kind, title = 422, "out-of-memory", "The fit needs more memory than it may use"


class TimedOut(SemifitError):
    status, kind, title = 422, "timed-out", "The fit took longer than it may"


class Interrupted(SemifitError):
    status, kind, title = 500, "interrupted", "The fit was interrupted too often"


@dataclass(frozen=True)
class Notice:
    """A warning in an answer: a stable `code` for programs and a `message` for people."""

    code: str
    message: str
