"""Brief breaks in a rhythm. They are too short to be findings, but a rhythm that has them is not normal."""

import numpy as np

from ecgpipe.analysis.measures import LabelledBeats
from ecgpipe.beats.matching import outside
from ecgpipe.beats.sliding import runs

_DROPPED_FROM = 1.75  # Times the longer of the two intervals beside it.
_BURST_INTERVAL_S, _BURST_SHARE = (
    0.5,
    0.6,
)  # A burst's intervals are below both; the share is of the usual one.
_FEWEST_BURST_INTERVALS = 3
_USUAL_FROM = 4  # The usual interval is the median of this many on either side of a burst.


def _bursts(intervals: np.ndarray) -> np.ndarray:
    """The first interval of each run of fast beats that starts and stops abruptly."""
    fast = runs(intervals < _BURST_INTERVAL_S)
    starts = []
    for first, stop in fast[fast[:, 1] - fast[:, 0] >= _FEWEST_BURST_INTERVALS]:
        around = np.append(
            intervals[max(first - _USUAL_FROM, 0) : first], intervals[stop : stop + _USUAL_FROM]
        )
        if len(around) and intervals[first:stop].mean() < _BURST_SHARE * np.median(around):
            starts.append(first)
    return np.array(starts, np.int64)


def interruptions(beats: LabelledBeats, explained: np.ndarray) -> dict[str, int]:
    """The counts outside `explained`, which holds sorted spans of samples."""
    intervals = beats.intervals
    # The gap after an ectopic beat is the usual compensation, so only a gap after an N beat counts.
    gaps = (intervals[1:-1] >= _DROPPED_FROM * np.maximum(intervals[:-2], intervals[2:])) & (
        beats.labels[1:-2] == "N"
    )
    places = {"dropped_beats": np.flatnonzero(gaps) + 1, "fast_bursts": _bursts(intervals)}
    return {
        name: int(np.count_nonzero(outside((beats.peaks[at] + beats.peaks[at + 1]) // 2, explained)))
        for name, at in places.items()
    }
