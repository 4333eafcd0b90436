"""A million rows, and other large shapes. Memory is the peak over all the service's processes."""

import numpy as np
import polars as pl
from scipy import sparse

from benchmarks.service import Service
from benchmarks.speed.inputs import curved_clusters, label_column, split_files
from benchmarks.speed.report import GB, figure, timed

ALGORITHMS = ("auto", "mr-elm", "mcucsvm")
LABELS = 100
NEW_ROWS = 20_000


def million(run):
    """From 100,000 rows of 32 numbers to 1,000,000, with the same 100 labels"""
    X, y = curved_clusters(run.size(1_000_000), 32)
    new = curved_clusters(NEW_ROWS, 32, seed=1)
    for algorithm in ALGORITHMS:
        results = []
        for rows in (len(X) // 10, len(X)):
            files = split_files(run, X[:rows], y, LABELS)
            results.append(measured_fit(new, algorithm=algorithm, **files))
            yield from described(f"`{algorithm}`, {rows:,} rows", *results[-1], most_memory=4)
        (seconds, _, error), (more_seconds, _, later_error) = results
        yield figure(f"`{algorithm}`: growth in time", more_seconds / seconds, "×", at_most=15)
        yield figure(f"`{algorithm}`: change in error", later_error - error, "points", at_most=0)


def embeddings(run):
    """A million embeddings of 384 numbers in Parquet, from upload to model with `auto`"""
    X, y = curved_clusters(run.size(1_000_000), 384)
    new_X, new_y = curved_clusters(NEW_ROWS, 384, seed=1)
    path, new_path = run.folder / "embeddings.parquet", run.folder / "new.parquet"
    pl.DataFrame([pl.Series("embedding", X), label_column(y, LABELS)]).write_parquet(path)
    pl.DataFrame({"embedding": new_X}).write_parquet(new_path)
    del X
    result = measured_fit((new_path, np.char.add("c", new_y.astype(str))), X=path)
    yield from described(f"{len(y):,} rows", *result, most_memory=8)


def shapes(run):
    """Many labels, many classes and many sparse columns"""
    cases = (
        ("{labels:,} labeled rows of {rows:,}", curved_clusters, 50_000, 32, 10, 20_000),
        ("{classes} classes, {rows:,} rows", curved_clusters, 20_000, 32, 200, 1000),
        ("{columns:,} sparse columns, {rows:,} rows", _documents, 20_000, 100_000, 10, 500),
    )
    for subject, make, rows, columns, classes, labels in cases:
        rows, labels = run.size(rows, 5 * classes), run.size(labels, 2 * classes)
        files = split_files(run, *make(rows, columns, classes), labels)
        new = make(2000, columns, classes, seed=1)
        sizes = {"rows": rows, "columns": columns, "classes": classes, "labels": labels}
        for algorithm in ALGORITHMS:
            result = measured_fit(new, algorithm=algorithm, **files)
            yield from described(f"`{algorithm}`, {subject.format(**sizes)}", *result)


def measured_fit(new, **fit):
    """(seconds, peak GB, % error on the `new` rows and labels) of one fit on a new service."""
    with Service() as service:
        with service.peak_memory() as memory:
            seconds, model = timed(service.fit, **fit)
        return seconds, memory[-1] / GB, 100 * service.error(model, *new)


def described(subject, seconds, memory, error, most_memory=None):
    yield figure(f"{subject}: time", seconds, "s")
    yield figure(f"{subject}: memory", memory, "GB", at_most=most_memory)
    yield figure(f"{subject}: error", error, "%")


def _documents(rows, columns, classes, seed=0, words=60):
    """Word counts. A third of a row's words come from its class's own part of the vocabulary."""
    rng = np.random.default_rng(seed)
    y = np.arange(rows) % classes
    ranks = (columns ** rng.random((rows, words))).astype(int)  # Zipf's law
    topical = rng.random((rows, words)) < 1 / 3
    indices = (ranks + topical * (1 + y[:, None]) * (columns // (classes + 1))) % columns
    places = (np.repeat(np.arange(rows), words), indices.ravel())
    return sparse.csr_array((np.ones(rows * words, np.float32), places), (rows, columns)), y
