"""Check the model of ventricular tachyarrhythmia against the beats, which it does not look at."""

import numpy as np

from ecgpipe.analysis.episodes import RULES, VENTRICULAR
from ecgpipe.beats.matching import outside
from ecgpipe.beats.sliding import runs
from ecgpipe.beats.windows import cut, detrended, median
from ecgpipe.features.dominant import unlikeness
from ecgpipe.features.found import Found
from ecgpipe.features.inputs import spread
from ecgpipe.features.qrs_width import qrs_durations
from ecgpipe.features.rhythm import clean_intervals

_RATES = (130, 200)  # Above these the T wave runs into the complex, which then seems wide.
_STEADY = 0.1  # The most by which an interval may differ from the one before, as a share of it.
_FEWEST_BEATS, _BEATS_MEASURED_TOGETHER = 10, 40
_WIDE_S, _NARROW_S, _MOSTLY = 0.13, 0.09, 0.5
_SLOW_INTERVAL_S = 0.55
_SHAPE = (-0.1, 0.1), 21  # The span in seconds, and the number of values, by which beats are compared.
_SAME_SHAPE = 0.1
_CONDUCTED_SHARE, _FEWEST_CONDUCTED = 0.7, 4
EDGE_S = 2  # The model places the edge of an episode to within this time.


def _wide(found: Found, leads: np.ndarray, groups: np.ndarray) -> bool:
    """Flutter waves or noise widen a complex in some leads, so it must not be narrow in half of them."""
    if np.mean(qrs_durations(leads, found.fs, found.peaks, groups) >= _WIDE_S) <= _MOSTLY:
        return False
    widths = np.array([qrs_durations(lead[None], found.fs, found.peaks, groups) for lead in leads])
    return bool(np.mean((widths < _NARROW_S).mean(axis=0) < _MOSTLY) > _MOSTLY)


def _wide_tachycardias(found: Found, leads: np.ndarray) -> np.ndarray:
    """Rows of (start, stop) whole seconds in which the rhythm is steady, fast and wide."""
    seconds = (found.peaks[1:] - found.peaks[:-1]) / found.fs
    fast = (seconds < 60 / _RATES[0]) & (seconds > 60 / _RATES[1])
    if np.count_nonzero(fast) < _FEWEST_BEATS:
        return np.empty((0, 2), np.int64)
    fast &= clean_intervals(found.peaks, found.unreadable)
    steady = fast[1:] & fast[:-1] & (np.abs(np.diff(seconds)) < _STEADY * seconds[:-1])
    spans = []
    for first, stop in runs(steady) + np.array([0, 2]):
        if stop - first < _FEWEST_BEATS:
            continue
        edges = np.linspace(first, stop, 2 + (stop - first) // _BEATS_MEASURED_TOGETHER).astype(int)
        if _wide(found, leads, np.column_stack([edges[:-1], edges[1:]])):
            spans.append(found.peaks[[first, stop - 1]])
    return np.rint(np.reshape(spans, (-1, 2)) / found.fs).astype(np.int64)


def _like_slow_beats(found: Found, spans: np.ndarray) -> np.ndarray:
    """Which beats in or near the spans of seconds have the shape of the slow beats elsewhere."""
    near = ~outside(found.peaks, (spans + np.array([-EDGE_S, EDGE_S])) * found.fs)
    slow = np.diff(found.peaks, prepend=found.peaks[:1]) > _SLOW_INTERVAL_S * found.fs
    others, asked = found.peaks[slow & found.readable & ~near], near & found.readable
    alike = np.zeros(len(near), bool)
    if len(others) >= _FEWEST_BEATS and asked.any():
        usual, own = (
            detrended(cut(found.signal, found.fs, peaks, *_SHAPE)[:, 0])
            for peaks in (spread(others, _BEATS_MEASURED_TOGETHER), found.peaks[asked])
        )
        alike[asked] = unlikeness(own, median(usual)[None])[:, 0] < _SAME_SHAPE
    return alike


def checked_against_beats(
    probabilities: np.ndarray, found: Found, leads: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The corrected probability for each second, and which beats near an episode are conducted from the atria.

    The model looks for a smooth wave. A steady, fast rhythm with sharp but wide complexes counts as ventricular
    too, as it does at the bedside. A rhythm whose beats look just like the slow beats elsewhere does not.
    """
    probabilities = probabilities.copy()
    for start, stop in _wide_tachycardias(found, leads):
        probabilities[start:stop] = 1
    spans = RULES[VENTRICULAR].spans(probabilities)
    if not len(spans):
        return probabilities, np.zeros(len(found.peaks), bool)
    conducted = _like_slow_beats(found, spans)
    windows = np.searchsorted(
        found.peaks, (np.arange(len(probabilities))[:, None] + [-EDGE_S, EDGE_S + 1]) * found.fs
    )
    alike = np.diff(np.append(0, np.cumsum(conducted))[windows])[:, 0]
    probabilities[alike >= np.maximum(_CONDUCTED_SHARE * np.diff(windows)[:, 0], _FEWEST_CONDUCTED)] = 0
    return probabilities, conducted
