"""What `semifit serve` and `semifit worker` do."""

import ipaddress
import logging
import os
import shutil
import signal
import socket
import sys
import threading
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import uvicorn

from app.errors import InvalidRequest, SemifitError
from app.jobs.companion import Companion
from app.jobs.engine import migrate
from app.jobs.worker import Worker
from app.settings import Settings
from app.store import Store
from app.store.database import outlast_outage
from app.store.names import new_id

log = logging.getLogger(__name__)

_STALE_AFTER = 3600  # seconds


def work(settings: Settings) -> None:
    _migrate(settings)
    Worker(settings, new_id("worker")).run(on_ready=lambda: None)


def serve(settings: Settings, with_worker: bool) -> None:
    # uvicorn raises the signal again once it has stopped, and the worker must be stopped then.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with ExitStack() as stack:
        listener = stack.enter_context(_bind(settings))
        _migrate(settings)
        log.info("loading the solvers; the first start compiles them, in about half a minute")
        from app.learn.compiled import load_compiled  # a worker has no use for numpy

        load_compiled()  # here first, or every process below would compile them at once
        worker = Companion(settings) if with_worker else None
        if worker:
            stack.callback(worker.stop)
        threading.Thread(target=_keep_tidy, args=(settings.upload_dir,), daemon=True).start()

        from app.main import create_app  # while the worker is busy with its own imports

        config = uvicorn.Config(
            create_app(settings),
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            timeout_graceful_shutdown=5,
        )
        # Listening waits for the worker, so that the first fit is as quick as any other.
        if worker and not worker.wait_until_ready():
            raise SemifitError("The worker could not start. The log above says why.")
        _Server(config, worker).run([listener])


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, worker: Companion | None) -> None:
        super().__init__(config)
        self._worker = worker

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        for listener in sockets or []:
            host, port = listener.getsockname()[:2]
            url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
            log.info("serving", extra={"url": url})

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Requests held by `Prefer: wait` get their job as it stands, not a broken connection."""
        if self._worker:
            self._worker.ask_to_stop()
        self.lifespan.state["service"].waiter.close()
        await super().shutdown(sockets)


def remove_stale(folder: Path) -> None:
    """Remove what killed processes left in `folder`."""
    for entry in folder.glob("*"):
        with suppress(OSError):  # its owner may be removing it too
            touched = max(path.stat().st_mtime for path in (entry, *entry.rglob("*")))
            if touched < time.time() - _STALE_AFTER:
                (shutil.rmtree if entry.is_dir() else os.unlink)(entry)


def _keep_tidy(folder: Path) -> None:
    while True:
        remove_stale(folder)
        time.sleep(_STALE_AFTER / 6)


def _migrate(settings: Settings) -> None:
    with closing(Store(settings.database_url)) as store:
        outlast_outage(lambda: migrate(store), seconds=30)


def _bind(settings: Settings) -> socket.socket:
    """Take the port without listening yet, so that a clash is reported before the slow steps."""
    try:
        family, kind, _, _, address = socket.getaddrinfo(
            settings.host, settings.port, type=socket.SOCK_STREAM
        )[0]
        guarded = settings.api_keys or settings.predict_keys or settings.allow_no_keys
        if not guarded and not ipaddress.ip_address(address[0]).is_loopback:
            raise InvalidRequest(
                f"Anyone who can reach {settings.host} could read and delete every model. Set "
                "SEMIFIT_API_KEYS, or pass --allow-no-keys if the network is private."
            )
        listener = socket.socket(family, kind)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except OSError as error:
        raise InvalidRequest(
            f"Cannot listen on {settings.host} port {settings.port}: {error.strerror}. "
            "Choose another with --host or --port."
        ) from error
    return listener
