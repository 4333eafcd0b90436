"""Runs the examples of the README and of every page in docs/ against a real server.

Each `sh` and `python` block is run, in a folder that holds a copy of examples/. A page's shell
blocks share one shell, and its Python blocks make one script, run in the place of the last.
Words after the language change this: `no-run` skips a block, and `fails` says that its last
command must fail. A `json` block straight after another shows what that one printed last, and
must have no field that the real output lacks.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FENCE = re.compile(
    r"^```(?P<language>\w*)(?P<words>.*)\n(?P<code>(?s:.*?))^```\n"
    r"(?:\s*^```json\n(?P<shown>(?s:.*?))^```\n)?",
    re.MULTILINE,
)
PRELUDE = """
set -eo pipefail
curl() { command curl --silent --show-error --fail-with-body "$@"; }
"""


@dataclass
class Example:
    language: str
    code: str
    fails: bool
    shown: str | None


def examples_in(page):
    found = [
        Example(block["language"], block["code"], "fails" in block["words"], block["shown"])
        for block in FENCE.finditer(page.read_text() + "\n")
        if block["language"] in ("sh", "python") and "no-run" not in block["words"]
    ]
    if python := [example for example in found if example.language == "python"]:
        python[-1].code = "\n".join(example.code for example in python)
    return [example for example in found if example.language == "sh" or example is python[-1]]


def run_examples(examples, url, folder):
    shutil.copytree(ROOT / "examples", folder / "examples")
    script = PRELUDE
    for index, example in enumerate(examples):
        code = re.sub(r"(localhost|127\.0\.0\.1):8000", url.removeprefix("http://"), example.code)
        if example.language == "python":
            (folder / "example.py").write_text(code)
            code = "python example.py\n"
        if example.fails:
            code = f"if {{\n{code}}}; then echo 'This should have failed.' >&2; exit 1; fi\n"
        script += f"{{\n{code}}} > output-{index}\n"
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "SEMIFIT_URL": url, "no_proxy": "127.0.0.1"}
    done = subprocess.run(
        ["bash", "-c", script], cwd=folder, env=env, capture_output=True, text=True, timeout=600
    )
    outputs = [file.read_text() for file in sorted(folder.glob("output-*"), key=_index)]
    last = examples[len(outputs) - 1]
    assert done.returncode == 0, f"{last.code}\n{outputs[-1:]}\n{done.stderr}"
    for example, output in zip(examples, outputs, strict=True):
        assert '"status":"failed"' not in output, f"{example.code}\n{output}"
        if example.shown:
            _assert_has_fields(_last_json(output), json.loads(example.shown))


def _index(output):
    return int(output.name.removeprefix("output-"))


def _last_json(output):
    """curl ends an answer with no newline, so several may be run together."""
    value, position = None, 0
    while (position := output.find("{", position)) >= 0:
        try:
            value, position = json.JSONDecoder().raw_decode(output, position)
        except json.JSONDecodeError:
            position += 1
    return value


def _assert_has_fields(real, shown):
    if isinstance(shown, dict):
        assert isinstance(real, dict), f"{shown} is shown, and the output is {real}"
        for field in shown.keys() - {"…"}:
            assert field in real, f"{field!r} is shown, and the output is {real}"
            _assert_has_fields(real[field], shown[field])
    elif isinstance(shown, list) and isinstance(real, list):
        for pair in zip(real, shown, strict=False):
            _assert_has_fields(*pair)


PAGES = [
    page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if examples_in(page)
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_work(page, service, tmp_path):
    run_examples(examples_in(page), service.url, tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "```sh\ncurl localhost:8000/nothing\necho next\n```",
        "```sh fails\ncurl localhost:8000/health\n```",
        '```sh\ncurl localhost:8000/health\n```\n\n```json\n{"state": "ok"}\n```',
        "```python\nraise SystemExit(1)\n```",
    ],
)
def test_a_wrong_example_is_caught(text, service, tmp_path):
    (page := tmp_path / "page.md").write_text(text)
    with pytest.raises(AssertionError):
        run_examples(examples_in(page), service.url, tmp_path)
