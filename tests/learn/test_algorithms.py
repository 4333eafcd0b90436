"""What every algorithm must do, whatever its mathematics."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import make_moons

from app.errors import LimitExceeded
from app.learn.admission import check
from app.learn.candidates import Size
from app.learn.fitting import fit
from app.learn.registry import ALGORITHMS
from app.learn.stored import pack, unpack
from tests.support.recipes import candidates, clusters, problem_of, scorer

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

NAMES = list(ALGORITHMS)
SINGLE = [name for name in NAMES if not ALGORITHMS[name].combine]
REGRESSORS = [name for name in NAMES if "regression" in ALGORITHMS[name].tasks]
X, Y = clusters(rows=48, spread=0.15)
LINE = (Y + 0.05 * np.sin(np.arange(48)))[:, None].astype(np.float32)

# Rows and the number labeled. Each is easy, so a wrong answer is a fault and not bad luck.
AWKWARD = {
    "duplicates": (X[np.arange(48) % 3], 12),
    "constant columns": (np.column_stack([X, np.zeros(48), np.full(48, 1e6)]), 12),
    "one label per class": (X, 3),
    "no unlabeled rows": (X, 48),
    "three rows": (X[:3], 3),
    "one column": (LINE, 12),
    "bytes": (np.uint8(128 + 60 * X), 12),
    "sparse": (sparse.hstack([sparse.csr_array(X), sparse.csr_array((48, 300))], "csr", "f4"), 12),
}


def reloaded(model):
    tree, arrays = pack(model)
    return unpack(json.loads(json.dumps(tree, allow_nan=False)), arrays)


@pytest.mark.parametrize("case", AWKWARD)
@pytest.mark.parametrize("name", NAMES)
def test_awkward_data_is_fitted_stored_and_predicted(name, case):
    rows, labels = AWKWARD[case]
    result = fit(problem_of(rows, Y, labels), name, {})
    answer = reloaded(result.model).predict(rows)
    assert_array_equal(answer.probabilities, result.model.predict(rows).probabilities)
    assert_allclose(answer.probabilities.sum(axis=1), 1)
    # No line parts the middle class of three from the rest.
    least = 0.6 if (name, case) == ("tsvm", "one column") else 0.95
    assert np.mean(answer.predictions == Y[: rows.shape[0]]) >= least
    json.dumps(result.params, allow_nan=False)


@pytest.mark.parametrize("rows", [np.zeros((20, 3), "f4"), sparse.csr_array((20, 3), dtype="f4")])
@pytest.mark.parametrize("name", NAMES)
def test_identical_rows_give_finite_answers(name, rows):
    model = fit(problem_of(rows, Y, 9), name, {}).model
    assert np.isfinite(model.predict(rows).probabilities).all()


@pytest.mark.parametrize("name", REGRESSORS)
def test_regression_follows_a_smooth_function(name):
    rows = np.random.default_rng(0).uniform(-2, 2, (200, 2)).astype(np.float32)
    values = 1e4 + 100 * np.sin(rows[:, 0].astype(float)) + 30 * rows[:, 1]
    model = reloaded(fit(problem_of(rows, values, 60), name, {}).model)
    assert np.abs(model.predict(rows).predictions - values).mean() < 0.1 * values.std()


def extremes(name):
    """Each parameter alone at its bounds or at each of its choices."""
    for key, schema in ALGORITHMS[name].params.model_json_schema()["properties"].items():
        schema = schema.get("anyOf", [schema])[0]
        values = schema.get("enum") or [
            schema[end] for end in ("minimum", "maximum") if end in schema
        ]
        if key == "nodes":
            values = values[:1]  # the other end is a matter of memory
        yield from ({key: value} for value in values or [True] * (schema["type"] == "boolean"))


@pytest.mark.parametrize("name", NAMES)
def test_no_parameter_value_breaks_a_fit(name):
    rows = X[:24] * np.float32(30)
    for params in extremes(name):
        for candidate in candidates(problem_of(rows, Y, 6), name, **params)[:1]:
            assert np.isfinite(candidate.held_out).all(), params
            assert np.isfinite(candidate.build().scores(rows * np.float32(1e20))).all(), params


@pytest.mark.parametrize(
    "params", [{"node_type": "sigmoid"}, {"kernel": "cosine"}, {"kernel": "polynomial"}]
)
def test_every_basis_takes_sparse_rows(params):
    rows, labels = AWKWARD["sparse"]
    name = "mr-elm" if "node_type" in params else "laprls"
    fitted = scorer(problem_of(rows, Y, labels), name, **params)
    assert_array_equal(fitted.scores(rows).argmax(axis=1), Y)
    assert_allclose(fitted.scores(rows[:1]), fitted.scores(rows)[:1], atol=1e-4)


@pytest.mark.parametrize("name", SINGLE)
def test_the_reported_parameters_give_the_same_fit_again(name):
    problem = problem_of(*clusters(), 15)
    first = candidates(problem, name)[0]
    assert first.params.keys() == ALGORITHMS[name].params.model_fields.keys()
    again = candidates(problem, name, **first.params)[0]
    assert_allclose(again.build().scores(problem.X), first.build().scores(problem.X), atol=0.05)


@pytest.mark.parametrize("name", NAMES)
def test_every_parameter_is_described(name):
    assert all(field.description for field in ALGORITHMS[name].params.model_fields.values())


@pytest.mark.parametrize("name", SINGLE)
def test_only_semi_supervised_algorithms_learn_from_unlabeled_rows(name):
    rows, y = clusters()
    scores = [scorer(problem_of(part, y, 12), name).scores(rows) for part in (rows, rows[:12])]
    assert np.allclose(*scores) == ALGORITHMS[name].supervised


@pytest.mark.parametrize("name", ["mr-elm", "selm", "laprls", "lapsvm", "mclapsvm", "mcucsvm"])
def test_the_graph_carries_two_labels_along_two_moons(name):
    rows, y = make_moons(400, noise=0.05, shuffle=False, random_state=0)
    order = np.r_[150, 350, np.delete(np.arange(400), [150, 350])]
    problem = problem_of(rows[order].astype(np.float32), y[order], 2)

    def error(**params):
        return np.mean(fit(problem, name, params).model.predict(problem.X).predictions != y[order])

    assert error(graph_weight=0) > 0.15
    assert error() < 0.02


@pytest.mark.parametrize("name", ["mr-elm", "mcucsvm"])
def test_many_rows_are_sampled_and_projected(name):
    rows, y = clusters(6000, columns=80, spread=2)
    size = {"nodes": 100} if name == "mr-elm" else {"landmarks": 100}
    result = fit(problem_of(rows, y, 9), name, {"sample_rows": 5000, "graph_weight": 10, **size})
    assert (result.params["sample_rows"], result.params["project"]) == (5000, True)
    assert np.mean(reloaded(result.model).predict(rows).predictions == y) > 0.95


def size_of(rows, labeled=100, columns=32, classes=10, stored_values=None):
    return Size(rows, labeled, columns, classes, stored_values or rows * columns, None, 4 << 30)


def test_an_exact_kernel_on_many_rows_is_refused_by_name():
    with pytest.raises(LimitExceeded, match=r"params\.landmarks"):
        check("mcucsvm", {"landmarks": 700_000}, size_of(700_000))


@pytest.mark.parametrize("name", ["mr-elm", "mcucsvm"])
@pytest.mark.parametrize(
    "size",
    [
        size_of(1_000_000),
        size_of(50_000, labeled=20_000),
        size_of(20_000, labeled=2000, classes=200),
        size_of(20_000, columns=100_000, stored_values=2_000_000),
    ],
)
def test_large_shapes_are_accepted_with_no_parameters(name, size):
    assert check(name, {}, size) < size.memory_limit
