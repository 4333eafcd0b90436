"""The rows that the sections send."""

from functools import cache

import numpy as np
import polars as pl

from benchmarks.datasets import load


@cache
def mnist(run, labels=100):
    """(X, y) in a random order, but with an equal number of each digit in the first `labels`."""
    data = load(run.data, "mnist")
    order = np.random.default_rng(0).permutation(len(data.y))[: run.size(70_000, 2 * labels)]
    first = np.concatenate([order[data.y[order] == digit][: labels // 10] for digit in range(10)])
    order = np.concatenate([first, order[~np.isin(order, first)]])
    return data.X[order], data.y[order].astype(int)


def split_files(run, X, y, labels):
    """Arguments for a fit in which the first rows are the labeled ones."""
    return {
        "X": run.file("labeled.npz", X[:labels], y[:labels]),
        "unlabeled": run.file("unlabeled.npy", X[labels:]),
    }


def curved_clusters(rows, columns, classes=10, seed=0):
    """Overlapping clusters in 8 dimensions, bent into `columns`. Classes take turns by row.

    The seed changes the rows that are drawn, and not the clusters.
    """
    shape, rng = np.random.default_rng(1), np.random.default_rng([seed, 2])
    centres = shape.normal(0, 1.6, (classes, 8)).astype(np.float32)
    bend = shape.normal(0, 0.2, (8, columns)).astype(np.float32)
    y = np.arange(rows) % classes
    X = (centres[y] + rng.standard_normal((rows, 8), np.float32)) @ bend
    np.sin(X, out=X)
    for start in range(0, rows, 1 << 16):
        block = X[start : start + (1 << 16)]
        block += 0.05 * rng.standard_normal(block.shape, np.float32)
    return X, y


def partly_labeled(X, y, labels):
    """A frame with a column for each feature, and a `label` that is blank after the first rows."""
    frame = pl.from_numpy(X, [f"x{i}" for i in range(X.shape[1])], orient="row")
    return frame.with_columns(label_column(y, labels))


def label_column(y, labels):
    return pl.Series("label", [f"c{c}" for c in y[:labels]]).extend_constant(None, len(y) - labels)


def numeric_csv(path, megabytes, columns):
    rows = max(round(megabytes * 1e6 / (7.5 * columns)), 200)  # a cell takes about 7.5 bytes
    partly_labeled(*curved_clusters(rows, columns), 100).write_csv(path, float_precision=4)
    return path
