"""Awkward data through a real server, with the default algorithm."""

import json

import numpy as np
import pytest

from tests.tables.samples import KINDS, csv_text, saved
from tests.tables.test_formats import SAME


class Calls:
    def __init__(self, http):
        self.http = http

    def post(self, path, files, **fields):
        data = {k: v if isinstance(v, str) else json.dumps(v) for k, v in fields.items()}
        return self.http.post(path, files=files, data=data, headers={"Prefer": "wait=100"})

    def submit(self, X, y, **fields):
        """`y` labels the first rows of `X`."""
        files = {"labeled": saved(np.savez, X=X[: len(y)], y=y)}
        return self.post("/fit", files | {"unlabeled": saved(np.save, X[len(y) :])}, **fields)

    def model(self, answer):
        assert answer.json().get("status") == "succeeded", answer.text
        text = self.http.get(f"/models/{answer.json()['model_id']}").text
        return json.loads(text, parse_constant=pytest.fail)

    def fit(self, X, y, **fields):
        return self.model(self.submit(X, y, **fields))

    def predict(self, model, rows):
        content = saved(np.save, rows) if isinstance(rows, np.ndarray) else rows
        answer = self.post("/predict", {"rows": content}, model=model["id"]).json()
        assert np.sum(answer["probabilities"], axis=1) == pytest.approx(1, abs=1e-4)
        return answer


@pytest.fixture
def calls(service):
    return Calls(service.http)


def clusters(n_rows, seed=0):
    y = np.arange(n_rows) % 3
    return 8 * np.eye(3)[y] + np.random.default_rng(seed).normal(size=(n_rows, 3)), y


def accuracy(calls, model, X, y):
    return np.mean(calls.predict(model, X)["predictions"] == y)


def test_a_table_predicts_the_same_however_it_was_saved(calls):
    answers = []
    for content in (csv_text(), SAME["european excel"], SAME["typed by hand"], SAME["xlsx"]):
        model = calls.model(calls.post("/fit", {"labeled": content}, target="kind", id_column="id"))
        answers.append(calls.predict(model, content))
    assert set(answers[0]["predictions"]) == set(KINDS)
    for answer in answers[1:]:
        assert answer["ids"] == answers[0]["ids"]
        assert answer["probabilities"] == answers[0]["probabilities"]


def test_a_file_of_messages_just_works(calls):
    rng = np.random.default_rng(0)
    topics = {"food": "soup bread rice salt oven plate", "rain": "cloud wet storm coat wind sky"}
    words = {topic: [*text.split(), "the", "a", "is"] for topic, text in topics.items()}
    lines = [[" ".join(rng.choice(words[topic], 6)), topic] for topic in [*topics] * 100]
    few, many = (
        csv_text(lines[:8], ["text", "label"]),
        csv_text([x[:1] for x in lines[8:]], ["text"]),
    )
    model = calls.model(calls.post("/fit", {"labeled": few, "unlabeled": many}))
    answer = calls.predict(model, "text\nIs the soup on a plate?\nA wet and windy storm\n")
    assert answer["predictions"] == ["food", "rain"]


def test_rows_far_from_every_label_are_doubted_and_suggested_first(calls):
    X, y = clusters(240)
    far = np.random.default_rng(1).normal(-20, 1, (60, 3))
    model = calls.fit(np.vstack([X, far]), y[:15])
    assert np.max(calls.predict(model, far)["probabilities"]) < 0.7
    first = calls.http.get(f"/models/{model['id']}/suggestions").json()["items"][0]
    assert int(first["id"]) >= 240
    assert calls.predict(model, np.array([X[0], 50 * far[0]]))["unfamiliar"] == [False, True]


def test_columns_on_very_different_scales(calls):
    (X, y), (new, truth) = clusters(150), clusters(60, seed=1)

    def stretched(rows):
        noise = np.random.default_rng(len(rows)).normal(size=len(rows))
        return np.column_stack([rows * [1e-6, 1, 1e-3] + [0, 1e9, 0], 1e7 * noise])

    assert accuracy(calls, calls.fit(stretched(X), y[:12]), stretched(new), truth) > 0.95


def test_small_classes_are_still_predicted(calls):
    X, y = clusters(400)
    labeled = np.flatnonzero((np.arange(400) < 15) | ((y == 0) & (np.arange(400) < 180)))
    model = calls.fit(np.vstack([X[labeled], X[180:]]), y[labeled])
    assert accuracy(calls, model, *clusters(60, seed=1)) > 0.95


def test_identical_rows_and_constant_and_blank_columns(calls):
    X, y = clusters(6)
    X = np.tile(np.column_stack([X, np.ones(6), np.full(6, np.nan)]), (50, 1))
    assert accuracy(calls, calls.fit(X, np.tile(y, 2)), X[:6], y) == 1


@pytest.mark.parametrize("n_labels", [3, 4])
def test_one_or_two_labels_of_a_class_give_a_model_and_a_note(calls, n_labels):
    X, y = clusters(90)
    model = calls.fit(X, y[:n_labels])
    assert accuracy(calls, model, X, y) > 0.95
    assert any("estimate" in warning["message"] for warning in model["warnings"])


def test_an_exact_kernel_on_too_many_rows_is_refused_with_the_remedy(calls):
    X, y = clusters(700_000)
    params = {"landmarks": len(X), "sample_rows": len(X)}
    answer = calls.submit(X.astype(np.float32), y[:30], algorithm="mclapsvm", params=params)
    assert answer.status_code == 422
    assert "landmarks" in answer.json()["detail"]
