"""`auto`: its parts against independent answers, and what it chooses on made-up data."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage, sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits, make_moons
from sklearn.tree import DecisionTreeRegressor

from app.learn.auto import forests, ridges
from app.learn.auto.anchors import make_anchors
from app.learn.auto.images import fit_gradients, recognise_shape
from app.learn.fitting import fit
from app.learn.problem import Problem
from app.learn.stored import pack, unpack


def first_labeled(X, y, count, **options):
    classes = tuple(map(str, range(y.max() + 1)))
    return Problem(X, np.arange(count), y[:count], classes, **options)


def accuracy(result, X, y):
    return np.mean(result.model.predict(X).predictions == y)


def members(result):
    return " ".join(member["model"] for member in result.params["blend"])


def test_unlabeled_rows_help_on_curved_clusters_and_the_report_shows_it():
    X, y = make_moons(1500, noise=0.06, random_state=0)
    result = fit(first_labeled(X[:1000], y, 10), "auto", {})
    alone = fit(first_labeled(X[:1000], y, 10), "auto", {"use_unlabeled": False})
    assert accuracy(result, X[1000:], y[1000:]) > 0.99 > 0.95 > accuracy(alone, X[1000:], y[1000:])
    assert result.metrics["labels_only"]["accuracy"] == alone.metrics["accuracy"]


def test_unlabeled_rows_that_mislead_do_no_harm():
    # The clusters run across the classes, which differ along a faint direction.
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 20))
    y = (X[:, 0] > 0).astype(int)
    X[:, 1:] = X[:, 1:] * 0.1 + 3 * rng.normal(size=(12, 19))[rng.integers(12, size=1500)]
    problem = first_labeled(X[:1000], y, 100)
    result, alone = (fit(problem, "auto", {"use_unlabeled": use}) for use in (True, False))
    assert accuracy(result, X[1000:], y[1000:]) >= accuracy(alone, X[1000:], y[1000:]) - 0.01 > 0.9


def test_pixels_are_recognised_and_need_no_preparation():
    X, y = load_digits(return_X_y=True)
    X = ndimage.zoom(X.reshape(-1, 8, 8), (1, 2, 2), order=1).reshape(-1, 256) * 15
    order = np.r_[:30, np.random.default_rng(0).permutation(np.arange(30, len(y)))]
    X, y = X[order].astype(np.uint8), y[order]
    result = fit(first_labeled(X[:1200], y, 30), "auto", {})
    assert "16 × 16 images" in members(result)
    assert accuracy(result, X[1200:], y[1200:]) > 0.92


@pytest.mark.parametrize("shape", [(12, 20), (20, 12), (16, 16, 3)])
def test_the_shape_of_smooth_pictures_is_found_but_not_once_shuffled(shape):
    rng = np.random.default_rng(0)
    blur = (0, 1.2, 1.2, 0.7)[: len(shape) + 1]
    X = ndimage.gaussian_filter(rng.normal(size=(200, *shape)), blur).reshape(200, -1)
    assert recognise_shape(X) == shape
    assert recognise_shape(X[:, rng.permutation(X.shape[1])]) is None
    assert recognise_shape(ndimage.gaussian_filter1d(rng.normal(size=X.shape), 8)) is None


def test_gradient_histograms_add_up_to_the_pooled_gradient():
    images = np.random.default_rng(0).random((3, 9, 14))
    step = fit_gradients((9, 14), images.reshape(3, -1))
    histograms = step.apply(images.reshape(3, -1)).reshape(3, 8, 4, 7)
    angles = np.arange(8) * np.pi / 4
    for axis, component in ((2, np.cos(angles)), (1, np.sin(angles))):
        slope = ndimage.correlate1d(images / step.unit, [-1, 0, 1], axis=axis, mode="nearest")
        pooled = step.down.T @ slope @ step.across
        np.testing.assert_allclose(
            np.einsum("d,ndij->nij", component, histograms), pooled, atol=1e-5
        )
    assert histograms.min() >= 0


def test_anchors_average_over_the_ten_nearest():
    rng = np.random.default_rng(0)
    points, rows = (rng.normal(size=(n, 3)).astype(np.float32) for n in (3000, 50))
    anchors, values = make_anchors(points, 4, rng), rng.random((3000, 2), np.float32)
    distances = cdist(rows, anchors.points, "sqeuclidean")
    tenth = np.sort(distances, axis=1)[:, [9]]
    weights = np.exp(-4 * distances / tenth) * (distances <= tenth)
    expected = weights @ values / weights.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(anchors.average(rows, values), expected, atol=1e-4)
    with pytest.raises(ValueError, match="cells"):
        replace(anchors, starts=anchors.starts * 2)


def test_a_forest_as_arrays_predicts_as_its_trees_do():
    X = np.random.default_rng(0).random((200, 4), np.float32)
    trees = [DecisionTreeRegressor(max_features=2, random_state=s) for s in range(3)]
    trees = [tree.fit(X[:100], X[:100, :2] ** 2) for tree in trees]
    forest, values = forests.join_trees([tree.tree_ for tree in trees])
    expected = np.mean([tree.predict(X) for tree in trees], axis=0)
    np.testing.assert_allclose(forest.average(X, values), expected, atol=1e-6)


def test_a_refit_reuses_parts_and_gives_what_a_fresh_fit_gives():
    X, y = make_moons(6000, noise=0.1, random_state=0)
    first = first_labeled(X, y, 10)
    fit(first, "auto", {})
    parts = unpack(*pack(first.reusable))
    kept = dict(parts)
    reused = fit(first_labeled(X, y, 20, reusable=parts), "auto", {})
    fresh = fit(first_labeled(X, y, 20), "auto", {})
    assert kept and all(parts[name] is part for name, part in kept.items())
    assert "graph of 6000 rows" in members(reused)
    np.testing.assert_allclose(
        *(r.model.predict(X).probabilities for r in (reused, fresh)), atol=1e-5
    )


def test_many_labels_on_sparse_counts_are_learned(monkeypatch):
    monkeypatch.setattr(ridges, "_MOST_EXACT", 100)
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=900)
    X = sparse.csr_array(rng.poisson(0.02 + 0.1 * (np.arange(600) % 12 == y[:, None])), dtype="f4")
    assert accuracy(fit(first_labeled(X[:600], y, 600), "auto", {}), X[600:], y[600:]) > 0.9


def test_labels_past_the_limit_are_sampled_and_keep_rare_classes():
    y = np.r_[np.zeros(998, int), 1, 2]
    problem = first_labeled(y[:, None], y, 1000).with_labels(50)
    assert set(problem.y) == {0, 1, 2}
    assert len(problem.y) < 60
    assert len(problem.unlabeled) == 0


def test_a_straight_line_is_fitted_to_its_noise():
    rng = np.random.default_rng(0)
    X = rng.random((300, 5))
    y = X @ np.arange(1, 6) + rng.normal(0, 0.01, 300)
    model = fit(Problem(X, np.arange(30), y[:30]), "auto", {}).model
    assert np.std(model.predict(X).predictions - y) < 0.02
