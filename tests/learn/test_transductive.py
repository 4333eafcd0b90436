"""The transductive SVM against a library's SVM, and against trying every labeling."""

from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.svm import LinearSVC

from app.learn.solvers.transductive import Design, Transduction, soft_labels
from tests.support.recipes import clusters, problem_of, scorer

RIDGE = 0.05


def library_optimum(X, signs, weights):
    """(w, value) for `(RIDGE/2)‖w‖² + ½ Σ weights · ℓ(signs · Xw)`."""
    model = LinearSVC(C=1 / (2 * RIDGE), fit_intercept=False, dual=False, tol=1e-10)
    w = model.fit(X, signs, sample_weight=weights).coef_[0]
    return w, (RIDGE * w @ w + weights @ np.maximum(1 - signs * (X @ w), 0) ** 2) / 2


def transduction(X, signs, labels):
    positive = (signs[:labels, None] > 0).astype(np.float32)
    design = Design(X, RIDGE)
    return Transduction(design, positive / labels, (1 - positive) / labels, np.array([0.5]), 1.0)


def with_bias(rows, seed):
    X, y = clusters(rows, 3, 2, spread=0.7, seed=seed)
    return np.column_stack([X, np.ones(rows, np.float32)]), 2 * y - 1


def test_without_unlabeled_rows_it_is_a_squared_hinge_svm():
    X, signs = with_bias(40, seed=0)
    expected, _ = library_optimum(X, signs, np.full(40, 1 / 40))
    assert_allclose(transduction(X, signs, 40).labels_only()[:, 0], expected, atol=2e-3)


@pytest.mark.parametrize("solver", [Transduction.switching, Transduction.annealing])
@pytest.mark.parametrize("seed", range(3))
def test_it_finds_the_best_of_all_balanced_labelings(solver, seed):
    X, signs = with_bias(10, seed)
    weights = np.r_[np.full(2, 1 / 2), np.full(8, 1 / 8)]
    best = min(
        library_optimum(X, np.r_[signs[:2], 2 * np.isin(range(8), positives) - 1], weights)[1]
        for positives in combinations(range(8), 4)
    )
    problem = transduction(X, signs, 2)
    assert problem.objective(solver(problem))[0] == pytest.approx(best, rel=0.01)


def test_soft_labels_follow_their_formula_and_keep_the_share():
    outputs = np.random.default_rng(0).normal(size=(200, 2))
    shares = np.array([0.5, 0.1])
    p = soft_labels(outputs, shares, 2.0)
    g = np.maximum(1 - outputs, 0) ** 2 - np.maximum(1 + outputs, 0) ** 2
    levels = g - 2.0 * np.log(1 / p - 1)
    assert np.ptp(levels, axis=0).max() < 1e-6
    assert_allclose(p.mean(axis=0), shares, atol=2e-3)


@pytest.mark.parametrize("solver", ["switching", "annealing"])
def test_unlabeled_rows_move_the_boundary_into_the_gap(solver):
    rng = np.random.default_rng(0)
    y = np.arange(400) % 2
    X = np.column_stack([2 * y - 1 + 0.15 * rng.normal(size=400), rng.normal(size=400)])
    X[:2] = [[-1, -0.7], [1, 0.7]]  # alone, these two suggest a slanted boundary
    problem = problem_of(X.astype(np.float32), y, 2)

    def error(**params):
        return np.mean(scorer(problem, "tsvm", **params).scores(problem.X).argmax(axis=1) != y)

    assert error(unlabeled_weight=0) > 0.04
    assert error(solver=solver) == 0


def test_the_class_prior_sets_the_share_of_each_class():
    X = np.random.default_rng(0).uniform(-1, 1, (400, 1)).astype(np.float32)
    X[:2] = [[-1], [1]]
    problem = problem_of(X, np.arange(400) % 2, 2, class_prior=np.array([0.8, 0.2]))
    assert scorer(problem, "tsvm").scores(X).argmax(axis=1).mean() == pytest.approx(0.2, abs=0.04)
