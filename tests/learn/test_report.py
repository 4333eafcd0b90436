"""What every algorithm's model says of itself and of its rows."""

import numpy as np
import pytest

from app.learn.fitting import fit
from app.learn.problem import Problem

pytestmark = pytest.mark.parametrize("algorithm", ["auto", "mr-elm", "mcucsvm"])


def blobs(counts, spread=1.0, seed=0):
    """Rows of each class around the corners of a simplex."""
    y = np.repeat(np.arange(len(counts)), counts)
    return 4 * np.eye(5)[y] + spread * np.random.default_rng(seed).normal(size=(len(y), 5)), y


def fitted(algorithm, labeled, unlabeled, **options):
    X, y = labeled
    classes = tuple("abcde"[: y.max() + 1])
    problem = Problem(np.vstack([X, unlabeled]), np.arange(len(y)), y, classes, **options)
    return fit(problem, algorithm, {})


def codes(result):
    return {warning.code for warning in result.warnings}


def test_labels_that_are_noise_are_reported_as_chance(algorithm):
    rng = np.random.default_rng(0)
    draws = [(rng.normal(size=(30, 5)), np.arange(30) % 2) for _ in range(6)]
    results = [fitted(algorithm, labeled, rng.normal(size=(60, 5))) for labeled in draws]
    assert np.mean([result.metrics["accuracy"] for result in results]) < 0.6


def test_probabilities_are_calibrated_and_the_interval_holds_the_truth(algorithm):
    result = fitted(algorithm, blobs([60] * 3, 2.2), blobs([100] * 3, 2.2, 1)[0])
    X, y = blobs([700] * 3, 2.2, 2)
    answers = result.model.predict(X)
    accuracy = np.mean(answers.predictions == y)
    low, high = result.metrics["accuracy_interval"]
    assert low < accuracy < high
    assert answers.probabilities.max(axis=1).mean() == pytest.approx(accuracy, abs=0.06)
    assert answers.unfamiliar.mean() < 0.01


def test_a_group_far_from_every_label_gets_low_confidence_and_the_first_suggestion(algorithm):
    far = np.random.default_rng(0).normal(size=(40, 5)) + np.array([25, 0, 25, 0, 0])
    result = fitted(algorithm, blobs([5, 5]), np.vstack([far, blobs([150, 150], seed=1)[0]]))
    answers = result.model.predict(far)
    assert answers.probabilities.max() < 0.7
    assert not answers.unfamiliar.any()
    rows = [item.row for item in result.findings.suggestions(10)]
    assert 10 <= rows[0] < 50
    assert len(set(rows)) == 10 and min(rows) >= 10 and max(rows) >= 50
    assert "unlabeled-group" in codes(result)


@pytest.mark.parametrize("factor", [50, 1e30])
def test_a_row_far_larger_than_any_seen_is_unfamiliar(algorithm, factor):
    X, _ = blobs([100, 100], seed=1)
    answers = fitted(algorithm, blobs([5, 5]), X).model.predict(np.vstack([X[:1] * factor, X[:1]]))
    assert answers.unfamiliar.tolist() == [True, False]
    assert answers.probabilities[0] == pytest.approx([0.5, 0.5], abs=0.05)


def test_small_classes_are_still_predicted(algorithm):
    X, y = blobs([200] * 3, seed=1)
    predictions = fitted(algorithm, blobs([60, 5, 5]), X).model.predict(X).predictions
    assert min(np.mean(predictions[y == k] == k) for k in range(3)) > 0.8


def test_a_prior_and_weights_move_answers_toward_the_favoured_class(algorithm):
    labeled, (X, y) = blobs([30, 30], 3), blobs([900, 100], 3, seed=1)
    plain = fitted(algorithm, labeled, X).model.predict(X)
    with_prior = fitted(algorithm, labeled, X, class_prior=np.array([0.9, 0.1]))
    weighted = fitted(algorithm, labeled, X, class_weight=np.array([1, 9])).model.predict(X)
    answers = with_prior.model.predict(X)
    assert np.mean(answers.predictions == y) > np.mean(plain.predictions == y) + 0.03
    assert answers.probabilities[:, 1].mean() == pytest.approx(0.1, abs=0.06)
    assert with_prior.metrics["commonest_class"]["accuracy"] == pytest.approx(0.9)
    assert (weighted.predictions == (plain.probabilities * [1, 9]).argmax(axis=1)).all()


def test_one_label_a_class_gives_a_model_and_no_figures(algorithm):
    X, y = blobs([100] * 3, 0.7, seed=1)
    result = fitted(algorithm, blobs([1] * 3, 0.7), X)
    assert np.mean(result.model.predict(X).predictions == y) > 0.9
    assert result.metrics["accuracy"] is None
    assert "too-few-labels" in codes(result)


def test_flipped_labels_are_the_suspects(algorithm):
    X, y = blobs([30] * 3, 0.7)
    y[[3, 40, 70]] = 1, 2, 0
    suspects = fitted(algorithm, (X, y), blobs([50] * 3, 0.7, 1)[0]).findings.suspects(10)
    assert {(item.row, item.predicted) for item in suspects[:3]} == {(3, 0), (40, 1), (70, 2)}


def test_hard_added_labels_do_not_drag_the_estimate_down(algorithm):
    def shortfalls(seed):
        X, y = blobs([300, 300], 1.5, seed + 100)
        hard = np.argsort(np.abs(X[:, 0] - X[:, 1]))[:30]
        first, first_y = blobs([10, 10], 1.5, seed)
        labeled, rest = (np.r_[first, X[hard]], np.r_[first_y, y[hard]]), np.delete(X, hard, axis=0)
        result = fitted(algorithm, labeled, rest, first_labels=np.arange(50) < 20)
        truth, metrics = np.mean(result.model.predict(X).predictions == y), result.metrics
        return truth - metrics["accuracy"], truth - np.trace(metrics["confusion"]) / 50

    reported, unweighted = np.mean([shortfalls(seed) for seed in range(5)], axis=0)
    assert abs(reported) < 0.06 < 0.12 < unweighted


def test_the_map_keeps_classes_apart(algorithm):
    X, y = blobs([100] * 4, 0.5, seed=1)
    points = fitted(algorithm, blobs([3] * 4, 0.5), X).findings.points()[12:]
    plane = np.array([(point.x, point.y) for point in points])
    nearest = np.linalg.norm(plane[:, None] - plane, axis=2).argsort(axis=1)[:, 1:6]
    assert np.mean(y[nearest] == y[:, None]) > 0.95
