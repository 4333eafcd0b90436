import numpy as np
import pytest

from app.api.answers import wants_csv
from tests.api.support import (
    APPLE,
    as_csv,
    as_npy,
    fit,
    flowers,
    fruit_of,
    fruit_rows,
    ok,
    predict,
    read_csv,
    refusal,
    unlabeled_fruit,
)

CSV = {"Accept": "text/csv"}


def test_the_answer_has_the_contracts_fields(http, table_model):
    answer = ok(predict(http, table_model["id"]))
    (probabilities,) = answer.pop("probabilities")
    assert answer == {
        "model_id": table_model["id"],
        "predictions": ["apple"],
        "classes": ["apple", "banana", "lime"],
        "unfamiliar": [False],
        "warnings": [],
    }
    assert sum(probabilities) == pytest.approx(1)
    assert np.argmax(probabilities) == 0


def test_rows_get_the_same_answer_alone_in_a_batch_and_in_a_file(http, table_model):
    model, rows = table_model["id"], unlabeled_fruit(200, start=500)
    batch = ok(predict(http, model, rows))
    from_file = ok(http.post("/predict", data={"model": model}, files={"rows": as_csv(rows)}))
    assert batch["ids"] == from_file["ids"] == [row["id"] for row in rows]
    assert batch["predictions"] == [fruit_of(row["id"]) for row in rows]
    np.testing.assert_allclose(from_file["probabilities"], batch["probabilities"], atol=1e-4)
    as_array = [rows[7][column["name"]] for column in table_model["columns"]]
    for row in (rows[7], as_array):
        alone = ok(predict(http, model, [row]))["probabilities"][0]
        np.testing.assert_allclose(alone, batch["probabilities"][7], atol=1e-4)


def test_a_batch_of_several_blocks_keeps_its_order_and_its_integer_labels(http, array_model):
    X, y = flowers(70_000, seed=1)
    form = {"data": {"model": array_model["id"]}, "files": {"rows": as_npy(X)}}
    answer = ok(http.post("/predict", **form))
    assert np.mean(np.array(answer["predictions"]) == y) > 0.999
    assert len(answer["unfamiliar"]) == len(answer["probabilities"]) == len(X)
    last = ok(predict(http, array_model["id"], X[-3:].tolist()))["probabilities"]
    np.testing.assert_allclose(answer["probabilities"][-3:], last, atol=1e-4)
    table = read_csv(http.post("/predict", **form, headers=CSV))
    assert [int(row["prediction"]) for row in table] == answer["predictions"]


def test_regression_has_intervals(http, regression_model):
    rows = [{"area": 5, "age": 4}]
    answer = ok(predict(http, regression_model["id"], rows))
    (value,), ((low, high),) = answer["predictions"], answer["intervals"]
    assert value == pytest.approx(46, abs=3)
    assert low < value < high
    assert answer["interval_level"] == 0.9
    assert not {"classes", "probabilities"} & set(answer)
    (row,) = read_csv(predict(http, regression_model["id"], rows, headers=CSV))
    assert float(row["interval_high"]) == pytest.approx(high)


def test_a_csv_answer_holds_no_formula(http):
    labels = {"apple": "=1+1", "banana": '@SUM(A1), "so"', "lime": "-2"}
    rows = [row | {"id": f"+x{row['id']}", "label": labels[row["label"]]} for row in fruit_rows(9)]
    model = fit(http, labeled=rows, id_column="id", algorithm="elm")["id"]
    assert ok(predict(http, model, rows[:3]))["predictions"] == list(labels.values())
    response = predict(http, model, rows[:3], headers=CSV)
    table = read_csv(response)
    assert [row["prediction"] for row in table] == ["'=1+1", '\'@SUM(A1), "so"', "-2"]
    assert table[0]["id"] == "'+x000"
    assert float(table[0]["probability_=1+1"]) > 0.5
    assert response.headers["x-model-id"] == model


def test_an_unseen_category_draws_a_warning_in_both_forms(http, table_model):
    rows = [APPLE | {"colour": "mauve"}]
    (warning,) = ok(predict(http, table_model["id"], rows))["warnings"]
    assert "mauve" in warning["message"]
    as_table = predict(http, table_model["id"], rows, headers=CSV)
    assert as_table.headers["x-warnings"] == warning["code"]


def test_refusals_name_the_cause(http, table_model):
    model = table_model["id"]
    assert "colour" in refusal(predict(http, model, [{"length": 1, "width": 2}]))
    assert "long" in refusal(predict(http, model, [APPLE | {"length": "long"}]))
    assert "nobody" in refusal(predict(http, "nobody"), 404)
    assert "nobody" in refusal(predict(http, "nobody", [APPLE] * 100), 404)
    assert "`rows`" in refusal(http.post("/predict", json={"model": model, "row": [APPLE]}))
    assert "`model` is required" in refusal(http.post("/predict", json={"rows": [APPLE]}))


@pytest.mark.parametrize(
    ("accept", "expected"),
    [
        ("*/*", False),
        ("Text/CSV", True),
        ("text/csv, */*", True),
        ("application/json, text/csv", False),
        ("application/json;q=0.5, text/csv; charset=utf-8", True),
        ("text/csv;q=0", False),
    ],
)
def test_accept_chooses_the_format(accept, expected):
    assert wants_csv(accept) is expected
