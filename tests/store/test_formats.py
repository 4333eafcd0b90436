"""Databases and exported models of every format version still open and give their answers."""

import json
import lzma
from contextlib import closing

import pytest
from numpy.testing import assert_allclose

from app.jobs.engine import migrate
from app.store.archive import FORMAT_VERSION
from app.store.data import load_findings
from app.store.predictor import check_export, export_model, import_model
from tests.store.record_formats import FIXTURES, answers, run_here
from tests.support.jobs import Caller


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def folder(request):
    return FIXTURES / str(request.param)


@pytest.fixture
def recorded(folder):
    return json.loads((folder / "answers.json").read_text())


def assert_answers(caller, model, case):
    assert_allclose(answers(caller, model, case["rows"]), case["answers"], rtol=1e-3, atol=1e-3)


def test_an_old_database_predicts_and_finishes_its_queue(folder, recorded, tmp_path):
    (tmp_path / "old.db").write_bytes(lzma.decompress((folder / "semifit.db.xz").read_bytes()))
    with closing(Caller(f"sqlite:///{tmp_path}/old.db")) as caller:
        migrate(store := caller.store)
        for name, case in recorded.items():
            assert_answers(caller, model := store.models.get(name), case)
            (tmp_path / "export.zip").write_bytes(export_model(store, model).read())
            assert check_export(tmp_path / "export.zip") == model.description
        assert load_findings(store, store.models.get("table@default")).suggestions(2)
        (job_id,) = store.jobs.unfinished()
        assert run_here(store, job_id).description["data"] == {"labeled": 13, "unlabeled": 17}


def test_an_old_export_predicts(folder, recorded, store):
    path = folder / "table.zip"
    with closing(Caller(store.database.url)) as caller:
        model = import_model(store, path, check_export(path), None)
        assert_answers(caller, model, recorded["table"])
