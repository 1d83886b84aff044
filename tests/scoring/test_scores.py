from types import SimpleNamespace

import numpy as np
import pytest
from ecgpipe.report.compare import against_the_best
from ecgpipe.scoring.scores import Outcome, interval, weighted_auc
from sklearn import metrics

CLASSES = ["a", "b", "c"]
MACRO_F1 = SimpleNamespace(measure="macro_f1", classes=CLASSES, measure_classes=CLASSES)


@pytest.fixture
def outcome():
    rng = np.random.default_rng(0)
    patients = np.repeat(np.arange(15), 20)
    truth = patients % 3
    odds = rng.integers(1, 6, (300, 3)) + 2 * np.eye(3)[truth]
    return Outcome(truth, odds / odds.sum(axis=1, keepdims=True), patients, patients)


def test_scores_agree_with_scikit_learn(outcome):
    scores, truth, predicted = outcome.scores(CLASSES), outcome.truth, outcome.predicted
    assert scores["accuracy"] == pytest.approx(metrics.accuracy_score(truth, predicted))
    assert scores["macro_f1"] == pytest.approx(metrics.f1_score(truth, predicted, average="macro"))
    assert scores["auc"] == pytest.approx(
        metrics.roc_auc_score(truth, outcome.probabilities, multi_class="ovr")
    )
    ours = [list(scores["per_class"][name].values()) for name in CLASSES]
    np.testing.assert_allclose(ours, np.transpose(metrics.precision_recall_fscore_support(truth, predicted)))


def test_weighted_auc_agrees_with_scikit_learn(outcome):
    weights = np.random.default_rng(1).integers(0, 4, (3, 300)).astype(float)
    positive, score = outcome.truth == 1, outcome.probabilities[:, 1]
    expected = [metrics.roc_auc_score(positive, score, sample_weight=row) for row in weights]
    np.testing.assert_allclose(weighted_auc(positive, score, weights), expected)


def test_a_missed_beat_costs_recall_and_a_false_detection_precision():
    a, b, missed = [1.0, 0.0], [0.0, 1.0], [np.nan, np.nan]
    scores = Outcome(np.array([0, 0, 1, 2]), np.array([a, missed, b, b]), np.zeros(4), np.zeros(4)).scores(
        ["a", "b"]
    )
    assert scores["accuracy"] == 0.5
    assert scores["per_class"]["a"] == {
        "precision": 1,
        "recall": 0.5,
        "f1": pytest.approx(2 / 3),
        "support": 2,
    }
    assert scores["per_class"]["b"] == {
        "precision": 0.5,
        "recall": 1,
        "f1": pytest.approx(2 / 3),
        "support": 1,
    }


def test_a_records_verdict_is_the_mean_of_its_beats():
    probabilities = np.array([[0.6, 0.4], [0.6, 0.4], [0.0, 1.0], [0.9, 0.1]])
    pooled = Outcome(np.array([1, 1, 1, 0]), probabilities, np.zeros(4), np.array(list("yyyx"))).by_record
    np.testing.assert_allclose(pooled.probabilities, [[0.4, 0.6], [0.9, 0.1]])
    assert list(pooled.truth) == list(pooled.predicted) == [1, 0]


def test_a_bootstrap_sample_scores_as_those_patients_repeated(outcome):
    draws = np.random.default_rng(2).integers(1, 4, (1, 15))
    rows = np.repeat(np.arange(300), draws[0][outcome.patients])
    expected = metrics.f1_score(outcome.truth[rows], outcome.predicted[rows], average="macro")
    assert outcome.measure(MACRO_F1, draws)[0] == pytest.approx(expected)


def test_more_beats_of_the_same_patients_do_not_narrow_the_interval(outcome):
    rows = np.tile(np.arange(300), 10)
    repeated = Outcome(
        outcome.truth[rows], outcome.probabilities[rows], outcome.patients[rows], outcome.records[rows]
    )
    low, high = interval(outcome.resampled(MACRO_F1))
    assert low < outcome.measure(MACRO_F1)[0] < high
    assert interval(repeated.resampled(MACRO_F1)) == pytest.approx((low, high))


def test_pairing_finds_a_small_steady_difference_and_ignores_a_large_unsteady_one():
    rng = np.random.default_rng(0)
    best = rng.normal(0.8, 0.1, 1000)
    resampled = {"best": best, "steady": best - 0.01, "unsteady": rng.normal(0.75, 0.1, 1000)}
    found = against_the_best({"best": 0.8, "steady": 0.79, "unsteady": 0.75}, resampled)
    assert [entry["verdict"] for entry in found.values()] == ["best", "worse", "within noise"]
