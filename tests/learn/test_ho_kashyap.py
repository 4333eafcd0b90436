"""The Ho-Kashyap family against the paper's iteration and a general least-squares solver."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.svm import LinearSVC

from app.errors import InvalidRequest
from app.learn.fitting import fit
from app.learn.solvers.ho_kashyap import fit_vector, fit_views
from app.learn.solvers.response_surface import best_weights
from tests.support.recipes import candidates, clusters, problem_of, scorer

FAMILY = ["mhks", "matmhks", "multiv-mhks", "rmultiv-mhks"]


def two_classes(rows, columns=12, seed=0):
    X, y = clusters(rows, columns, 2, seed=seed)
    return X - X.mean(axis=0, dtype=float), 1.0 - 2 * y


@pytest.mark.parametrize("rows", [8, 40])
def test_mhks_follows_the_papers_equation_3(rows):
    X, signs = two_classes(rows)
    weights, offset, history = fit_vector(X, signs, 0.5)
    Y = signs[:, None] * np.column_stack([X, np.ones(rows)])
    b = np.full(rows, 1e-6)
    for _ in history:
        w = np.linalg.solve(Y.T @ Y + 0.5 * np.diag([1.0] * 12 + [0]), Y.T @ (b + 1))
        e = Y @ w - 1 - b
        b += 0.99 * (e + np.abs(e))
    assert_allclose(np.append(weights, offset), w, atol=1e-9)
    assert history[-1] == pytest.approx(np.sum((Y @ w - 1 - b) ** 2) + 0.5 * w[:-1] @ w[:-1])


class WrittenOut:
    """The paper's objective (6) as residuals, minimised block by block by plain least squares."""

    def __init__(self, X, signs, ridge, heights, shares, coupling):
        self.signs, self.ridge, self.shares, self.coupling = signs, ridge, shares, coupling
        self.A = [X.reshape(len(X), height, -1) for height in heights]
        self.u = [np.full(A.shape[1], 0.5) for A in self.A]
        self.v = [np.zeros(A.shape[2]) for A in self.A]
        self.v0, self.b = np.zeros(len(heights)), np.full((len(heights), len(X)), 1e-6)

    def outputs(self):
        views = zip(self.u, self.A, self.v, self.v0, strict=True)
        return np.array([u @ A @ v + v0 for u, A, v, v0 in views])

    def residuals(self):
        g = self.outputs()
        norms = [np.sqrt(self.ridge * len(part)) * part for part in self.u + self.v]
        disagreement = np.sqrt(self.coupling) * (g - self.shares @ g)
        return np.concatenate([*(self.signs * g - 1 - self.b), *disagreement, *norms])

    def minimise(self, block, q):
        def at(x):
            block[q], self.v0[q] = x[:-1], x[-1]
            return self.residuals()

        size = len(block[q]) + 1
        origin = at(np.zeros(size))
        at(np.linalg.lstsq(np.column_stack([at(x) - origin for x in np.eye(size)]), -origin)[0])

    def step(self):
        for q in range(len(self.A)):
            self.minimise(self.v, q)
            self.minimise(self.u, q)
            u, v = self.u[q], self.v[q]
            balance = (len(v) * (v @ v) / (len(u) * (u @ u))) ** 0.25
            self.u[q], self.v[q] = u * balance, v / balance
            e = self.signs * self.outputs()[q] - 1 - self.b[q]
            self.b[q] += 0.99 * (e + np.abs(e))
        return np.sum(self.residuals() ** 2)


@pytest.mark.parametrize(
    ("heights", "shares"),
    [([3], [1.0]), ([3, 1, 6], [1 / 3] * 3), ([3, 12, 2], [0.7, 0.1, 0.2])],
    ids=FAMILY[1:],
)
def test_each_update_is_the_exact_minimum_of_its_block(heights, shares):
    problem = (*two_classes(10), 0.05, np.array(heights), np.array(shares), 2.0)
    weights, offsets, history = fit_views(*problem)
    reference = WrittenOut(*problem)
    assert_allclose(history, [reference.step() for _ in history], rtol=1e-7)
    assert_allclose(weights @ problem[0].T + offsets[:, None], reference.outputs(), atol=1e-7)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(
    rows=st.integers(2, 40),
    ridge=st.sampled_from([1e-4, 0.01, 1, 100]),
    coupling=st.sampled_from([0, 0.1, 1, 100]),
    heights=st.lists(st.sampled_from([1, 2, 3, 4, 6, 12]), min_size=1, max_size=4),
    seed=st.integers(0, 99),
)
def test_the_objective_never_rises(rows, ridge, coupling, heights, seed):
    X, signs = two_classes(rows, seed=seed)
    shares = np.random.default_rng(seed).dirichlet(np.ones(len(heights)))
    for *_, history in (
        fit_vector(X, signs, ridge),
        fit_views(X, signs, ridge, np.array(heights), shares, coupling),
    ):
        assert len(history) > 1
        assert (np.diff(history) <= 1e-9 * history[0]).all()


@pytest.mark.parametrize("name", FAMILY)
def test_accuracy_is_near_that_of_a_linear_svm(name):
    X, y = clusters(1200, columns=12, classes=4, spread=1.5)
    predicted = fit(problem_of(X[:200], y, 200), name, {}).model.predict(X[200:]).predictions
    reference = LinearSVC().fit(X[:200], y[:200]).score(X[200:], y[200:])
    assert np.mean(predicted == y[200:]) >= reference - 0.03


def test_a_view_of_weight_zero_is_dropped():
    problem = problem_of(*clusters(columns=12), 60)
    weighted = scorer(problem, "rmultiv-mhks", views=[[3, 4], [2, 6]], view_weights=[2, 0])
    alone = scorer(problem, "matmhks", view=[3, 4])
    assert_allclose(weighted.scores(problem.X), alone.scores(problem.X), atol=1e-5)


def test_the_view_that_fits_the_data_gets_the_most_weight():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 36)).astype(np.float32)
    y = (X @ np.outer(rng.normal(size=6), rng.normal(size=6)).ravel() > 0).astype(int)
    used = fit(problem_of(X, y, 120), "rmultiv-mhks", {"views": [[4, 9], [6, 6], [9, 4]]}).params
    assert sum(used["view_weights"]) == pytest.approx(1)
    assert used["view_weights"][1] > 0.7


def test_the_response_surface_finds_a_minimum_on_the_simplex():
    # The nearest point of the simplex to the target has a zero in it.
    target = np.array([0.8, 0.4, -0.3])
    assert_allclose(best_weights(lambda r: np.sum((r - target) ** 2), 3), [0.7, 0.3, 0], atol=1e-3)


@pytest.mark.parametrize(
    ("columns", "image_shape", "views"),
    [
        (7, None, [[1, 7], [7, 1]]),
        (12, None, [[1, 12], [3, 4], [4, 3], [2, 6]]),
        (12, (6, 1, 2), [[6, 2], [1, 12], [3, 4], [4, 3]]),
    ],
)
def test_default_views_are_factor_pairs_with_the_image_first(columns, image_shape, views):
    problem = problem_of(*clusters(columns=columns), 9, image_shape=image_shape)
    assert candidates(problem, "multiv-mhks")[0].params["views"] == views


@pytest.mark.parametrize(
    ("params", "message"),
    [({"views": [[5, 5]]}, "a row has 6"), ({"view_weights": [1]}, "one weight for each")],
)
def test_views_that_do_not_fit_the_rows_are_refused(params, message):
    with pytest.raises(InvalidRequest, match=message):
        fit(problem_of(*clusters(), 9), "rmultiv-mhks", params)
