"""The service installed outside the checkout: as the Dockerfile does it, and from a git URL."""

import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
import yaml

from tests.support.databases import POSTGRES_URL, fresh_database
from tests.support.processes import Service, Worker
from tests.test_docs import examples_in, run_examples

ROOT = Path(__file__).parents[2]
UV = [sys.executable, "-m", "uv"]


@pytest.fixture(autouse=True)
def quick_compiler(monkeypatch):
    """A new install compiles the solvers, and here their speed does not matter."""
    monkeypatch.setenv("NUMBA_OPT", "0")


def install(source, folder):
    """The `semifit` command of a new environment, which borrows this one's dependencies."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    python = folder / "bin" / "python"
    subprocess.run([*UV, "pip", "install", "-q", "--no-deps", "-p", python, source], check=True)
    assert (packages / "app/store/migrations/env.py").exists()
    return folder / "bin" / "semifit"


def follow_the_readme(service, folder):
    examples = [e for e in examples_in(ROOT / "README.md") if e.language == "sh"]
    assert any("/predict" in example.code for example in examples)
    run_examples(examples, service.url, folder)
    assert "<html" in service.http.get("/").text
    assert service.http.get("/docs").is_success


def test_the_image_and_compose_steps_give_a_working_service(tmp_path):
    """With no container engine: the same files in a wheel, and the same commands and settings."""
    source = tmp_path / "source"
    source.mkdir()
    let_in = re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    for line in re.findall(r"^COPY (.+)", (ROOT / "Dockerfile").read_text(), re.MULTILINE):
        *names, target = line.split()
        for name in names:
            assert name in let_in
            copy = shutil.copytree if (ROOT / name).is_dir() else shutil.copy
            copy(ROOT / name, source / target)
    subprocess.run([*UV, "build", "-q", "--wheel", "-o", tmp_path, source], check=True)
    shutil.rmtree(source)
    program = install(*tmp_path.glob("*.whl"), tmp_path / "venv")

    compose = re.sub(r"\$\{\w+:-(\w*)\}", r"\1", (ROOT / "docker-compose.yml").read_text())
    api, worker = (yaml.safe_load(compose)["services"][name] for name in ("api", "worker"))
    assert (api["command"], worker["command"]) == (["serve", "--no-worker"], ["worker"])
    assert all(port.startswith("127.0.0.1:") for port in api["ports"])

    def settings(service):
        given = service["environment"].items()
        found = {name.removeprefix("SEMIFIT_").lower(): value or "" for name, value in given}
        assert found.pop("database_url").startswith("postgresql://")
        return found | {"program": program}

    with (
        fresh_database("postgres" if POSTGRES_URL else "sqlite", tmp_path) as url,
        Worker(url, tmp_path, **settings(worker)),
        Service(url, tmp_path, worker=False, **settings(api)) as service,
    ):
        follow_the_readme(service, tmp_path)
        assert service.http.get("/jobs", headers={"Host": "api:8000"}).is_success
        assert service.http.get("/jobs", headers={"Host": "other:8000"}).status_code == 403


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")
def test_an_install_from_a_git_url_works_with_no_settings(tmp_path, monkeypatch):
    program = install(f"git+{ROOT.as_uri()}", tmp_path / "venv")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    # The user's own project may well have a package of the same name.
    (tmp_path / "app").mkdir()
    (tmp_path / "app" / "__init__.py").write_text("raise SystemExit('the wrong app')")
    with Service("", tmp_path, program=program) as service:
        follow_the_readme(service, tmp_path)
    assert list((tmp_path / "home").rglob("semifit/semifit.db"))
