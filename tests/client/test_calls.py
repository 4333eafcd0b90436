import csv
import dataclasses
import io
from datetime import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
import semifit_client
from scipy import sparse
from semifit_client import (
    Client,
    Conflict,
    FitCancelled,
    FitFailed,
    FitOptions,
    InvalidInput,
    NotFound,
    RowCounts,
    Unauthorized,
    WaitTimeout,
)

from app.api.schemas.fit import FitFields
from tests.support.processes import Worker

NEW = [{"x": 0.0, "z": 0.5}, {"x": 10.0, "z": 9.5}]


@pytest.fixture(scope="module")
def model(client, rows):
    return client.fit(rows, name="client-calls", algorithm="laprls")


def test_a_fit_returns_a_typed_model(model):
    assert (model.name, model.version, model.classes) == ("client-calls", 1, [3, 7])
    assert model.data == RowCounts(labeled=12, unlabeled=68)
    assert [(c.name, c.type) for c in model.columns] == [("x", "number"), ("z", "number")]
    assert model.metrics.accuracy == 1
    assert isinstance(model.created_at, datetime)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame], ids=["pandas", "polars"])
def test_frames_keep_integer_labels(client, rows, frame):
    model = client.fit(frame(rows), algorithm="laprls")
    assert model.data == RowCounts(12, 68)
    assert repr(client.predict(model, frame(NEW)).predictions) == "[3, 7]"


@pytest.mark.parametrize("matrix", [list, np.array, sparse.csr_array, sparse.coo_matrix])
def test_matrices_take_their_labels_apart(client, rows, matrix):
    X = [[row["x"], row["z"]] for row in rows]
    labels = np.array([row["label"] for row in rows[:12]])
    model = client.fit(matrix(X[:12]), matrix(X[12:]), labels=labels, algorithm="laprls")
    assert model.data == RowCounts(12, 68)
    assert client.predict(model, matrix(X[12:14])).predictions == [3, 7]


def test_a_path_goes_together_with_rows(client, rows, tmp_path):
    pl.DataFrame(rows[:12]).write_csv(tmp_path / "few.csv")
    unlabeled = [{"x": row["x"], "z": row["z"]} for row in rows[12:]]
    reading = client.inspect(tmp_path / "few.csv", unlabeled, ignore=["z"])
    assert (reading.target, reading.classes) == ("label", ["3", "7"])
    assert reading.data == RowCounts(12, 68)
    assert [column.name for column in reading.columns] == ["x"]


def test_pandas_types_and_gaps_arrive_as_meant(client):
    frame = pd.DataFrame(
        {
            "count": pd.array([1, None, 3, 4] * 5, dtype="Int64"),
            "when": pd.to_datetime(["2024-01-05", None, "2024-03-01", "2024-04-01"] * 5),
            "kind": pd.Categorical(["a", "b", None, "a"] * 5),
            "flag": [True, False, False, True] * 5,
            "embedding": [np.arange(3.0) + i for i in range(20)],
            "label": ["01", "1", None, "1"] * 5,
        }
    )
    reading = client.inspect(frame)
    assert [c.type for c in reading.columns] == ["number", "date", "category", "boolean", "vector"]
    assert (reading.classes, reading.data) == (["01", "1"], RowCounts(15, 5))


def test_predictions_as_records_and_as_csv(client, model):
    answer = client.predict("client-calls@1", NEW)
    assert (answer.predictions, answer.classes, answer.intervals) == ([3, 7], [3, 7], None)
    assert np.argmax(answer.probabilities, axis=1).tolist() == [0, 1]
    table = csv.DictReader(io.StringIO(client.predict_csv(model, NEW)))
    assert [row["prediction"] for row in table] == ["3", "7"]


def test_regression(client, rows):
    valued = [{"x": r["x"], "y": 2 * r["x"] if i < 30 else None} for i, r in enumerate(rows)]
    model = client.fit(valued, algorithm="laprls")
    answer = client.predict(model, [{"x": 10}])
    ((low, high),) = answer.intervals
    assert low <= answer.predictions[0] <= high
    assert answer.predictions[0] == pytest.approx(20, abs=1)
    residuals = client.residuals(model)
    assert residuals.predicted == pytest.approx(residuals.actual, abs=3)


