"""Sends requests, and repeats them where that cannot do anything twice."""

import random
import time
from typing import Any

import httpx

from semifit_client.errors import SemifitError, Unavailable, Unreachable, refusal

FIRST_PAUSE = 0.1
LONGEST_PAUSE = 2.0


class Connection:
    def __init__(self, url: str, api_key: str | None, timeout: float, retry_for: float) -> None:
        if not url.startswith(("http://", "https://")):
            raise ValueError(f"The URL must start with http:// or https://, but it is {url!r}.")
        self._retry_for = retry_for
        self._http = httpx.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {api_key.strip()}"} if api_key else {},
            timeout=httpx.Timeout(timeout, connect=min(timeout, 5)),
        )

    def close(self) -> None:
        self._http.close()

    def send(
        self,
        method: str,
        path: str,
        *,
        repeatable: bool = True,
        retry_for: float | None = None,
        **request: Any,
    ) -> httpx.Response:
        """A successful answer, after retrying passing faults for up to `retry_for` seconds.

        A call that is not `repeatable` is sent again only if it certainly had no effect.
        """
        patience = self._retry_for if retry_for is None else retry_for
        deadline = None
        pause = FIRST_PAUSE
        while True:
            error: SemifitError
            try:
                response = self._http.request(method, path, **request)
            except httpx.TransportError as cause:
                error = Unreachable(
                    f"No answer from {self._http.base_url.netloc.decode()}: {cause}"
                )
                error.__cause__ = cause
                no_effect = isinstance(cause, httpx.ConnectError | httpx.ConnectTimeout)
                retry, asked = repeatable or no_effect, 0
            else:
                if response.is_success:
                    return response
                error = refusal(response)
                no_effect = response.status_code == 429
                retry = isinstance(error, Unavailable) and (repeatable or no_effect)
                asked = _retry_after(response)
            # Counted from the first fault, so that a long upload does not use up the patience.
            deadline = deadline or time.monotonic() + patience
            # Jitter keeps many callers from coming back at the same moment.
            delay = max(asked, pause * random.uniform(0.5, 1))
            if not retry or time.monotonic() + delay > deadline:
                raise error
            time.sleep(delay)
            pause = min(2 * pause, LONGEST_PAUSE)


def _retry_after(response: httpx.Response) -> int:
    seconds = response.headers.get("retry-after", "")
    return int(seconds) if seconds.isdecimal() else 0
