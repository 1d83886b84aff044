import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ecgpipe.beats.matching import DetectorScore, match_beats, outside, score_detections
from ecgpipe.records.recording import ReferenceBeats


def test_the_nearer_detection_wins():
    assert match_beats([90, 103, 400], [100, 300], fs=100).tolist() == [-1, 0, -1]


def test_the_loser_takes_its_second_choice():
    assert match_beats([100, 105], [101, 118], fs=100).tolist() == [0, 1]


def test_the_window_includes_its_edge():
    assert match_beats([54, 1055], [0, 1000], fs=360).tolist() == [0, -1]


@given(st.lists(st.integers(0, 200), max_size=15), st.lists(st.integers(0, 200), max_size=15))
def test_agrees_with_a_plain_search(detected, reference):
    pairs = sorted((abs(d - r), i, r, j) for i, d in enumerate(detected) for j, r in enumerate(reference))
    expected = [-1] * len(detected)
    for distance, i, _, j in pairs:
        if distance <= 15 and expected[i] < 0 and j not in expected:
            expected[i] = j
    assert match_beats(detected, reference, fs=100).tolist() == expected


def test_spans_are_half_open_and_may_overlap():
    assert np.flatnonzero(outside(np.arange(10), [(6, 8), (1, 5), (2, 3)])).tolist() == [0, 5, 8, 9]
    assert outside([1, 2], []).all()


def test_scoring_leaves_out_flutter():
    reference = ReferenceBeats(np.array([100, 200, 300, 550]), np.array(list("NNNN")), np.array([[500, 600]]))
    score = score_detections([101, 197, 250, 500, 600, 601], reference, fs=100)
    assert score == DetectorScore(reference_beats=3, missed=1, false=2, offset_sum_ms=40.0)
    assert (score.sensitivity, score.precision, score.mean_offset_ms) == pytest.approx((2 / 3, 0.5, 20))


def test_scores_add_up():
    assert DetectorScore(10, 1, 2, 3.0) + DetectorScore(20, 3, 0, 1.0) == DetectorScore(30, 4, 2, 4.0)
    assert DetectorScore().precision == 0
