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


@pytest.mark.parametrize("population", [[100, 100], [190, 10]])
@pytest.mark.parametrize("options", [{}, {"class_weight": "balanced"}])
def test_a_class_with_one_label_beside_many_is_predicted(algorithm, population, options):
    X, y = blobs(population, 0.7, seed=1)
    answers = fitted(algorithm, blobs([20, 1], 0.7), X, **options).model.predict(X)
    assert min(np.mean(answers.predictions[y == k] == k) for k in (0, 1)) >= 0.9


def test_identical_rows_with_both_labels_get_even_odds(algorithm):
    X = np.tile([1.0, 2.0], (6, 1))
    result = fitted(algorithm, (X, np.arange(6) // 3), X)
    assert result.model.predict(X).probabilities[0] == pytest.approx([0.5, 0.5], abs=0.1)


def test_rows_that_were_sent_three_times_do_not_vouch_for_themselves(algorithm):
    rng = np.random.default_rng(0)
    labeled = np.tile(rng.normal(size=(30, 5)), (3, 1)), np.tile(np.arange(30) % 2, 3)
    result = fitted(algorithm, labeled, rng.normal(size=(20, 5)))
    assert result.metrics["accuracy"] < 0.75
    assert result.model.predict(rng.normal(size=(200, 5))).unfamiliar.mean() < 0.03


def test_rows_that_repeat_by_nature_are_still_validated(algorithm):
    y = np.arange(60) % 3
    assert fitted(algorithm, (np.eye(3)[y[:15]], y[:15]), np.eye(3)[y]).metrics["accuracy"] == 1


def test_two_wild_cells_do_not_flatten_their_columns_or_count_as_a_group(algorithm):
    X, y = blobs([130] * 3, 0.7, seed=1)
    wild = X.copy()
    wild[5, 0] = wild[200, 1] = 9999
    result = fitted(algorithm, blobs([5] * 3, 0.7), wild)
    assert np.mean(result.model.predict(X).predictions == y) > 0.95
    assert "unlabeled-group" not in codes(result)


@pytest.mark.parametrize("per_class", [1, 5, 25])
def test_a_rare_class_that_lies_far_apart_is_predicted_despite_its_prior(algorithm, per_class):
    X, y = blobs([490, 10], 0.3, seed=1)
    result = fitted(algorithm, blobs([per_class] * 2, 0.3), X, class_prior=np.array([0.98, 0.02]))
    predictions = result.model.predict(X).predictions
    assert min(np.mean(predictions[y == k] == k) for k in (0, 1)) >= 0.9
