import gzip
import json

import httpx
import pytest

from tests.api.support import (
    WAIT,
    as_csv,
    as_npy,
    fit,
    flowers,
    fruit_rows,
    model_of,
    new_name,
    ok,
    predict,
    refusal,
    unlabeled_fruit,
)

FIELDS = {"labeled": fruit_rows(12), "id_column": "id", "algorithm": "elm"}
JSON = {"Content-Type": "application/json"}


def test_a_form_and_a_json_body_make_the_same_model(each_http):
    options = {"id_column": "id", "algorithm": "mr-elm", "seed": 3, "params": {"neighbors": 5}}
    options |= {"ignore": ["width"], "class_weight": "balanced"}
    rows = {"labeled": fruit_rows(12), "unlabeled": unlabeled_fruit(30)}
    files = {name: (f"{name}.csv", as_csv(value)) for name, value in rows.items()}
    text = {name: v if isinstance(v, str) else json.dumps(v) for name, v in options.items()}
    from_form = model_of(each_http, each_http.post("/fit", files=files, data=text, headers=WAIT))
    from_json = fit(each_http, **rows, **options)

    assert from_form["data"] == {"labeled": 12, "unlabeled": 30}
    assert from_form["params"]["neighbors"] == 5
    assert [column["name"] for column in from_form["columns"]] == ["length", "colour"]
    first, second = (ok(predict(each_http, model["id"])) for model in (from_form, from_json))
    assert first["predictions"] == ["apple"]
    assert first["probabilities"] == second["probabilities"]


def test_a_job_is_accepted_and_then_awaited(each_http):
    response = each_http.post("/fit", json=FIELDS)
    job = ok(response, 202)
    assert response.headers["location"] == f"/jobs/{job['id']}"
    ended = ok(each_http.get(response.headers["location"], headers=WAIT))
    assert ended["status"] == "succeeded"
    assert ended["progress"]["fraction"] == 1
    assert ended["created_at"] <= ended["started_at"] <= ended["finished_at"]
    assert ended in ok(each_http.get("/jobs", params={"status": "succeeded"}))["items"]
    assert "already" in refusal(each_http.post(f"/jobs/{job['id']}/cancel"), 409)


def test_arrays_take_their_labels_from_a_form_field(http):
    X, y = flowers(30)
    fields = {"labels": json.dumps([*y[:12].tolist(), *[None] * 18]), "algorithm": "elm"}
    response = http.post("/fit", files={"labeled": as_npy(X)}, data=fields, headers=WAIT)
    model = model_of(http, response)
    assert model["classes"] == [10, 20, 30]
    assert model["data"] == {"labeled": 12, "unlabeled": 18}


def test_inspect_reports_and_stores_nothing(http):
    name = new_name()
    report = ok(http.post("/inspect", json=FIELDS | {"name": name}))
    types = {column["name"]: column["type"] for column in report["columns"]}
    assert types == {"length": "number", "width": "number", "colour": "category"}
    assert (report["target"], report["classes"]) == ("label", ["apple", "banana", "lime"])
    assert name not in [job["name"] for job in ok(http.get("/jobs"))["items"]]


def test_a_retry_returns_the_first_job_whatever_the_forms_layout(each_http):
    key, content = {"Idempotency-Key": new_name()}, as_csv(fruit_rows(12))

    def send(filename, content, **fields):
        files = {"labeled": (filename, content)}
        return each_http.post("/fit", files=files, data=fields, headers=key)

    first = ok(send("a.csv", content, algorithm="elm", ignore='["id"]'), 202)
    assert ok(send("b.csv", content, ignore='[ "id" ]', algorithm="elm"), 202)["id"] == first["id"]
    other_rows = send("a.csv", as_csv(fruit_rows(15)), algorithm="elm", ignore='["id"]')
    assert "Idempotency-Key" in refusal(other_rows)
    assert "Idempotency-Key" in refusal(send("a.csv", content, algorithm="rls", ignore='["id"]'))


