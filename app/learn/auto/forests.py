"""Randomised trees: for tables in which a few columns, or their thresholds, decide."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from app.learn.auto.blend import Blend, single
from app.learn.auto.lenses import Lens
from app.learn.candidates import Candidate
from app.learn.compiled import compiled, read_only
from app.learn.problem import Array
from app.learn.stored import stored
from app.learn.validation.folds import Folds

_FOLDS = 10
_MOST_VALUES = 40_000  # leaves × classes in one tree


@stored
class Forest:
    """All trees' nodes in one table. A child's number is larger than its parent's."""

    roots: Array  # (trees,)
    nodes: Array  # (nodes, 3) column, left, right; in a leaf −1 and the leaf's number
    thresholds: Array  # (nodes,)

    def average(self, X: Array, values: Array) -> Array:
        result = np.zeros((len(X), values.shape[1]), np.float32)
        _average(X, self.roots, self.nodes, self.thresholds, values, result)
        return result


def forest(lens: Lens, folds: Folds) -> Iterator[Candidate]:
    """Each tree leaves out one fold, so the forest validates itself at no extra cost."""
    from sklearn.tree import DecisionTreeRegressor  # slow to import, and only fits need it

    problem, X = lens.problem, lens.labeled
    mean, unit = problem.targets.mean(axis=0), problem.targets.std() or 1.0
    Y = (problem.targets - mean) / unit
    rng = problem.rng("forest")
    state = np.random.RandomState(rng.integers(1 << 32))
    groups = folds.merged(_FOLDS)
    held_out = np.full(Y.shape, np.nan)
    trees, n_trees = [], int(np.clip(len(Y), 60, 120))
    for group in groups:
        kept = np.delete(np.arange(len(Y)), group)
        for number in range(n_trees // len(groups)):
            # Half are bagged with the best thresholds; half draw thresholds, which is smoother.
            bagged = number % 2
            rows = rng.choice(kept, min(len(kept), 8000), replace=bool(bagged))
            tree = DecisionTreeRegressor(
                splitter="best" if bagged else "random",
                max_features="sqrt" if problem.classes else 0.5 if bagged else 1.0,
                min_samples_leaf=1 + len(rows) * Y.shape[1] // _MOST_VALUES + len(rows) // 3000,
                random_state=state,
            )
            trees.append(tree.fit(X[rows], Y[rows], check_input=False).tree_)
        lookup, values = join_trees(trees[-number - 1 :])
        held_out[group] = lookup.average(X[group], values) * unit + mean

    def build() -> Blend:
        lookup, values = join_trees(trees)
        return single(lens.path, values * unit, mean, lookup)

    if groups:
        yield Candidate({"model": f"forest on {lens.name}"}, held_out, build, uses_unlabeled=False)


def join_trees(trees: list[Any]) -> tuple[Forest, Array]:
    """scikit-learn's trees as plain arrays, and the value in each leaf."""
    counts = [tree.node_count for tree in trees]
    roots = np.cumsum([0, *counts[:-1]])
    fields = [np.stack([t.feature, t.children_left, t.children_right], axis=1) for t in trees]
    nodes = np.concatenate(fields).astype(np.int32)
    leaves = nodes[:, 1] < 0
    nodes[:, 1:] += np.repeat(roots, counts)[:, None]
    nodes[leaves, 0], nodes[leaves, 1] = -1, np.arange(leaves.sum())
    thresholds = np.concatenate([tree.threshold for tree in trees])
    values = np.concatenate([tree.value[:, :, 0] for tree in trees])[leaves]
    return Forest(roots, nodes, thresholds), values.astype(np.float32)


_INPUTS = ("f4", 2), ("i8", 1), ("i4", 2), ("f8", 1), ("f4", 2)


@compiled(
    f"void({', '.join(read_only(*kind) for kind in _INPUTS)}, f4[:, ::1])",
    nogil=True,
    boundscheck=True,  # a stored model may come from anywhere
)
def _average(
    X: Array, roots: Array, nodes: Array, thresholds: Array, values: Array, result: Array
) -> None:
    for root in roots:
        for i in range(len(X)):
            node = root
            while nodes[node, 0] >= 0:
                child = nodes[node, 1 + (X[i, nodes[node, 0]] > thresholds[node])]
                node = max(child, node + 1)  # so that even a damaged tree ends
            for column in range(values.shape[1]):
                result[i, column] += values[nodes[node, 1], column]
    result /= len(roots)
