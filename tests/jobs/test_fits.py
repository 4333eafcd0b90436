"""From a request to a stored model, through a real worker."""

import io
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from app.errors import Conflict, InvalidData, InvalidRequest
from app.jobs.engine import Sender
from app.store import Idempotency
from app.store.archive import read_archive, write_archive
from app.store.data import load_findings, open_data
from app.store.predictor import check_export, export_model, import_model
from tests.support.databases import stored_bytes
from tests.support.fits import clusters, fit_body, slow_body
from tests.support.processes import is_gone, wait_until

NEW_X, NEW_Y = clusters(60, seed=9)
NEW_ROWS = NEW_X.tolist()


def test_a_fit_is_stored_with_all_its_parts(caller, worker):
    job = caller.ended(caller.submit(fit_body(name="whole")))
    assert (job.status, job.progress["fraction"]) == ("succeeded", 1)
    assert job.created_at <= job.started_at <= job.finished_at
    model = caller.store.models.get("whole@1")
    assert model.description["data"] == {"labeled": 15, "unlabeled": 185}
    assert {"load", "encode"} < model.description["timings"].keys()
    assert (caller.predict(model, NEW_ROWS).predictions == NEW_Y).mean() > 0.9
    assert all(item.row >= 15 for item in load_findings(caller.store, model).suggestions(3))
    assert job.id in [event["job_id"] for event in worker.events("job started")]


def test_the_same_request_gives_the_same_model(caller):
    first, second = (caller.predict(caller.fit(fit_body()), NEW_ROWS) for _ in range(2))
    assert (first.probabilities == second.probabilities).all()


def test_class_weights_reach_the_solver_in_the_order_of_the_classes(caller):
    model = caller.fit(fit_body(class_weight={"c": 1e12}))
    assert (caller.predict(model, NEW_ROWS).predictions == 2).mean() > 0.9


def test_a_job_that_the_engine_lost_is_delivered_again(caller, monkeypatch):
    monkeypatch.setattr(Sender, "send", lambda *_: None)
    caller.fit(fit_body())


def test_racing_retries_make_one_job(caller):
    with ThreadPoolExecutor(4) as pool:
        ids = pool.map(caller.submit, [fit_body()] * 4, [Idempotency("race", "same")] * 4)
    (job_id,) = set(ids)
    assert caller.ended(job_id).status == "succeeded"


def test_a_small_job_overtakes_a_long_one_and_cancel_stops_that(caller, worker):
    slow = caller.solving(caller.submit(slow_body()))
    process = worker.busiest_fit()
    caller.fit(fit_body())
    caller.store.jobs.cancel(slow)
    cancelled = time.monotonic()
    wait_until(lambda: is_gone(process))
    assert time.monotonic() - cancelled < 1


def test_a_killed_fit_is_tried_again(caller, worker):
    job_id = caller.solving(caller.submit(slow_body()))
    worker.busiest_fit().send_signal(signal.SIGKILL)
    wait_until(lambda: [e["job_id"] for e in worker.events("job started")].count(job_id) == 2)


def test_a_refit_shares_the_rows_and_inherits_what_was_requested(caller):
    base = caller.fit(fit_body(name="base", seed=7, params={"neighbors": 6}))
    refit = caller.fit({"base": "base@1", "new_labels": {"20": "c", "0": None, "21": "new"}})
    assert refit.contents.rows == base.contents.rows
    assert (refit.name, refit.options) == (None, base.options)
    assert refit.description["base"] == base.id
    assert refit.description["classes"] == ["a", "b", "c", "new"]
    assert refit.description["data"]["labeled"] == 16

    other = caller.fit({"base": refit.id, "algorithm": "rls", "unlabeled": NEW_ROWS})
    assert (other.options["params"], other.options["seed"]) == ({}, 7)
    assert other.contents.rows[:-1] == base.contents.rows
    for model in (base, refit):
        caller.store.models.delete(model.id)
    assert open_data(caller.store, other).table.load().n_rows == 260


def test_a_refit_reuses_stored_parts_and_answers_as_a_first_fit_does(caller):
    base = caller.fit(fit_body(5_000, 10, algorithm="auto"))
    again = caller.fit({"base": base.id})
    parts = caller.store.blobs.derived(base.contents.rows[0])
    assert parts
    caller.fit({"base": base.id, "new_labels": {"20": "c"}})
    assert caller.store.blobs.derived(base.contents.rows[0]) == parts
    rows = clusters(30, 10, seed=9)[0].tolist()
    first, second = (caller.predict(model, rows).probabilities for model in (base, again))
    np.testing.assert_allclose(first, second, atol=1e-5)


def test_deleting_every_model_frees_all_space(caller):
    caller.fit({"base": caller.fit(fit_body()).id})
    for model in caller.store.models.page(None, 100, None).items:
        caller.store.models.delete(model.id)
    wait_until(lambda: stored_bytes(caller.store) == 0, seconds=10)


def test_positions_need_a_base_that_cannot_move(caller):
    caller.fit(fit_body(name="moving"))
    with pytest.raises(InvalidRequest, match="moving@1"):
        caller.submit({"base": "moving", "new_labels": {"20": "c"}})


def test_an_exported_model_comes_back_but_not_with_a_part_that_does_not_fit(caller, tmp_path):
    model, wider = caller.fit(fit_body()), caller.fit(fit_body(columns=5))
    path = tmp_path / "model.zip"
    path.write_bytes(export_model(caller.store, model).read())
    copy = import_model(caller.store, path, check_export(path), "copy")
    assert (copy.version, copy.description) == (1, model.description)
    answers = [caller.predict(each, NEW_ROWS).probabilities for each in (model, copy)]
    assert (answers[0] == answers[1]).all()
    with pytest.raises(Conflict, match="imported"):
        caller.submit({"base": copy.id})

    intact = read_archive(io.BytesIO(path.read_bytes()))
    for change in (
        {"model": read_archive(export_model(caller.store, wider))["model"]},
        {"model": ({"root": 3, "objects": []}, {})},
        {"description": (model.description | {"classes": ["a", "b"]}, {})},
        {"description": (model.description | {"task": "regression"}, {})},
    ):
        with path.open("wb") as file:
            write_archive(intact | change, file)
        with pytest.raises(InvalidData, match="trial"):
            check_export(path)
