import numpy as np
import pytest

from ecgpipe import analyse
from ecgpipe.analysis.interruptions import interruptions
from ecgpipe.analysis.measures import LabelledBeats
from tests.analysis.signals import FS, with_pause

NOWHERE = np.empty((0, 2), np.int64)


def counts(intervals, labels=None, explained=NOWHERE):
    peaks = np.rint(100 * np.cumsum([1, *intervals])).astype(np.int64)
    beats = LabelledBeats(peaks, np.array(list(labels or "N" * len(peaks))), 100, NOWHERE, 60)
    return tuple(interruptions(beats, explained).values())


@pytest.mark.parametrize(
    ("intervals", "labels", "expected"),
    [
        ([0.8, 0.8, 1.6, 0.8, 0.8], None, (1, 0)),
        ([0.8, 0.4, 1.5, 0.8, 0.8], "NNVNNN", (0, 0)),
        ([0.7, 0.9, 1.3, 1.1, 0.8], None, (0, 0)),
        ([0.8, 0.8, 0.35, 0.35, 0.35, 0.9, 0.8], None, (0, 1)),
        ([0.52, 0.51, 0.49, 0.48, 0.49, 0.51, 0.52], None, (0, 0)),
        ([0.4] * 6, None, (0, 0)),
        ([], None, (0, 0)),
    ],
)
def test_only_abrupt_gaps_and_bursts_count(intervals, labels, expected):
    assert counts(intervals, labels) == expected


def test_a_gap_within_a_finding_is_not_counted():
    assert counts([0.8, 0.8, 1.6, 0.8, 0.8], explained=np.array([[0, 600]])) == (0, 0)


def test_a_dropped_beat_is_not_called_a_normal_rhythm():
    summary = analyse(with_pause(1), FS).summary
    assert summary["headline"] == "abnormal rhythm; 1 dropped beat"
    assert summary["rhythm"]["label"] == "other"
