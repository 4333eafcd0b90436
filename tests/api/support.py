"""Small data with a plain right answer, and the calls that most tests begin with."""

import csv
import io
import secrets

import numpy as np

WAIT = {"Prefer": "wait=120"}
FRUIT = {"apple": (7, "red"), "banana": (18, "yellow"), "lime": (4, "green")}
APPLE = {"length": 7.1, "width": 3.0, "colour": "red"}


def fruit_rows(count, start=0):
    """Row `i` has the id `00i`, and the label `fruit_of(i)`."""
    rng = np.random.default_rng(start)
    rows = []
    for i in range(start, start + count):
        length, colour = FRUIT[fruit_of(i)]
        length, width = rng.normal((length, 3), 0.3).round(2).tolist()
        row = {"id": f"{i:03}", "length": length, "width": width, "colour": colour}
        rows.append(row | {"label": fruit_of(i)})
    return rows


def fruit_of(row_id):
    return list(FRUIT)[int(row_id) % 3]


def unlabeled_fruit(count, start=12):
    return without(fruit_rows(count, start), "label")


def without(rows, *columns):
    return [{name: value for name, value in row.items() if name not in columns} for row in rows]


def flowers(count, seed=0):
    kinds = np.arange(count) % 3
    X = np.random.default_rng(seed).normal(0, 0.3, (count, 4)) + 3 * np.eye(4)[kinds]
    return X.round(3), 10 * (kinds + 1)


def prices(count, labeled):
    rng = np.random.default_rng(0)
    areas, ages = rng.uniform(1, 9, (2, count)).round(2).tolist()
    rows = [{"area": area, "age": age} for area, age in zip(areas, ages, strict=True)]
    for row in rows[:labeled]:
        row["price"] = round(10 * row["area"] - row["age"] + rng.normal(0, 0.5), 3)
    return [{"price": None} | row for row in rows]


def as_csv(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def as_npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def read_csv(response):
    assert response.headers["content-type"].startswith("text/csv"), response.text
    return list(csv.DictReader(io.StringIO(response.text, newline="")))


def new_name():
    return f"test-{secrets.token_hex(4)}"


def ok(response, status=200):
    assert response.status_code == status, response.text
    return response.json() if response.content else None


def refusal(response, status=422):
    """The problem's `detail`, once the answer is seen to be a proper problem."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    problem = response.json()
    assert problem["status"] == status
    assert problem["type"].startswith("urn:semifit:problem:")
    return problem["detail"]


def fit(http, **fields):
    fields = fields if "base" in fields else {"algorithm": "mr-elm"} | fields
    return model_of(http, http.post("/fit", json=fields, headers=WAIT))


def fit_fruit(http, **fields):
    return fit(http, labeled=fruit_rows(9), id_column="id", **{"algorithm": "elm"} | fields)


def model_of(http, response):
    job = ok(response)
    assert job["status"] == "succeeded", job["error"]
    return ok(http.get(f"/models/{job['model_id']}"))


def predict(http, model, rows=(APPLE,), **options):
    return http.post("/predict", json={"model": model, "rows": rows}, **options)
