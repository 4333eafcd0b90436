"""/predict: one row at a time, large batches, and one row while heavy work goes on."""

import itertools
import json
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
from sklearn.svm import SVC

from benchmarks.datasets import draw, load
from benchmarks.service import Service
from benchmarks.speed.inputs import curved_clusters, mnist, numeric_csv, split_files
from benchmarks.speed.load import mlserver, wrk
from benchmarks.speed.report import GB, figure, median_seconds, timed

CONNECTIONS = 16


def throughput(run):
    """One-row /predict on optdigits with 250 labels, beside MLServer (wrk, 16 connections)"""
    X, y, unlabeled, row = _digits(run)
    with mlserver(run, SVC(C=10).fit(X, y)) as url:
        tensor = {"name": "rows", "shape": [1, len(row)], "datatype": "FP64", "data": row}
        peer = wrk(run, url, {"inputs": [tensor]}, CONNECTIONS).rate
    yield figure("MLServer with an SVC", peer, "requests/s")
    with Service() as service:

        def rate(model, row):
            body = {"model": model["id"], "rows": [row]}
            return wrk(run, f"{service.url}/predict", body, CONNECTIONS).rate

        for algorithm, target in (("mr-elm", 3), ("auto", 2)):
            ours = rate(service.fit(X, y, unlabeled, algorithm=algorithm), row)
            yield figure(f"`{algorithm}`", ours, "requests/s")
            yield figure(f"`{algorithm}` ÷ MLServer", ours / peer, "×", at_least=target)

        people = pl.read_csv(run.data / "adult.csv.gz").head(4000)
        label = pl.when(pl.int_range(pl.len()) < 200).then("income")
        people.with_columns(label).write_csv(path := run.folder / "adult.csv")
        model = service.fit(path, target="income", algorithm="mr-elm")
        person = {column["name"]: people[0, column["name"]] for column in model["columns"]}
        objects, arrays = rate(model, person), rate(model, list(person.values()))
        yield figure("`mr-elm` on adult, object rows with categories", objects, "requests/s")
        yield figure("Cost of an object row ÷ an array row", arrays / objects, "×", at_most=1.5)


def freshness(run):
    """How long another API process takes to see a change (the worst of 5)"""
    X, y = curved_clusters(40, 4, classes=2)
    versions, deletes = [], []
    with Service() as service, Service(worker=False, **service.settings) as other:

        def delay_until_served(model):
            body, start = {"model": "fresh", "rows": X[:1].tolist()}, time.perf_counter()
            while other.http.post("/predict", json=body).json().get("model_id") != model["id"]:
                if time.perf_counter() - start > 10:
                    break
                time.sleep(0.01)
            return time.perf_counter() - start

        delay_until_served(first := service.fit(X, y, name="fresh", algorithm="elm"))
        for _ in range(5):
            newer = service.fit(X, y, name="fresh", algorithm="elm")
            versions.append(delay_until_served(newer))
            service.http.delete(f"/models/{newer['id']}").raise_for_status()
            deletes.append(delay_until_served(first))
    yield figure("A new version", max(versions), "s", at_most=1)
    yield figure("A delete", max(deletes), "s", at_most=1)


def batch(run):
    """/predict on all of mnist as npy with 1,000 labels, beside `SVC.predict` in process"""
    X, y = mnist(run, 1000)
    files, rows = split_files(run, X, y, 1000), run.file("rows.npy", X)
    peer, predictions = timed(SVC(C=10).fit(X[:1000] / 255, y[:1000]).predict, X / 255)
    yield figure("SVC: time", peer, "s")
    yield figure("SVC: error", 100 * np.mean(predictions != y), "%")
    with Service() as service:
        for algorithm in ("auto", "mr-elm"):
            model, name = service.fit(algorithm=algorithm, **files), f"`{algorithm}`"
            form = ({"rows": (rows, None)}, {"model": model["id"]})
            service.stop()
            service.start()  # so that what the fit left in memory is no part of "idle"
            with service.peak_memory() as memory:
                seconds = median_seconds(service.post, "/predict", *form)
            yield figure(f"{name}: time, median of 3", seconds, "s")
            yield figure(f"{name}: error", 100 * service.error(model, rows, y), "%")
            yield figure(f"{name}: memory above idle", (memory[-1] - memory[0]) / GB, "GB")
            yield figure(f"{name}: SVC's time ÷ ours", peer / seconds, "×", at_least=5)


def latency(run):
    """One-row p99 while heavy work repeats without a pause (wrk, 1 connection)"""
    X, y, unlabeled, row = _digits(run)
    images, digits = mnist(run)
    files, rows = split_files(run, images, digits, 100), run.file("rows.npy", images)
    table = numeric_csv(run.folder / "rows.csv", 100 * run.scale, 20)
    with Service() as service:
        body = {"model": service.fit(X, y, unlabeled)["id"], "rows": [row]}
        large = service.fit(**files)["id"]

        def send(path, *fields):
            # The sender stands for another machine, so it yields the processor to the service.
            form = [word for field in fields for word in ("-F", field)]
            curl = ["curl", "--silent", "--fail", "--noproxy", "*", service.url + path, *form]
            return subprocess.check_output(["nice", "-n", "19", *curl])

        def upload():
            job = json.loads(send("/fit", f"labeled=@{table}"))
            service.http.post(f"/jobs/{job['id']}/cancel")

        seeds = itertools.count(1)  # a new one each time, so that no fit reuses another's work
        works = {
            "A 100 MB upload": upload,
            "All of mnist as a batch": lambda: send("/predict", f"model={large}", f"rows=@{rows}"),
            "A fit of mnist": lambda: service.submit(base=large, seed=next(seeds), wait=3600),
        }
        idle = wrk(run, f"{service.url}/predict", body, 1).p99
        yield figure("Idle: p99", idle, "ms")
        for subject, work in works.items():
            with ThreadPoolExecutor(1) as background:
                repeating = background.submit(_repeat, work, done := threading.Event())
                try:
                    p99 = wrk(run, f"{service.url}/predict", body, 1).p99
                finally:
                    done.set()
                repeating.result()
            yield figure(f"{subject}: p99", p99, "ms")
            yield figure(f"{subject}: p99 ÷ idle", p99 / idle, "×", at_most=5)


def _digits(run):
    """(labeled rows, labels, unlabeled rows, one new row)"""
    data = load(run.data, "optdigits")
    rows = draw(data.y, 25, seed=0)
    new = data.X[rows.new[0]].tolist()
    return data.X[rows.labeled], data.y[rows.labeled], data.X[rows.unlabeled], new


def _repeat(work, done):
    while not done.is_set():
        work()
