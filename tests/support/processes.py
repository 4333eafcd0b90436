import json
import os
import secrets
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

SEMIFIT = Path(sys.executable).with_name("semifit")


def wait_until(condition, seconds=60, every=0.02):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"not so after {seconds} s: {condition}"
        time.sleep(every)
    return value


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Command:
    """`semifit ...` in a process group of its own. Keyword arguments are settings."""

    ready_message: str

    def __init__(self, arguments, database_url, folder, program=SEMIFIT, **settings):
        self.database_url, self.folder = database_url, Path(folder)
        self._command = [program, *arguments]
        self._log = self.folder / f"{arguments[0]}-{secrets.token_hex(3)}.log"
        # At their usual priority, fits would starve beside other tests.
        settings = {"database_url": database_url, "temp_dir": folder, "fit_nice": 0} | settings
        self._env = {k: v for k, v in os.environ.items() if not k.startswith("SEMIFIT_")}
        self._env |= {f"SEMIFIT_{name.upper()}": str(value) for name, value in settings.items()}

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()

    def launch(self):
        """Start without waiting."""
        with self._log.open("ab") as log:
            self._log_start = log.tell()
            self.process = subprocess.Popen(
                self._command,
                env=self._env,
                cwd=self.folder,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        return self

    def start(self):
        return self.launch().wait_until_ready()

    def wait_until_ready(self):
        try:
            wait_until(lambda: self.process.poll() is not None or self.is_ready(), seconds=120)
            assert self.process.poll() is None, self.log()
        except BaseException:
            self.kill()
            raise
        return self

    def is_ready(self):
        return self.ready_message.encode() in self._log.read_bytes()[self._log_start :]

    def signal_group(self, number):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)

    def stop(self, number=signal.SIGTERM):
        """Stop as a service manager would, and return the exit code."""
        self.signal_group(number)
        return self.process.wait(30)

    def kill(self):
        self.signal_group(signal.SIGKILL)
        self.process.wait()

    def restart(self):
        self.stop()
        return self.start()

    def log(self):
        return self._log.read_text()

    def events(self, message):
        """The fields of each log line with this message."""
        lines = (json.loads(line) for line in self.log().splitlines() if line.startswith("{"))
        return [line for line in lines if line["message"] == message]

    def family(self):
        """The process and all its descendants."""
        root = psutil.Process(self.process.pid)
        return [root, *root.children(recursive=True)]


class Worker(Command):
    """`semifit worker`."""

    ready_message = "worker ready"

    def __init__(self, database_url, folder, **settings):
        super().__init__(["worker"], database_url, folder, **settings)

    def fit_processes(self):
        """The fork server's children, the one that waits for the next job included."""
        with suppress(psutil.NoSuchProcess):
            helpers = psutil.Process(self.process.pid).children()
            return [fit for helper in helpers for fit in helper.children()]
        return []

    def busiest_fit(self):
        return max(self.fit_processes(), key=lambda fit: fit.cpu_times().user)


class Service(Command):
    """`semifit serve` at `url`, with `http` as its client. It keeps its port over restarts."""

    ready_message = "serving"

    def __init__(self, database_url, folder, *, worker=True, **settings):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx.Client(base_url=self.url, timeout=120, trust_env=False)
        arguments = ["serve", "--port", str(self.port), *([] if worker else ["--no-worker"])]
        super().__init__(arguments, database_url, folder, **settings)
