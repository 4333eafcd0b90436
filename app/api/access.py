"""Who may call what. It is decided from the headers alone, before any body is read."""

import hashlib
import hmac
import re
from collections.abc import Iterable
from functools import lru_cache

from starlette.types import ASGIApp, Receive, Scope, Send

from app.api.problems import Forbidden, Unauthorized, quoted
from app.settings import Settings

PROBES = frozenset({"/health", "/ready", "/v2/health/live", "/v2/health/ready"})
STATIC_PAGES = re.compile(r"/|/docs|/openapi\.json|/(console|docs)/.*")
# Beside /predict, the inference protocol's calls, none of which changes or lists anything.
PREDICTION = re.compile(r"/predict|/v2(/.*)?")
LOOPBACK_NAMES = frozenset({"localhost", "127.0.0.1", "::1"})
HOST = re.compile(r"(?:\[(.*)\]|([^:]*))(?::\d*)?")


class Access:
    """With keys, a call needs one. Without, it must not come from another site's page."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self.app = app
        self.full_keys = _digests(settings.api_keys)
        self.predict_keys = _digests(settings.predict_keys)
        self.hosts = LOOPBACK_NAMES | {host.lower() for host in settings.allowed_hosts}
        self._check_site = lru_cache(64)(self._judge_site)
        self.origins = {origin.lower() for origin in settings.allowed_origins}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["path"] not in PROBES:
            headers = dict(scope["headers"])
            if not (self.full_keys or self.predict_keys):
                self._check_site(
                    headers.get(b"host", b""), headers.get(b"origin"), scope["server"][0]
                )
            elif not STATIC_PAGES.fullmatch(scope["path"]):
                self._check_key(headers.get(b"authorization", b""), scope["path"])
        await self.app(scope, receive, send)

    def _check_key(self, authorization: bytes, path: str) -> None:
        scheme, _, key = authorization.partition(b" ")
        if scheme.lower() != b"bearer":
            raise Unauthorized("Send an API key as `Authorization: Bearer KEY`.")
        digest = hashlib.sha256(key.strip()).digest()
        full, predict_only = _among(digest, self.full_keys), _among(digest, self.predict_keys)
        if not (full or predict_only):
            raise Unauthorized("That API key is not one of this service's.")
        if not (full or PREDICTION.fullmatch(path)):
            raise Forbidden("That API key is for predictions alone: /predict and /v2.")

    def _judge_site(self, sent_host: bytes, sent_origin: bytes | None, own_address: str) -> None:
        """A page in the user's browser can reach loopback: directly, which shows in Origin,
        or by pointing its own name there, which shows in Host."""
        host = sent_host.decode("latin-1").lower()
        name = (parts[1] or parts[2]) if (parts := HOST.fullmatch(host)) else host
        if name not in self.hosts and name != own_address and "*" not in self.hosts:
            raise Forbidden(
                f"This service does not answer to the name {quoted(name)}. "
                "Add it to SEMIFIT_ALLOWED_HOSTS, or set SEMIFIT_API_KEYS."
            )
        if sent_origin is not None:
            origin = sent_origin.decode("latin-1").lower()
            if origin not in (f"http://{host}", f"https://{host}") and origin not in self.origins:
                raise Forbidden(
                    f"Pages from {quoted(origin)} may not call this service. "
                    "Add that origin to SEMIFIT_ALLOWED_ORIGINS."
                )


def _digests(keys: Iterable[str]) -> list[bytes]:
    # Digests are of one length, so comparing them does not show even a key's length.
    return [hashlib.sha256(key.encode()).digest() for key in keys]


def _among(digest: bytes, digests: list[bytes]) -> bool:
    return sum(hmac.compare_digest(digest, other) for other in digests) > 0
