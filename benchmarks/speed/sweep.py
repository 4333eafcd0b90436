"""Every algorithm, upload format and list, on a small input and a large one."""

import gzip

from benchmarks.service import Service
from benchmarks.speed.inputs import curved_clusters, partly_labeled, split_files
from benchmarks.speed.report import median_seconds, timed

WRITERS = {
    "csv": lambda frame, path: frame.write_csv(path),
    "tsv": lambda frame, path: frame.write_csv(path, separator="\t"),
    "csv.gz": lambda frame, path: path.write_bytes(gzip.compress(frame.write_csv().encode(), 1)),
    "xlsx": lambda frame, path: frame.write_excel(path),
    "parquet": lambda frame, path: frame.write_parquet(path),
    "json": lambda frame, path: frame.write_json(path),
    "jsonl": lambda frame, path: frame.write_ndjson(path),
}


def algorithms(run):
    """Every algorithm, with 100 labels among rows of 64 numbers: seconds through HTTP"""
    X, y = curved_clusters(run.size(50_000, 1000), 64)
    with Service() as service:
        for algorithm in service.get("/algorithms")["items"]:
            row = {"Algorithm": f"`{algorithm['name']}`"}
            for rows in (500, len(X)):
                files = split_files(run, X[:rows], y, 100)
                seconds, model = timed(service.fit, algorithm=algorithm["name"], **files)
                row[f"Fit {rows:,} rows"] = seconds
            row["Slowest stage"] = max(model["timings"], key=model["timings"].get)
            form = ({"rows": (files["unlabeled"], None)}, {"model": model["id"]})
            yield row | {"Predict them": timed(service.post, "/predict", *form)[0]}


def formats(run):
    """Every upload format, with rows of 20 numbers: milliseconds through HTTP (medians of 3)"""
    X, y = curved_clusters(run.size(100_000, 1000), 20)
    partly_labeled(X[:500], y[:500], 100).write_csv(first := run.folder / "first.csv")
    with Service() as service:
        model = {"model": service.fit(first, algorithm="elm")["id"]}
        for name in (*WRITERS, "npz"):
            row = {"Format": name}
            for rows in (500, len(X)):
                path = run.folder / f"rows.{name}"
                if name == "npz":
                    run.file(path.name, X[:rows], y[:rows])
                else:
                    WRITERS[name](partly_labeled(X[:rows], y[:rows], 100), path)
                reading = median_seconds(service.post, "/inspect", {"labeled": (path, None)}, {})
                answering = median_seconds(service.post, "/predict", {"rows": (path, None)}, model)
                row[f"Inspect {rows:,} rows"] = 1000 * reading
                row[f"Predict {rows:,} rows"] = 1000 * answering
            yield row | {"Large file, MB": path.stat().st_size / 1e6}


def lists(run):
    """Every list, after one small fit and after many and a large one: milliseconds (medians)"""
    X, y = curved_clusters(run.size(200_000, 1000), 20)
    views = ("unlabeled", "suggestions", "suspects", "map", "export")
    paths = ["/jobs", "/models", "/metrics", "/models/{model}"]
    paths += [f"/models/{{model}}/{view}" for view in views]

    def times(service, model):
        calls = {f"GET {path}": (path, "*/*") for path in paths}
        calls["All unlabeled rows as CSV"] = ("/models/{model}/unlabeled", "text/csv")

        def get(path, accept):
            path = path.format(model=model["id"])
            service.http.get(path, headers={"Accept": accept}).raise_for_status()

        return {name: 1000 * median_seconds(get, *call, repeats=5) for name, call in calls.items()}

    with Service() as service:
        small = times(service, service.fit(X[:100], y[:100], X[100:500]))
        for _ in range(count := run.size(300)):
            service.fit(X[:20], y[:20], algorithm="elm")
        large = times(service, service.fit(**split_files(run, X, y, 100)))
    for name in small:
        sizes = {"1 model, 500 rows": small, f"{count + 2} models, {len(X):,} rows": large}
        yield {"Call": name} | {size: figures[name] for size, figures in sizes.items()}
