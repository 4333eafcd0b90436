"""Requests to fit made-up data: three clusters, of which a few rows are labeled."""

import numpy as np

# Seconds of dense linear algebra and some hundred megabytes, on `SLOW_ROWS` rows.
SLOW = {"algorithm": "laprls", "params": {"landmarks": 5000}}
SLOW_ROWS = 6000


def clusters(rows, columns=4, seed=0):
    y = np.arange(rows) % 3
    X = np.random.default_rng(seed).normal(size=(rows, columns))
    X[np.arange(rows), y] += 5
    return X.round(3), y


def fit_body(rows=200, columns=4, labeled=15, data_seed=0, **options):
    X, y = clusters(rows, columns, data_seed)
    return {
        "labeled": X[:labeled].tolist(),
        "labels": ["abc"[label] for label in y[:labeled]],
        "unlabeled": X[labeled:].tolist(),
        "algorithm": "mr-elm",
    } | options


def slow_body(**options):
    return fit_body(SLOW_ROWS, 30, **SLOW | options)
