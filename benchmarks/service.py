"""A real server for the benchmarks, and its calls with arrays for arguments."""

import io
import json
import os
import subprocess
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import numpy as np
import psutil
from scipy import sparse

from tests.support.processes import SEMIFIT, free_port


class Service:
    """`with Service() as service:` runs `semifit serve` on a new SQLite database.

    Keywords are settings: `Service(max_rows=10)` sets SEMIFIT_MAX_ROWS.
    """

    def __init__(self, worker=True, **settings):
        self.worker = worker
        self._temporary = tempfile.TemporaryDirectory(prefix="semifit-benchmark-")
        self.folder = Path(self._temporary.name)
        self.settings = {"database_url": f"sqlite:///{self.folder}/semifit.db", **settings}
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx.Client(base_url=self.url, timeout=3600, trust_env=False)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        self.http.close()
        self._temporary.cleanup()

    def start(self):
        command = [SEMIFIT, "serve", "--port", str(self.port)]
        command += [] if self.worker else ["--no-worker"]
        settings = {f"SEMIFIT_{name.upper()}": str(value) for name, value in self.settings.items()}
        log = self.folder / "server.log"
        with log.open("a") as output:
            self.process = subprocess.Popen(
                command, env=os.environ | settings, stdout=output, stderr=output
            )
        wait_until_ready(self.process, f"{self.url}/ready", log)

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def fit(self, X=None, y=None, unlabeled=None, **fields):
        """Fit on arrays, or on the paths `X` and `unlabeled`, and return the model."""
        return self.model_of(self.submit(X, y, unlabeled, wait=3600, **fields))

    def submit(self, X=None, y=None, unlabeled=None, wait=0, **fields):
        """Like `fit`, but returns the job as it stands after at most `wait` seconds."""
        headers = {"Prefer": f"wait={wait}"}
        files = {"labeled": (X, y), "unlabeled": (unlabeled, None)}
        return self.post("/fit", files, fields, headers).json()

    def model_of(self, job):
        if job["status"] != "succeeded":
            raise RuntimeError(f"The fit is {job['status']}: {job['error']}")
        return self.get(f"/models/{job['model_id']}")

    def predict(self, model, X):
        """The whole answer for an array or a path, with `predictions` as an array."""
        answer = self.post("/predict", {"rows": (X, None)}, {"model": model["id"]}).json()
        return answer | {"predictions": np.array(answer["predictions"])}

    def error(self, model, X, y):
        return float(np.mean(self.predict(model, X)["predictions"] != y))

    def get(self, path, **query):
        return checked(self.http.get(path, params=query)).json()

    def post(self, path, files, fields, headers=None):
        """Send a form. `files` maps a field to (rows, labels), where rows may be None."""
        with ExitStack() as stack:
            form = {
                name: (name, stack.enter_context(_as_file(X, y)))
                for name, (X, y) in files.items()
                if X is not None
            }
            for name, value in fields.items():
                form[name] = (None, value if isinstance(value, str) else json.dumps(value))
            return checked(self.http.post(path, files=form, headers=headers))

    def processes(self):
        root = psutil.Process(self.process.pid)
        return [root, *root.children(recursive=True)]

    def memory(self):
        """Bytes resident in all the service's processes, with mapped files counted once.

        Pages that a forked process still shares count twice, so the figure errs on the high side.
        """
        own, mapped = 0, 0
        for process in self.processes():
            with suppress(psutil.NoSuchProcess):
                info = process.memory_info()
                own, mapped = own + info.rss - info.shared, max(mapped, info.shared)
        return own + mapped

    @contextmanager
    def peak_memory(self):
        """Samples `memory()` during the block. The yielded list then ends with the peak."""
        peaks, done = [self.memory()], threading.Event()

        def watch():
            while not done.wait(0.05):
                peaks.append(max(peaks[-1], self.memory()))

        watcher = threading.Thread(target=watch)
        watcher.start()
        try:
            yield peaks
        finally:
            done.set()
            watcher.join()


def wait_until_ready(process, url, log):
    deadline = time.monotonic() + 120
    with httpx.Client(trust_env=False) as http:
        while process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                if http.get(url).is_success:
                    return
            time.sleep(0.05)
    process.terminate()
    raise RuntimeError(f"The server did not start:\n{log.read_text()[-3000:]}")


def checked(response):
    if response.is_error:
        raise RuntimeError(f"{response.request.url.path}: {response.status_code} {response.text}")
    return response


def write_arrays(file, X, y=None):
    """Rows, and labels if given, as the npy or npz that the service reads."""
    labels = {} if y is None else {"y": y}
    if sparse.issparse(X):
        X = sparse.csr_array(X)
        parts = {"data": X.data, "indices": X.indices, "indptr": X.indptr, "shape": X.shape}
        np.savez(file, format=b"csr", **parts, **labels)
    elif labels:
        np.savez(file, X=X, **labels)
    else:
        np.save(file, X)


def _as_file(X, y):
    if isinstance(X, Path):
        return X.open("rb")
    file = io.BytesIO()
    write_arrays(file, X, y)
    file.seek(0)
    return file
