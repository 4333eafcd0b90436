import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")
FIVE_LINES = """\
import pandas as pd
from semifit_client import Client
client = Client("{url}")
model = client.fit(pd.read_csv("{examples}/few.csv"), pd.read_csv("{examples}/many.csv"))
print(*client.predict(model, pd.read_csv("{examples}/new.csv")).predictions)
"""


def test_the_client_works_alone_in_an_empty_environment(service, tmp_path):
    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    python = tmp_path / "env/bin/python"
    install = UV, "pip", "install", "--python", python, "-c", ROOT / "requirements-dev.lock"
    run(UV, "venv", "--python", sys.executable, "env")
    run(*install, ROOT / "client")
    present = "from importlib.util import find_spec as f; print(f('app'), f('numpy'))"
    assert run(python, "-c", present) == "None None\n"
    assert run(python.with_name("semifit-client"), "--url", service.url, "models").startswith(
        "MODEL"
    )

    run(*install, "pandas")
    printed = run(python, "-c", FIVE_LINES.format(url=service.url, examples=ROOT / "examples"))
    assert len(printed.split()) == 6
    assert set(printed.split()) <= {"ribbon", "spiral", "whorl"}
