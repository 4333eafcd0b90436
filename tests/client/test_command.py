import csv
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from semifit_client.cli import main
from semifit_client.terminal import table


@pytest.fixture
def run(service, capsys, monkeypatch):
    monkeypatch.setenv("SEMIFIT_URL", service.url)

    def run(*arguments, code=0):
        assert main([str(argument) for argument in arguments]) == code
        return capsys.readouterr()

    return run


def test_fit_predict_and_list(run, tmp_path):
    files = "examples/few.csv", "examples/many.csv"
    options = "--name", "command", "--id-column", "id", "--algorithm", "laprls"
    report = run("fit", *files, *options, "--set", 'ignore=["colour"]').out
    assert re.search(r"model +command@1\n", report)
    assert re.search(r"left out +colour", report)
    assert re.search(r"on new rows +accuracy [\d.]+% \(", report)
    assert run("show", "command").out == report

    header, *lines = run("predict", "command", "examples/new.csv").out.splitlines()
    assert header.split() == ["ROW", "PREDICTION", "PROBABILITY", "NOTE"]
    run("predict", "command", "examples/new.csv", "-o", tmp_path / "out.csv")
    saved = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert [line.split()[:2] for line in lines] == [[r["id"], r["prediction"]] for r in saved]
    assert run("models", "command").out.splitlines()[1].startswith("command@1 ")


def test_cancel(run, idle_service, monkeypatch):
    monkeypatch.setenv("SEMIFIT_API_KEY", "sesame")
    job = run("--url", idle_service.url, "fit", "examples/few.csv", "--no-wait").out.strip()
    assert "cancelled" in run("cancel", job, "--url", idle_service.url).out
    assert "was cancelled" in run("wait", job, "--url", idle_service.url, code=1).err


def test_errors_are_one_line(run):
    for arguments in [("fit", "absent.csv"), ("show", "absent"), ("--url", "absent", "models")]:
        assert re.fullmatch("error: .*absent.*\n", run(*arguments, code=1).err)


def test_data_cannot_drive_the_terminal(run, rows, tmp_path):
    names = {3: "a\x1b[2Jb", 7: "c\x9b31m\u202ed", None: None}
    file = tmp_path / "rows.json"
    file.write_text(json.dumps([{**row, "label": names[row["label"]]} for row in rows]))
    shown = [
        *run("fit", file, "--name", "escapes", "--algorithm", "rls"),
        *run("predict", "escapes", file),
        *run("fit", file, "--target", "\x1b[2J", code=1),
    ]
    assert "".join(shown).replace("\n", "").isprintable()
    assert r"a\x1b[2Jb" in shown[0]
    assert r"c\x9b31m\u202ed" in shown[2]


@settings(derandomize=True)
@given(st.lists(st.tuples(st.text(), st.text())))
def test_a_table_has_one_printable_line_for_each_row(cells):
    lines = table(("a", "b"), cells).split("\n")
    assert len(lines) == len(cells) + 1
    assert all(line.isprintable() for line in lines)


def test_wide_characters_line_up():
    assert table(("name", "n"), [("猫", 1), ("dog", None)]) == "name  n\n猫    1\ndog   -"
