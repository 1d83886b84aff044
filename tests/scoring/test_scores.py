import numpy as np
import pytest
from sklearn import metrics

from ecgpipe.pipeline.compare import against_the_best
from ecgpipe.scoring.measure import Measure, interval
from ecgpipe.scoring.outcome import Outcome, weighted_auc

CLASSES = ["a", "b", "c"]
MACRO_F1 = Measure("macro_f1", (0, 1, 2), "macro F1")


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
    ours = [list(scores["per_class"][name].values())[:4] for name in CLASSES]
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
        "auc": 1,
    }
    assert scores["per_class"]["b"] == {
        "precision": 0.5,
        "recall": 1,
        "f1": pytest.approx(2 / 3),
        "support": 1,
        "auc": 1,
    }


def test_a_records_verdict_is_the_mean_of_its_beats():
    probabilities = np.array([[0.6, 0.4], [0.6, 0.4], [0.0, 1.0], [0.9, 0.1]])
    pooled = Outcome(np.array([1, 1, 1, 0]), probabilities, np.zeros(4), np.array([0, 0, 0, 1])).by_record
    np.testing.assert_allclose(pooled.probabilities, [[0.4, 0.6], [0.9, 0.1]])
    assert list(pooled.truth) == list(pooled.predicted) == [1, 0]


def test_a_bootstrap_sample_scores_as_those_patients_repeated(outcome):
    draws = np.random.default_rng(2).integers(1, 4, (1, 15))
    rows = np.repeat(np.arange(300), draws[0][outcome.patients])
    expected = metrics.f1_score(outcome.truth[rows], outcome.predicted[rows], average="macro")
    assert MACRO_F1.weighted(outcome, draws)[0] == pytest.approx(expected)


def test_more_beats_of_the_same_patients_do_not_narrow_the_interval(outcome):
    rows = np.tile(np.arange(300), 10)
    repeated = Outcome(
        outcome.truth[rows], outcome.probabilities[rows], outcome.patients[rows], outcome.records[rows]
    )
    low, high = interval(MACRO_F1.resampled(outcome))
    assert low < MACRO_F1.score(outcome) < high
    assert interval(MACRO_F1.resampled(repeated)) == pytest.approx((low, high))


def test_pairing_finds_a_small_steady_difference_and_ignores_a_large_unsteady_one():
    rng = np.random.default_rng(0)
    best = rng.normal(0.8, 0.1, 1000)
    resampled = {"best": best, "steady": best - 0.01, "unsteady": rng.normal(0.75, 0.1, 1000)}
    found = against_the_best({"best": 0.8, "steady": 0.79, "unsteady": 0.75}, resampled)
    assert [entry["verdict"] for entry in found.values()] == ["best", "worse", "within noise"]


def test_several_labels_agree_with_scikit_learn():
    rng = np.random.default_rng(3)
    truth = rng.random((200, 3)) < 0.3
    said = (rng.random((200, 3)) + 0.4 * truth) / 1.4
    outcome = Outcome(truth, said, np.arange(200), np.arange(200), of_records=True)
    scores = outcome.scores(CLASSES)
    assert Measure("record_auc", (0, 1, 2), "").score(outcome) == pytest.approx(
        metrics.roc_auc_score(truth, said)
    )
    assert scores["macro_f1"] == pytest.approx(metrics.f1_score(truth, said >= 0.5, average="macro"))
    assert scores["accuracy"] == pytest.approx(metrics.accuracy_score(truth, said >= 0.5))
    np.testing.assert_array_equal(
        outcome.counts[2:4, 2:4], metrics.confusion_matrix(truth[:, 1], said[:, 1] >= 0.5)
    )


def test_one_long_record_does_not_outweigh_the_rest():
    records = np.array([0] * 97 + [1, 2, 3])
    truth, said = (
        np.array([0] * 98 + [1, 1]),
        np.array([[0.0, 1.0]] * 97 + [[1.0, 0.0], [0.0, 1.0], [0.0, 1.0]]),
    )
    outcome = Outcome(truth, said, records, records)
    assert Measure("record_f1", (0, 1), "").score(outcome) == pytest.approx((2 / 3 + 4 / 5) / 2)
    assert Measure("macro_f1", (0, 1), "").score(outcome) < 0.05


def test_an_unreadable_record_lowers_both_f1_and_auc():
    said = np.array([[0.9, 0.1], [0.2, 0.8], [np.nan, np.nan]])
    scores = Outcome(np.array([0, 1, 1]), said, np.arange(3), np.arange(3), of_records=True).scores(
        ["a", "b"]
    )
    assert (scores["per_class"]["b"]["recall"], scores["per_class"]["b"]["auc"]) == (0.5, 0.5)