def test_the_labeling_loop(client, model):
    asked = client.suggestions(model, n=4)
    truth = {row.id: 7 if row.values["x"] > 5 else 3 for row in asked}
    refitted = client.fit(base=model, new_labels={**truth, "0": 7})
    assert (refitted.base, refitted.data) == (model.id, RowCounts(16, 64))
    suspect = client.suspects(refitted)[0]
    assert (suspect.id, suspect.label, suspect.predicted) == ("0", 7, 3)
    assert sum(point.labeled for point in client.map(refitted)) == 16


def test_unlabeled_rows_come_from_every_page(client):
    X = np.random.default_rng(0).normal(size=(2500, 2))
    X[1::2] += 10
    model = client.fit(X[:10], X[10:], labels=[0, 1] * 5, algorithm="rls")
    assert [row.id for row in client.unlabeled(model)] == [str(i) for i in range(10, 2500)]
    assert len(client.unlabeled_csv(model).splitlines()) == 2491


def test_evaluate(client, model):
    result = client.evaluate(model, [{**row, "label": 3} for row in NEW])
    assert (result.rows, result.metrics.accuracy) == (2, 0.5)
    assert client.model(model).evaluations == [result]


def test_export_import_alias_and_delete(client, model, tmp_path):
    client.export_model(model, tmp_path / "model.zip")
    copy = client.import_model(tmp_path / "model.zip", name="client-copy")
    assert client.set_alias("client-copy", "live", 1).model_id == copy.id
    assert client.predict("client-copy@live", NEW).predictions == [3, 7]
    assert [found.aliases for found in client.models("client-copy")] == [["live"]]
    with pytest.raises(Conflict):
        client.delete(copy)
    client.delete_alias("client-copy", "live")
    client.delete(copy)
    client.delete(copy)
    with pytest.raises(NotFound):
        client.model(copy)


def test_a_refusal_carries_the_problem(client, rows):
    with pytest.raises(InvalidInput, match="target") as caught:
        client.fit(rows, taget="label")
    assert caught.value.problem.type == "urn:semifit:problem:invalid-request"


def test_a_name_cannot_reach_another_route(client):
    with pytest.raises(NotFound):
        client.model("../jobs")
    with pytest.raises(ValueError, match="empty"):
        client.model("")


def test_keys(idle_service, monkeypatch):
    with pytest.raises(Unauthorized):
        Client(idle_service.url, "wrong").submit(np.zeros((100_000, 40)))
    monkeypatch.setenv("SEMIFIT_API_KEY", "sesame")
    assert "laprls" in [algorithm.name for algorithm in Client(idle_service.url).algorithms()]


def test_a_wait_can_time_out_and_be_cancelled(idle_service, rows, capsys):
    client = Client(idle_service.url, "sesame")
    job = client.submit(rows)
    with pytest.raises(WaitTimeout, match=job.id):
        Client(idle_service.url, "sesame", timeout=0.5).wait(job, timeout=1.5, progress=True)
    assert "0% queued" in capsys.readouterr().err
    assert job.id in [queued.id for queued in client.jobs("queued")]
    assert client.cancel(job).status == client.job(job.id).status == "cancelled"
    with pytest.raises(FitCancelled):
        client.wait(job)


def test_a_failed_fit_says_why(idle_service):
    client = Client(idle_service.url, "sesame")
    X = np.random.default_rng(0).normal(size=(6000, 50))
    hasty = Worker(idle_service.database_url, idle_service.folder, fit_seconds=0.01)
    with hasty, pytest.raises(FitFailed, match="SEMIFIT_FIT_SECONDS") as caught:
        client.fit(X[:10], X[10:], labels=[0, 1] * 5, algorithm="laprls")
    assert caught.value.job.status == "failed"


def test_records_and_options_keep_up_with_the_api(service):
    schemas = service.http.get("/openapi.json").json()["components"]["schemas"]
    records = [getattr(semifit_client, name) for name in semifit_client.__all__]
    for record in filter(dataclasses.is_dataclass, records):
        fields = {field.name for field in dataclasses.fields(record)}
        assert fields == set(schemas[record.__name__]["properties"]), record
    assert {*FitOptions.__annotations__, "labeled", "unlabeled"} == set(FitFields.model_fields)
