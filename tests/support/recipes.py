"""Small problems for the algorithms' tests, and textbook versions of the shared parts."""

import numpy as np
from scipy.sparse import csgraph
from sklearn.neighbors import kneighbors_graph

from app.learn.problem import Problem
from app.learn.registry import ALGORITHMS
from app.learn.validation.folds import make_folds

# What makes an algorithm's graph the one that `textbook_laplacian` builds.
TEXTBOOK_GRAPH = {"neighbors": 5, "edge_weights": "binary", "laplacian": "plain"}


def clusters(rows=60, columns=6, classes=3, spread=1.0, seed=0):
    """Rows whose classes take turns, so that the first few cover every class."""
    rng = np.random.default_rng(seed)
    y = np.arange(rows) % classes
    X = rng.normal(size=(classes, columns))[y] + spread * rng.normal(size=(rows, columns))
    return (X / np.sqrt(columns)).astype(np.float32), y


def problem_of(X, y, labels, **options):
    """The first `labels` rows are labeled. Real-valued `y` means regression."""
    classes = tuple(map(str, range(y.max() + 1))) if y.dtype.kind == "i" else ()
    return Problem(X, np.arange(labels), y[:labels], classes, **options)


def candidates(problem, name, **params):
    algorithm = ALGORITHMS[name]
    return list(algorithm.candidates(problem, algorithm.params(**params), make_folds(problem)))


def scorer(problem, name, **params):
    """The default candidate's fitted function, on the columns as they are."""
    return candidates(problem, name, scaling="none", **params)[0].build()


def textbook_laplacian(X, normalized=False):
    near = kneighbors_graph(X, TEXTBOOK_GRAPH["neighbors"]).toarray()
    return csgraph.laplacian(np.maximum(near, near.T), normed=normalized)
