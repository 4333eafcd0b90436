"""The load generator, wrk, and the peer that it is also aimed at, MLServer."""

import json
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
import joblib
import sklearn

from benchmarks.service import free_port, wait_until_ready

# MLServer pins older versions of semifit's own dependencies, so it gets its own environment.
MLSERVER = Path(sys.prefix) / "mlserver"
SCRIPT = """
wrk.method = "POST"
wrk.headers["Content-Type"] = "application/json"
wrk.body = [==[BODY]==]
function done(summary, latency)
  local e = summary.errors
  print(summary.requests / summary.duration * 1e6, latency:percentile(99) / 1e3,
        e.connect + e.read + e.write + e.status + e.timeout)
end
"""


@dataclass(frozen=True)
class Load:
    rate: float  # requests a second
    p99: float  # milliseconds


def wrk(run, url, body, connections, seconds=10):
    httpx.post(url, json=body, timeout=60, trust_env=False).raise_for_status()  # loads the model
    script = run.folder / "request.lua"
    script.write_text(SCRIPT.replace("BODY", json.dumps(body)))
    options = ["-t1", f"-c{connections}", f"-d{run.size(seconds, 2)}s", "--timeout=30s"]
    output = subprocess.check_output(["wrk", *options, "-s", script, url], text=True)
    rate, p99, errors = map(float, output.splitlines()[-1].split())
    if errors:
        raise RuntimeError(f"{errors:.0f} requests to {url} failed")
    return Load(rate, p99)


@contextmanager
def mlserver(run, estimator):
    """Serves `estimator` in MLServer's fastest setting, and yields the URL that predicts."""
    if not (MLSERVER / "bin/mlserver").exists():
        uv = Path(sys.executable).with_name("uv")
        packages = ["mlserver==1.7.1", "mlserver-sklearn", f"scikit-learn=={sklearn.__version__}"]
        subprocess.check_call([uv, "venv", "-q", "--clear", "--python", sys.executable, MLSERVER])
        subprocess.check_call([uv, "pip", "install", "-q", "--python", MLSERVER, *packages])
    folder, port = run.folder / "mlserver", free_port()
    folder.mkdir(exist_ok=True)
    joblib.dump(estimator, folder / "model.joblib")
    settings = {"host": "127.0.0.1", "http_port": port, "grpc_port": free_port()}
    settings |= {"parallel_workers": 0, "debug": False, "metrics_endpoint": None}
    model = {"name": "svc", "implementation": "mlserver_sklearn.SKLearnModel"}
    (folder / "settings.json").write_text(json.dumps(settings))
    (folder / "model-settings.json").write_text(json.dumps(model))
    with (log := folder / "log").open("w") as output:
        command = [MLSERVER / "bin/mlserver", "start", "."]
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
    try:
        wait_until_ready(process, f"http://127.0.0.1:{port}/v2/models/svc/ready", log)
        yield f"http://127.0.0.1:{port}/v2/models/svc/infer"
    finally:
        process.terminate()
        process.wait()
