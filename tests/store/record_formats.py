"""Record the fixtures of the present format version: `python -m tests.store.record_formats`.

Those of a released version must never be recorded again, since they stand for users' files.
"""

import json
import lzma
import shutil
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np

from app.jobs.engine import migrate
from app.jobs.fitting import run_attempt
from app.learn.problem import no_progress
from app.learn.registry import ALGORITHMS
from app.store.archive import FORMAT_VERSION
from app.store.predictor import export_model
from tests.support.fits import clusters, fit_body
from tests.support.jobs import Caller

FIXTURES = Path(__file__).with_name("formats")


def mixed_rows(count, seed):
    X, y = clusters(count, seed=seed)
    return [
        {
            "size": None if n % 7 == 6 else x[0],
            "ripe": bool(x[1] > 2),
            "colour": ["red", "green", "blue"][label],
            "picked": f"2024-0{label + 1}-{n % 28 + 1:02}",
            "note": f"a rather {['sweet', 'sour', 'bitter'][label]} fruit from tree number {n}",
            "shape": x[2:],
        }
        for n, (x, label) in enumerate(zip(X.tolist(), y, strict=True))
    ]


def cases():
    """Each model's name, request and new rows. Together they hold every kind of stored part."""
    new_rows = clusters(4, seed=1)[0].tolist()
    for name, algorithm in ALGORITHMS.items():
        params = {"nodes": 20} if "nodes" in algorithm.params.model_fields else {}
        yield name, fit_body(30, algorithm=name, params=params), new_rows
    values = (clusters(60)[0][:40] @ np.arange(4) / 7).tolist()
    yield "regression", fit_body(60, labeled=40, algorithm="auto", labels=values), new_rows
    images = fit_body(24, 64, algorithm="auto", image_shape=[8, 8])
    yield "images", images, clusters(2, 64, seed=1)[0].tolist()
    rows = mixed_rows(30, seed=0)
    labeled = [row | {"label": n % 3} for n, row in enumerate(rows[:12])]
    table = {"labeled": labeled, "unlabeled": rows[12:], "column_types": {"note": "text"}}
    yield "table", table, mixed_rows(4, seed=1)


def run_here(store, job_id):
    save_reusable = run_attempt(store, store.jobs.start(job_id), 8 << 30, no_progress)
    save_reusable()
    return store.models.get(store.jobs.get(job_id).model_id)


def answers(caller, model, rows):
    answer = caller.predict(model, rows)
    spread = answer.intervals if answer.probabilities is None else answer.probabilities
    return np.column_stack([answer.predictions, answer.unfamiliar, spread]).tolist()


def record(folder):
    folder.mkdir(parents=True, exist_ok=True)
    recorded = {}
    with tempfile.TemporaryDirectory() as scratch:
        database = Path(scratch, "semifit.db")
        with closing(Caller(f"sqlite:///{database}")) as caller:
            migrate(store := caller.store)
            for name, body, rows in cases():
                model = run_here(store, caller.submit(body | {"name": name}))
                recorded[name] = {"rows": rows, "answers": answers(caller, model, rows)}
            store.models.set_alias("table", "default", 1)
            caller.submit({"base": "table@1", "new_labels": {"20": 2}})  # left in the queue
            with (folder / "table.zip").open("wb") as file:
                shutil.copyfileobj(export_model(store, store.models.get("table")), file)
        (folder / "semifit.db.xz").write_bytes(lzma.compress(database.read_bytes()))
    (folder / "answers.json").write_text(json.dumps(recorded) + "\n")


if __name__ == "__main__":
    record(FIXTURES / str(FORMAT_VERSION))
