"""The ELM and least-squares families against closed forms."""

import numpy as np
import pytest
from numpy.linalg import inv, pinv, solve
from numpy.testing import assert_allclose
from scipy import special
from sklearn.linear_model import Lasso
from sklearn.metrics import pairwise
from sklearn.neighbors import NearestNeighbors

from app.learn.problem import Problem
from app.learn.solvers.sparse_codes import lasso
from app.learn.validation.folds import make_folds
from tests.support.recipes import (
    TEXTBOOK_GRAPH,
    candidates,
    clusters,
    problem_of,
    scorer,
    textbook_laplacian,
)

LABELS, COST, GRAPH_WEIGHT = 15, 20.0, 0.5
ALL_X, ALL_Y = clusters(rows=80)
X, NEW = ALL_X[:60], ALL_X[60:]
PROBLEM = problem_of(X, ALL_Y[:60], LABELS)
J = np.diag(np.arange(len(X)) < LABELS).astype(float)
Y = J @ np.eye(3)[ALL_Y[:60]]
L = textbook_laplacian(X)
EYE = np.eye(len(X))


def node_outputs(fitted, node_type, rows):
    """The paper's formulas, at the random parameters that the fit drew."""
    nodes = fitted.steps[-1]
    if node_type == "sigmoid":
        H = special.expit(2 * (rows.astype(float) @ nodes.directions + nodes.offsets))
    else:
        H = np.exp(-nodes.rates * pairwise.euclidean_distances(rows, nodes.doubled.T / 2) ** 2)
    return H.astype(float) / np.sqrt(H.shape[1])


def rbf(A, B):
    return pairwise.rbf_kernel(A.astype(float), B.astype(float), gamma=1 / 1.5**2) + 1


@pytest.mark.parametrize("node_type", ["sigmoid", "gaussian"])
@pytest.mark.parametrize("nodes", [20, 150])
def test_mr_elm_equals_the_papers_equations_33_and_34(node_type, nodes):
    params = {"cost": COST, "graph_weight": GRAPH_WEIGHT, "nodes": nodes, "node_type": node_type}
    fitted = scorer(PROBLEM, "mr-elm", **params, **TEXTBOOK_GRAPH)
    H, new = node_outputs(fitted, node_type, X), node_outputs(fitted, node_type, NEW)
    Q = J + GRAPH_WEIGHT / COST * L
    equation_33 = Y.T @ inv(EYE / COST + H @ H.T @ Q) @ H @ new.T
    inner = inv(np.eye(nodes) / COST + H.T @ Q @ H)
    equation_34 = COST * Y.T @ (EYE - H @ inner @ H.T @ Q) @ H @ new.T
    assert_allclose(fitted.scores(NEW), equation_33.T, atol=1e-5)
    assert_allclose(fitted.scores(NEW), equation_34.T, atol=1e-5)


def test_a_single_output_predicts_the_nearest_class_number():
    params = {"cost": COST, "graph_weight": GRAPH_WEIGHT, "single_output": True}
    fitted = scorer(PROBLEM, "mr-elm", **params, **TEXTBOOK_GRAPH)
    H, new = node_outputs(fitted, "gaussian", X), node_outputs(fitted, "gaussian", NEW)
    numbers = np.array([-1, 0, 1])
    Q = J + GRAPH_WEIGHT / COST * L
    equation_35 = (Y @ numbers) @ inv(EYE / COST + H @ H.T @ Q) @ H @ new.T
    nearest = np.abs(equation_35[:, None] - numbers).argmin(axis=1)
    assert len(set(nearest)) > 1
    assert (fitted.scores(NEW).argmax(axis=1) == nearest).all()


def test_elm_equals_the_papers_equation_8():
    fitted = scorer(PROBLEM, "elm", cost=COST, nodes=40, node_type="sigmoid")
    H = node_outputs(fitted, "sigmoid", X[:LABELS])
    weights = solve(np.eye(40) / COST + H.T @ H, H.T @ Y[:LABELS])
    assert_allclose(fitted.scores(NEW), node_outputs(fitted, "sigmoid", NEW) @ weights, atol=1e-5)


@pytest.mark.parametrize(("nodes", "graph_weight"), [(8, GRAPH_WEIGHT), (100, 0)])
def test_selm_is_the_shortest_least_squares_solution(nodes, graph_weight):
    params = {"nodes": nodes, "graph_weight": graph_weight, "kernel_width": 0.5}
    fitted = scorer(PROBLEM, "selm", node_type="sigmoid", **params, **TEXTBOOK_GRAPH)
    H = node_outputs(fitted, "sigmoid", X)
    weights = pinv(H.T @ (J + graph_weight * L) @ H, rtol=1e-10) @ H.T @ Y
    assert_allclose(fitted.scores(NEW), node_outputs(fitted, "sigmoid", NEW) @ weights, atol=1e-3)


