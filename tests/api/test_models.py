import numpy as np
import pytest

from tests.api.support import (
    APPLE,
    as_csv,
    fit,
    fit_fruit,
    fruit_of,
    fruit_rows,
    new_name,
    ok,
    predict,
    read_csv,
    refusal,
)


def test_references_follow_versions_aliases_and_deletes_at_once(each_http):
    http, name = each_http, new_name()

    def served(reference):
        """By the API process and by a helper, which must agree."""
        one, many = (ok(predict(http, reference, [APPLE] * n))["model_id"] for n in (1, 50))
        assert one == many
        return one

    first = fit_fruit(http, name=name)["id"]
    assert served(name) == first
    second = fit_fruit(http, name=name)["id"]
    assert (served(name), served(f"{name}@1")) == (second, first)

    alias = ok(http.put(f"/models/{name}/aliases/default", json={"version": 1}))
    assert alias == {"name": name, "alias": "default", "version": 1, "model_id": first}
    assert (served(name), served(f"{name}@latest")) == (first, second)
    assert ok(http.get(f"/models/{name}"))["aliases"] == ["default"]
    assert "alias" in refusal(http.delete(f"/models/{first}"), 409)
    ok(http.delete(f"/models/{name}/aliases/default"), 204)
    assert served(name) == second

    assert f"{name}@2" in refusal(http.delete(f"/models/{name}"))
    ok(http.delete(f"/models/{name}@2"), 204)
    assert served(name) == first
    for gone in (second, f"{name}@2"):
        refusal(predict(http, gone), 404)
        refusal(predict(http, gone, [APPLE] * 50), 404)
    assert fit_fruit(http, name=name)["version"] == 3

    page = ok(http.get("/models", params={"name": name, "limit": 1}))
    rest = ok(http.get("/models", params={"name": name, "cursor": page["next_cursor"]}))
    assert [model["version"] for model in page["items"] + rest["items"]] == [3, 1]
    assert rest["next_cursor"] is None


def test_metrics_are_those_of_the_task(table_model, regression_model):
    assert table_model["metrics"]["accuracy"] > 0.8
    assert regression_model["metrics"]["r2"] > 0.9
    assert "rmse" not in table_model["metrics"]
    assert "accuracy" not in regression_model["metrics"]


def test_an_evaluation_is_kept_and_warns_of_training_rows(each_http):
    path = f"/models/{fit_fruit(each_http)['id']}"
    rows = fruit_rows(10, start=100)
    rows[0]["label"] = "apple"  # it is a banana
    new = ok(each_http.post(f"{path}/evaluate", files={"labeled": as_csv(rows)}))
    assert (new["rows"], new["metrics"]["accuracy"], new["warnings"]) == (10, 0.9, [])
    seen = ok(each_http.post(f"{path}/evaluate", json={"labeled": fruit_rows(9)}))
    assert seen["warnings"]
    assert ok(each_http.get(path))["evaluations"] == [new, seen]


def test_an_export_imports_as_the_same_model_without_its_rows(http, each_http, table_model):
    exported, name = http.get(f"/models/{table_model['id']}/export").content, new_name()
    response = each_http.post("/models/import", files={"file": exported}, data={"name": name})
    imported = ok(response, 201)
    assert ok(each_http.get(response.headers["location"])) == imported
    assert (imported["version"], imported["has_data"]) == (1, False)
    assert imported["metrics"] == table_model["metrics"]
    before, after = ok(predict(http, table_model["id"])), ok(predict(each_http, name))
    assert after["probabilities"] == before["probabilities"]
    assert "imported" in refusal(each_http.get(f"/models/{name}/suggestions"), 409)
    assert refusal(each_http.post("/models/import", files={"file": exported[:-100]}))
    assert refusal(each_http.post("/models/import", json={"file": []}))


def test_unlabeled_rows_come_in_pages_and_as_one_table(http, table_model):
    path = f"/models/{table_model['id']}/unlabeled"
    first = ok(http.get(path, params={"limit": 40}))
    second = ok(http.get(path, params={"limit": 40, "cursor": first["next_cursor"]}))
    assert second["next_cursor"] is None
    expected = [(f"{i:03}", fruit_of(i)) for i in range(12, 72)]
    table = read_csv(http.get(path, headers={"Accept": "text/csv"}))
    for rows in (first["items"] + second["items"], table):
        assert [(row["id"], row["prediction"]) for row in rows] == expected


def test_a_model_with_no_unlabeled_rows_has_empty_lists(http):
    path = f"/models/{fit_fruit(http)['id']}"
    assert ok(http.get(f"{path}/unlabeled"))["items"] == []
    assert ok(http.get(f"{path}/suggestions"))["items"] == []
    assert read_csv(http.get(f"{path}/unlabeled", headers={"Accept": "text/csv"})) == []


@pytest.mark.parametrize("fixture", ["table_model", "array_model", "regression_model"])
def test_a_suggestions_values_can_be_predicted(http, fixture, request):
    model = request.getfixturevalue(fixture)["id"]
    items = ok(http.get(f"/models/{model}/suggestions", params={"n": 5}))["items"]
    unlabeled = {row["id"]: row for row in ok(http.get(f"/models/{model}/unlabeled"))["items"]}
    assert len({item["id"] for item in items}) == 5
    answer = ok(predict(http, model, [item["values"] for item in items]))
    stored = [unlabeled[item["id"]]["prediction"] for item in items]
    assert answer["predictions"] == pytest.approx(stored, abs=0.01)


def test_a_wrong_label_is_the_first_suspect(http):
    rows = fruit_rows(45)
    rows[4]["label"] = "lime"
    model = fit(http, labeled=rows, id_column="id")["id"]
    first = ok(http.get(f"/models/{model}/suspects"))["items"][0]
    assert (first["id"], first["label"], first["predicted"]) == ("004", "lime", "banana")
    assert first["values"]["length"] == pytest.approx(rows[4]["length"])


def test_the_map_shows_labeled_and_unlabeled_rows(http, table_model, array_model):
    points = ok(http.get(f"/models/{table_model['id']}/map"))["items"]
    assert len(points) == 72
    assert all(point["labeled"] == (int(point["id"]) < 12) for point in points)
    assert all(point["label"] == fruit_of(point["id"]) for point in points)
    points = ok(http.get(f"/models/{array_model['id']}/map"))["items"]
    assert all(point["label"] == 10 * (int(point["id"]) % 3 + 1) for point in points)


def test_residuals_are_for_regression(http, regression_model, table_model):
    pairs = ok(http.get(f"/models/{regression_model['id']}/residuals"))
    assert np.corrcoef(pairs["actual"], pairs["predicted"])[0, 1] > 0.9
    assert "classifier" in refusal(http.get(f"/models/{table_model['id']}/residuals"), 409)
