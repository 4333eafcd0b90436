"""Neighbours, spectra, ridge paths, calibration and storage, each against an independent answer."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, sparse, special, stats
from scipy.spatial.distance import cdist
from sklearn import metrics as sklearn_metrics

from app.errors import InvalidData
from app.learn.geometry.graph import laplacian, neighbor_graph
from app.learn.geometry.neighbors import nearest_neighbors
from app.learn.geometry.projection import Projection, principal_components
from app.learn.geometry.spectrum import lowest_eigenvectors
from app.learn.problem import Problem
from app.learn.solvers.ridge import RidgePath
from app.learn.stored import pack, unpack
from app.learn.validation.calibration import fit_factors, interval_half_width, smoothed_targets
from app.learn.validation.folds import Folds, make_folds
from app.learn.validation.links import Prediction
from app.learn.validation.metrics import evaluate, wilson

quick = settings(max_examples=25, derandomize=True, deadline=None)


def labeled_problem(X, y):
    return Problem(X, np.arange(len(y)), y, tuple(map(str, range(y.max() + 1))))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_few_rows_get_their_exact_neighbours(form):
    points = np.random.default_rng(0).normal(size=(300, 6)).astype(np.float32)
    distances = cdist(points, points, "sqeuclidean") + np.diag(np.full(300, np.inf))
    found, gaps = nearest_neighbors(form(points), 5, np.random.default_rng(0))
    assert (found == distances.argsort(axis=1)[:, :5]).all()
    np.testing.assert_allclose(gaps, np.sort(distances, axis=1)[:, :5], atol=1e-4)


def test_many_rows_get_nearly_all_their_neighbours_even_beside_duplicates():
    points = np.random.default_rng(0).normal(size=(15_000, 6)).astype(np.float32)
    points[10_000:] = 9
    found, gaps = nearest_neighbors(points, 10, np.random.default_rng(0))
    exact = cdist(points[:200], points).argsort(axis=1)[:, 1:11]
    assert np.mean([np.isin(a, b).mean() for a, b in zip(exact, found[:200], strict=True)]) > 0.95
    assert (found != np.arange(15_000)[:, None]).all()
    assert gaps[10_000:].max() < 1e-3


def test_the_lowest_eigenvectors_match_a_dense_solver():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(700, 3)) + 20 * rng.integers(3, size=(700, 1))
    L = laplacian(neighbor_graph(points, 10, "heat", rng), "normalized")
    values, vectors = lowest_eigenvectors(L, 64, rng)
    np.testing.assert_allclose(values[:30], np.linalg.eigvalsh(L.toarray())[:30], atol=1e-4)
    np.testing.assert_allclose(L @ vectors[:, :30], vectors[:, :30] * values[:30], atol=2e-3)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_principal_components_hold_the_variance_that_the_svd_finds(form):
    rng = np.random.default_rng(0)
    X = (3 + rng.normal(size=(300, 120)) * 0.8 ** np.arange(120)).astype(np.float32)
    points = principal_components(form(X), 5, rng).apply(form(X))
    singular = np.linalg.svd(X - X.mean(axis=0), compute_uv=False)
    np.testing.assert_allclose(np.linalg.norm(points, axis=0), singular[:5], rtol=1e-3)


@quick
@given(st.integers(6, 30), st.integers(1, 40), st.floats(1e-3, 10), st.integers(0, 99))
def test_held_out_scores_equal_refitting_without_the_fold(n_rows, n_features, ridge, seed):
    Z = np.random.default_rng(seed).normal(size=(n_rows, n_features))
    problem = labeled_problem(Z, np.arange(n_rows) % 3)
    folds, Y = make_folds(problem), problem.targets
    held_out = RidgePath.from_features(Z).held_out(Y, ridge, folds)
    for group in folds.groups:
        rest = np.delete(Z, group, axis=0)
        normal = rest.T @ rest + ridge * np.eye(n_features)
        weights = np.linalg.solve(normal, rest.T @ np.delete(Y, group, axis=0))
        np.testing.assert_allclose(held_out[group], Z[group] @ weights, atol=1e-6)
    first, second = folds.groups[:2]
    nested = RidgePath.from_features(Z).held_out(Y, ridge, folds.without(first), also=first)
    together = Folds(np.where(folds.fold_of < 2, 0, -1))
    expected = RidgePath.from_features(Z).held_out(Y, ridge, together)
    np.testing.assert_allclose(nested[second], expected[second], atol=1e-6)


@quick
@given(st.lists(st.integers(1, 30), min_size=2, max_size=6))
def test_no_fold_takes_all_of_a_class(counts):
    y = np.repeat(np.arange(len(counts)), counts)
    folds = make_folds(labeled_problem(y[:, None], y))
    assert bool(folds.groups) == (np.count_nonzero(np.array(counts) > 1) >= 2)
    for group in folds.groups:
        assert len(set(np.delete(y, group))) == len(counts)


def test_blend_factors_reach_the_optimum_that_a_general_solver_finds():
    rng = np.random.default_rng(0)
    targets = smoothed_targets(rng.integers(4, size=80), 4)
    parts = targets + rng.normal(size=(3, 4, 80)) * np.array([0.5, 1, 2])[:, None, None]
    prior = np.array([0.5, 0.3, 0.2])

    def loss(factors):
        logs = special.log_softmax(np.tensordot(factors, parts, 1), axis=0)
        return -(targets * logs).sum() + 2 * special.kl_div(factors, prior).sum()

    best = optimize.minimize(loss, prior, bounds=[(1e-9, None)] * 3)
    assert loss(fit_factors(parts, targets, prior, 2.0)) < best.fun + 0.01


@pytest.mark.parametrize("count", [4, 19, 200])
def test_intervals_cover_nine_new_errors_in_ten(count):
    rng = np.random.default_rng(0)
    widths = [interval_half_width(rng.normal(size=count)) for _ in range(1500)]
    assert np.mean(2 * stats.norm.cdf(widths) - 1) == pytest.approx(0.9, abs=0.012)


def test_metrics_agree_with_scikit_learn_and_scipy():
    rng = np.random.default_rng(0)
    probabilities, y = rng.dirichlet(np.ones(3), 60), rng.integers(3, size=60)
    guesses = probabilities.argmax(axis=1)
    found = evaluate(Prediction(guesses, probabilities, None, y < 0), y, ("a", "b", "c"))
    assert found["macro_f1"] == pytest.approx(sklearn_metrics.f1_score(y, guesses, average="macro"))
    assert found["log_loss"] == pytest.approx(sklearn_metrics.log_loss(y, probabilities))
    assert found["confusion"] == sklearn_metrics.confusion_matrix(y, guesses).tolist()
    interval = stats.binomtest(17, 20).proportion_ci(method="wilson")
    assert wilson(17 / 20, 20) == pytest.approx([interval.low, interval.high])


def test_a_metric_that_is_zero_over_zero_is_null():
    answers = Prediction(np.zeros(2, int), np.array([[1.0, 0], [1, 0]]), None, np.zeros(2, bool))
    found = evaluate(answers, np.array([0, -1]), ("a", "b"))
    assert found["per_class"]["b"] == {"precision": None, "recall": None, "f1": None, "support": 0}
    assert json.loads(json.dumps(found, allow_nan=False))["accuracy"] == 0.5


def test_shared_parts_are_stored_once_and_stay_shared():
    part = Projection(np.eye(3), np.zeros(3))
    tree, arrays = pack({"first": part, "second": (part, 2.5)})
    restored = unpack(json.loads(json.dumps(tree)), arrays)
    assert len(arrays) == 2
    assert restored["second"] == (restored["first"], 2.5)


def test_only_stored_classes_and_sound_matrices_unpack():
    with pytest.raises(InvalidData):
        unpack({"root": {"object": 0}, "objects": [{"kind": "Popen", "fields": {}}]}, {})
    tree, arrays = pack(sparse.eye_array(3, format="csr"))
    arrays["a1"] = np.array([0, 1, 10**6], np.int32)
    with pytest.raises(InvalidData):
        unpack(tree, arrays)