def test_a_refit_adds_labels_and_inherits_options(each_http):
    name = new_name()
    first = fit(each_http, **FIELDS, unlabeled=unlabeled_fruit(9), name=name)
    labels = {"012": "apple", "013": "plantain", "000": None}
    second = fit(each_http, base=name, new_labels=labels, name=name)
    assert (second["version"], second["base"], second["algorithm"]) == (2, first["id"], "elm")
    assert second["data"] == {"labeled": 13, "unlabeled": 8}
    assert "plantain" in second["classes"]
    unknown = each_http.post("/fit", json={"base": name, "new_labels": {"999": "lime"}})
    assert "999" in refusal(unknown)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"algoritm": "elm"}, ["'algoritm'", "`algorithm`"]),
        ({"algorithm": "mr_elm"}, ["mr-elm"]),
        ({"algorithm": "mr-elm", "params": {"neighbours": 5}}, ["neighbors"]),
        ({"seed": -1}, ["`seed`", "-1"]),
        ({"seed": True}, ["`seed`"]),
        ({"task": "clustering"}, ["`task`", "regression"]),
        ({"image_shape": [28]}, ["`image_shape`"]),
        ({"class_weight": {"apple": -2}}, ["`class_weight.apple`", "-2"]),
        ({"class_weight": {"pear": 2}}, ["pear"]),
        ({"column_types": {"length": "float"}}, ["`column_types.length`", "number"]),
        ({"name": "two words"}, ["two words"]),
        ({"labeled": "few.csv"}, ["`labeled`", "list of rows"]),
        ({"labeled": None}, ["labeled"]),
    ],
)
def test_a_wrong_field_is_named(http, change, words):
    detail = refusal(http.post("/fit", json=FIELDS | change))
    assert all(word in detail for word in words), detail


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"unlabelled": "x"}, "Did you mean `unlabeled`"),
        ({"unlabeled": "many.csv"}, "-F unlabeled=@PATH"),
        ({"params": "{cost: 1}"}, "`params`"),
        ({"ignore": "id"}, "`ignore`"),
        ({"ignore": ['["id"]', '["width"]']}, "twice"),
        ({"target": b"\xff"}, "UTF-8"),
    ],
)
def test_a_wrong_form_field_is_named(http, fields, words):
    files = {"labeled": as_csv(fruit_rows(12))}
    assert words in refusal(http.post("/fit", files=files, data=fields))


def test_empty_form_fields_count_as_not_given(http):
    files = {"labeled": ("few.csv", as_csv(fruit_rows(12))), "unlabeled": ("", b"")}
    fields = {"target": "", "params": "", "seed": "", "algorithm": "elm"}
    assert ok(http.post("/inspect", files=files, data=fields))["target"] == "label"


def test_an_unknown_query_parameter_is_refused(http):
    assert "'wait'" in refusal(http.post("/fit?wait=60", json=FIELDS))
    assert "`limit`" in refusal(http.get("/jobs?limt=3"))
    assert "`limit`" in refusal(http.get("/jobs?limit=0"))


def test_a_compressed_body_is_read(http):
    content = gzip.compress(json.dumps(FIELDS | {"unlabeled": unlabeled_fruit(9000)}).encode())
    response = http.post("/inspect", content=content, headers=JSON | {"Content-Encoding": "gzip"})
    assert ok(response)["data"]["unlabeled"] == 9000


def _form():
    request = httpx.Request("POST", "/", files={"labeled": as_csv(fruit_rows(12))})
    return request.read(), {"Content-Type": request.headers["content-type"]}


FORM, FORM_TYPE = _form()
GZIP = JSON | {"Content-Encoding": "gzip"}
MALFORMED = {
    "not JSON": (b'{"labeled": [', JSON, 422),
    "empty": (b"", JSON, 422),
    "no object": (b"[]", JSON, 422),
    "deep": (b'{"params":' + b"[" * 100_000, JSON, 422),
    "curl -d": (b"{}", {"Content-Type": "application/x-www-form-urlencoded"}, 415),
    "no boundary": (FORM, {"Content-Type": "multipart/form-data"}, 400),
    "other boundary": (FORM, {"Content-Type": "multipart/form-data; boundary=x"}, 400),
    "form cut short": (FORM[:-60], FORM_TYPE, 400),
    "nameless part": (FORM.replace(b" name=", b" nom="), FORM_TYPE, 400),
    "not gzip": (b"{}", GZIP, 400),
    "gzip cut short": (gzip.compress(b"{}")[:-4], GZIP, 400),
    "gzip bomb": (gzip.compress(b" " * (60 << 20)), GZIP, 413),
    "brotli": (b"{}", JSON | {"Content-Encoding": "br"}, 415),
}


@pytest.mark.parametrize(("content", "headers", "status"), MALFORMED.values(), ids=MALFORMED)
def test_a_malformed_body_is_refused(http, content, headers, status):
    assert refusal(http.post("/fit", content=content, headers=headers), status)


def test_algorithms_come_with_the_schema_of_their_params(http):
    listed = {item["name"]: item for item in ok(http.get("/algorithms"))["items"]}
    assert listed["mr-elm"]["tasks"] == ["classification", "regression"]
    assert "neighbors" in listed["mr-elm"]["params"]["properties"]


def test_unknown_paths_and_methods_are_problems(http):
    assert "/docs" in refusal(http.get("/nothing"), 404)
    for path in ("/jobs/%00", "/console/%00", "/console/" + "x" * 5000, "/docs/assets/none.js"):
        assert refusal(http.get(path), 404)
    assert refusal(response := http.get("/predict"), 405)
    assert response.headers["allow"] == "POST"
