"""The support vector machines against a general convex solver on the primal."""

from itertools import pairwise

import clarabel
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.metrics.pairwise import rbf_kernel

from app.learn.solvers.hinge import on_principal_axes, solve_hinge
from tests.support.recipes import TEXTBOOK_GRAPH, clusters, problem_of, scorer, textbook_laplacian

LABELS, GRAPH_WEIGHT = 12, 0.7
X, Y = clusters(rows=36, spread=1.5)
PROBLEM = problem_of(X, Y, LABELS)
K = rbf_kernel(X.astype(float), gamma=1.0) + 1
L = textbook_laplacian(X)
EXACT = {"kernel_width": 1.0, "duality_gap": 1e-9}


def minimise(P, margins, cost):
    """(x, value) for `½xᵀPx + cost · Σ max(0, 1 − margins·x)`, with explicit slacks."""
    count, size = margins.shape
    eye = sparse.eye_array(count)
    constraints = sparse.block_array(
        [[-sparse.csc_array(margins), -eye], [None, -eye]], format="csc"
    )
    options = clarabel.DefaultSettings()
    options.verbose = False
    solution = clarabel.DefaultSolver(
        sparse.triu(sparse.block_diag([sparse.csc_array(P), 0 * eye]), format="csc"),
        np.r_[np.zeros(size), np.full(count, cost)],
        constraints,
        np.r_[-np.ones(count), np.zeros(count)],
        [clarabel.NonnegativeConeT(2 * count)],
        options,
    ).solve()
    return np.array(solution.x[:size]), solution.obj_val


def multiclass_optimum(P, features, y, classes, cost):
    """Each class has a vector x with the penalty ½xᵀPx and the scores `features·x`."""
    eye = np.eye(classes)
    margins = [
        np.kron(eye[own] - eye[rival], row)
        for row, own in zip(features, y, strict=True)
        for rival in range(classes)
        if rival != own
    ]
    x, value = minimise(np.kron(eye, P), np.array(margins), cost)
    return x.reshape(classes, -1).T, value


@pytest.mark.parametrize("cost", [0.05, 1.0, 100.0])
@pytest.mark.parametrize("name", ["mcsvm", "mclapsvm"])
def test_the_dual_reaches_the_primal_optimum(name, cost):
    graph = {"graph_weight": GRAPH_WEIGHT, **TEXTBOOK_GRAPH} if name == "mclapsvm" else {}
    P = K + graph.get("graph_weight", 0) * K @ L @ K
    coefficients, _ = multiclass_optimum(P, K[:LABELS], Y[:LABELS], 3, cost)
    fitted = scorer(PROBLEM, name, cost=cost, **graph, **EXACT)
    assert_allclose(fitted.scores(X), K @ coefficients, atol=5e-4)


@pytest.mark.parametrize("latent_weight", [0.1, 1.0, 10.0])
def test_mcucsvm_reaches_the_optimum_with_explicit_latent_labels(latent_weight):
    tie = latent_weight * GRAPH_WEIGHT
    P = np.block([[K + tie * K @ K, -tie * K], [-tie * K, tie * np.eye(len(X)) + GRAPH_WEIGHT * L]])
    features = np.hstack([K, 0 * K])[:LABELS]
    solution, _ = multiclass_optimum(P, features, Y[:LABELS], 3, 2.0)
    params = {"cost": 2.0, "graph_weight": GRAPH_WEIGHT, "latent_weight": latent_weight}
    fitted = scorer(PROBLEM, "mcucsvm", **params, **TEXTBOOK_GRAPH, **EXACT)
    assert_allclose(fitted.scores(X), K @ solution[: len(X)], atol=1e-3)


def test_mcucsvm_tends_to_mclapsvm():
    params = {"cost": 2.0, "graph_weight": GRAPH_WEIGHT, **TEXTBOOK_GRAPH, **EXACT}
    limit = scorer(PROBLEM, "mclapsvm", **params).scores(X)
    distances = [
        np.abs(scorer(PROBLEM, "mcucsvm", latent_weight=weight, **params).scores(X) - limit).max()
        for weight in (1, 100, 1e4, 1e6)
    ]
    assert all(later < earlier for earlier, later in pairwise(distances))
    assert distances[0] > 0.05
    assert distances[-1] < 1e-4


def test_lapsvm_is_a_binary_machine_for_each_class():
    fitted = scorer(
        PROBLEM, "lapsvm", cost=2.0, graph_weight=GRAPH_WEIGHT, **TEXTBOOK_GRAPH, **EXACT
    )
    for k in range(3):
        signs = np.where(Y[:LABELS] == k, 1, -1)
        coefficients, _ = minimise(K + GRAPH_WEIGHT * K @ L @ K, signs[:, None] * K[:LABELS], 2.0)
        assert_allclose(fitted.scores(X)[:, k], K @ coefficients, atol=5e-4)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    classes=st.integers(2, 6),
    per_class=st.integers(1, 5),
    columns=st.integers(1, 12),
    bias=st.sampled_from([0, 1, 100]),
    cost=st.sampled_from([1e-3, 0.1, 1, 30]),
    seed=st.integers(0, 99),
)
def test_the_reported_gap_brackets_the_optimum(classes, per_class, columns, bias, cost, seed):
    rows, y = clusters(classes * per_class, columns, classes, seed=seed)
    Z = np.column_stack([rows, np.full(len(y), bias)]).astype(float)
    solution = solve_hinge(on_principal_axes(Z)[0], y, classes, cost, tolerance=1e-4)
    _, optimum = multiclass_optimum(np.eye(columns + 1), Z, y, classes, cost)
    assert solution.gap <= 1e-4
    assert optimum * (1 - 1e-4) - 1e-7 <= solution.objective <= optimum + 1e-6 * (1 + optimum)