KERNELS = {
    "rbf": rbf,
    "linear": lambda A, B: pairwise.linear_kernel(A, B) + 1,
    "cosine": lambda A, B: pairwise.cosine_similarity(A, B) + 1,
    "polynomial": lambda A, B: pairwise.polynomial_kernel(
        A, B, degree=3, gamma=1 / (B**2).sum(axis=1).mean(), coef0=1
    ),
}


@pytest.mark.parametrize("kernel", KERNELS)
def test_rls_is_kernel_ridge_regression(kernel):
    fitted = scorer(PROBLEM, "rls", cost=COST, kernel=kernel, kernel_width=1.5)
    k, labeled = KERNELS[kernel], X[:LABELS].astype(float)
    dual = solve(k(labeled, labeled) + np.eye(LABELS) / COST, Y[:LABELS])
    assert_allclose(fitted.scores(NEW), k(NEW.astype(float), labeled) @ dual, atol=1e-4)


def manifold_scores(M, targets):
    """The paper's equation (31)."""
    return rbf(NEW, X) @ solve(EYE / COST + (J + GRAPH_WEIGHT / COST * M) @ rbf(X, X), targets)


@pytest.mark.parametrize("laplacian", ["plain", "normalized"])
def test_laprls_equals_the_closed_form(laplacian):
    params = {"cost": COST, "graph_weight": GRAPH_WEIGHT, "kernel_width": 1.5}
    fitted = scorer(PROBLEM, "laprls", **params, **TEXTBOOK_GRAPH | {"laplacian": laplacian})
    M = textbook_laplacian(X, normalized=laplacian == "normalized")
    assert_allclose(fitted.scores(NEW), manifold_scores(M, Y), atol=1e-4)


def test_regression_is_the_same_on_centred_values():
    values = 1000 + 50 * np.sin(X[:, 0].astype(float))
    params = {"cost": COST, "graph_weight": GRAPH_WEIGHT, "kernel_width": 1.5}
    fitted = scorer(problem_of(X, values, LABELS), "laprls", **params, **TEXTBOOK_GRAPH)
    mean = values[:LABELS].mean()
    assert_allclose(
        fitted.scores(NEW)[:, 0], mean + manifold_scores(L, J @ (values - mean)), atol=0.01
    )


def library_code(near, row, sparsity):
    alpha = sparsity * np.abs(near @ row).max() / len(row)
    return Lasso(alpha, fit_intercept=False, tol=1e-10, max_iter=10**5).fit(near.T, row).coef_


def test_sparse_codes_equal_a_library_lasso():
    rng = np.random.default_rng(0)
    near, rows = rng.normal(size=(5, 8, 20)), rng.normal(size=(5, 20))
    codes = lasso(np.float32(near @ near.mT), np.float32(np.matvec(near, rows)), 0.3)
    assert (codes == 0).any()
    assert_allclose(
        codes, [library_code(*pair, 0.3) for pair in zip(near, rows, strict=True)], atol=1e-3
    )


def test_s_rlsc_equals_the_closed_form():
    centred = X - X.mean(axis=0, dtype=float)
    unit = centred / np.linalg.norm(centred, axis=1, keepdims=True)
    A = np.zeros_like(EYE)
    for i, near in enumerate(NearestNeighbors(n_neighbors=3).fit(X).kneighbors()[1]):
        code = library_code(unit[near], unit[i], 0.2)
        A[i, near] = code / code.sum()
    params = {"cost": COST, "graph_weight": GRAPH_WEIGHT, "kernel_width": 1.5}
    fitted = scorer(PROBLEM, "s-rlsc", neighbors=3, sparsity=0.2, **params)
    assert_allclose(fitted.scores(NEW), manifold_scores((EYE - A).T @ (EYE - A), Y), atol=1e-3)


@pytest.mark.parametrize(
    ("name", "params", "tolerance"),
    [
        ("laprls", {"graph_weight": 1}, 1e-3),
        ("mclapsvm", {"graph_weight": 1}, 0.1),
        ("mhks", {}, 1e-4),
    ],
)
def test_held_out_scores_are_those_of_a_fit_without_the_fold(name, params, tolerance):
    params = {"cost": 3.0, **params}
    held_out = candidates(PROBLEM, name, scaling="none", **params)[0].held_out
    fold = make_folds(PROBLEM).groups[0]
    kept = np.setdiff1d(PROBLEM.labeled, fold)
    without = scorer(Problem(X, kept, ALL_Y[kept], PROBLEM.classes), name, **params)
    assert_allclose(held_out[fold], without.scores(X[fold]), atol=tolerance)
