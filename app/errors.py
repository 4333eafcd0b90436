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


class LimitExceeded(SemifitError):
    status, kind, title = 422, "limit-exceeded", "The request is past a limit"


class TooLarge(SemifitError):
    status, kind, title = 413, "too-large", "The upload is too large"


@dataclass(frozen=True)
class Notice:
    """A warning in an answer: a stable `code` for programs and a `message` for people."""

    code: str
    message: str
