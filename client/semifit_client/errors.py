"""Everything that a call can raise is a `SemifitError`."""

import httpx

from semifit_client.results import Job, Refusal, load


class SemifitError(Exception):
    """The base of this package's errors."""


class Unreachable(SemifitError):
    """The service gave no answer."""


class ApiError(SemifitError):
    """The service refused a call. `problem.type` is stable, for programs to branch on."""

    def __init__(self, problem: Refusal) -> None:
        super().__init__(problem)
        self.problem = problem

    def __str__(self) -> str:
        return self.problem.detail


class InvalidInput(ApiError):
    """The data or an option cannot be used as it is."""


class Unauthorized(ApiError):
    """The API key is missing or wrong, or may not make this call."""


class NotFound(ApiError):
    """There is no such model, job or alias."""


class Conflict(ApiError):
    """The call conflicts with the present state, such as deleting a model that has an alias."""


class Unavailable(ApiError):
    """The queue is full, or the service or its database is down. Try again later."""


class JobError(SemifitError):
    """A wait ended without a model. `job` is the state that was last seen."""

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.job = job


class FitFailed(JobError):
    def __str__(self) -> str:
        return f"Job {self.job.id} failed: {self.job.error and self.job.error.detail}"


class FitCancelled(JobError):
    def __str__(self) -> str:
        return f"Job {self.job.id} was cancelled."


class WaitTimeout(JobError):
    def __str__(self) -> str:
        return f"Job {self.job.id} is still {self.job.status}. Wait for it again, or cancel it."


_KINDS: dict[int, type[ApiError]] = {
    **dict.fromkeys([400, 413, 415, 422], InvalidInput),
    **dict.fromkeys([401, 403], Unauthorized),
    404: NotFound,
    409: Conflict,
    **dict.fromkeys([429, 502, 503, 504], Unavailable),
}


def refusal(response: httpx.Response) -> ApiError:
    """The error for a failed answer, which may also come from a proxy in between."""
    status, title = response.status_code, response.reason_phrase
    if response.headers.get("content-type", "").startswith("application/problem+json"):
        problem = load(Refusal, response.json())
    else:
        detail = f"{response.url.netloc.decode()} answered {status} {title}."
        problem = Refusal(type="about:blank", title=title, status=status, detail=detail)
    return _KINDS.get(status, ApiError)(problem)
