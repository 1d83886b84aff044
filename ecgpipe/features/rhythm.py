"""RR intervals relative to the recording's own rhythm. All are logarithms, so ratios are differences."""

from dataclasses import dataclass

import numpy as np

from ecgpipe.beats.sliding import local_quantiles
from ecgpipe.features.vectors import clip

_SHORTEST_S, _LONGEST_S = 0.2, 3.0
_USUAL_S = 0.8
_LARGEST_RATIO = 1.2
_FEWEST_PAIRS = 3
# How many beats on each side count as nearby. Stored models depend on every value here.
_RECENT_REACH, _USUAL_REACH, _CONDUCTED_REACH, _STEP_REACH, _WIDE_REACH = 2, 8, 12, 15, 20
_LONG_TERM_STRIDE, _LONG_TERM_REACH = 8, 24
# Quantiles of the nearby values.
_FAST, _LOWER_QUARTILE, _CONDUCTED_STEP, _MEDIAN, _LONG_TERM, _SLOW_CONDUCTED, _SLOW = (
    0.1,
    0.25,
    0.4,
    0.5,
    0.6,
    0.88,
    0.9,
)
_LEAST_STEP, _LEAST_PATTERNLESS = 0.02, 0.01


def neighbour(values: np.ndarray, offset: int) -> np.ndarray:
    """Each beat's neighbour's value: -1 is the beat before."""
    return values.take(np.arange(offset, len(values) + offset), axis=0, mode="clip")


@dataclass(frozen=True)
class Intervals:
    """Log RR intervals, one of each kind for each beat."""

    before: np.ndarray
    after: np.ndarray
    fast: np.ndarray
    usual: np.ndarray
    slow: np.ndarray
    """The slow end of the nearby intervals. Where most beats are premature, this is the sinus rhythm."""
    before_measured: np.ndarray
    """False where a usual interval stands in for one that could not be measured."""
    after_measured: np.ndarray

    def __getitem__(self, rows: slice | np.ndarray) -> "Intervals":
        return Intervals(*(values[rows] for values in vars(self).values()))


def clean_intervals(peaks: np.ndarray, unreadable: np.ndarray) -> np.ndarray:
    """For each two successive peaks, whether all the signal between them is readable."""
    spans_begun = unreadable[:, 0].searchsorted(peaks[1:], "right")
    return spans_begun == unreadable[:, 1].searchsorted(peaks[:-1], "right")


def intervals(peaks: np.ndarray, fs: float, unreadable: np.ndarray) -> Intervals:
    """An interval that touches unreadable signal, or the record's end, is taken to be a usual one."""
    clean = np.zeros(len(peaks) + 1, bool)
    clean[1:-1] = clean_intervals(peaks, unreadable)
    known = np.flatnonzero(clean)
    rr = np.full(len(peaks) + 1, np.log(_USUAL_S), np.float32)
    if len(known):
        measured = np.log(np.clip((peaks[known] - peaks[known - 1]) / fs, _SHORTEST_S, _LONGEST_S))
        rr[:] = np.interp(np.arange(len(rr)), known, local_quantiles(measured, _USUAL_REACH, _MEDIAN)[0])
        rr[known] = measured
    before, after = rr[:-1], rr[1:]
    fast, slow = local_quantiles(before, _WIDE_REACH, _FAST, _SLOW)
    # Means of two successive intervals: a premature beat and its pause cancel, even in bigeminy.
    (usual,) = local_quantiles(np.logaddexp(before, after) - np.float32(np.log(2)), _USUAL_REACH, _MEDIAN)
    return Intervals(before, after, fast, usual, slow, clean[:-1], clean[1:])


def dominant_pairs(dominant: np.ndarray) -> np.ndarray:
    """The beats that end an interval between two dominant beats, or all beats if there are hardly any."""
    pairs = np.flatnonzero(dominant & neighbour(dominant, -1))
    return pairs if len(pairs) >= _FEWEST_PAIRS else np.arange(len(dominant))


def conducted_rhythm(rr: Intervals, dominant: np.ndarray) -> dict[str, np.ndarray]:
    """Against the intervals between two dominant beats alone, so that no ventricular beat's pause counts."""
    beats, pairs = np.arange(len(dominant)), dominant_pairs(dominant)
    own = rr.before[pairs]
    levels = [
        *local_quantiles(own, _CONDUCTED_REACH, _MEDIAN, _SLOW_CONDUCTED),
        *local_quantiles(np.abs(own - neighbour(own, -1)), _STEP_REACH, _CONDUCTED_STEP),
    ]
    usual, slow, step = (np.interp(beats, pairs, level) for level in levels)
    return {
        "rr_to_conducted": clip(rr.before - usual, _LARGEST_RATIO),
        "rr_to_slow_conducted": clip(rr.before - slow, _LARGEST_RATIO),
        "conducted_irregularity": np.log(step + _LEAST_STEP),
    }


def rhythm_features(rr: Intervals) -> dict[str, np.ndarray]:
    earlier = neighbour(rr.before, -1)
    steps = [np.abs(rr.before - neighbour(rr.before, -lag)) for lag in (1, 2, 3)]
    least, typical = local_quantiles(steps[0], _WIDE_REACH, _LOWER_QUARTILE, _MEDIAN)
    # Ectopy repeats itself after one, two or three beats. Atrial fibrillation never does.
    (patternless,) = local_quantiles(np.minimum.reduce(steps), _WIDE_REACH, _MEDIAN)
    (long_term,) = local_quantiles(rr.usual[::_LONG_TERM_STRIDE], _LONG_TERM_REACH, _LONG_TERM)
    (recent,) = local_quantiles(rr.before, _RECENT_REACH, _MEDIAN)
    ratios = {
        "rr_before": rr.before - rr.usual,
        "rr_after": rr.after - rr.usual,
        "rr_earlier": earlier - rr.usual,
        "rr_to_recent": rr.before - neighbour(recent, -_RECENT_REACH - 1),
        "rr_to_long_term": rr.before - long_term.repeat(_LONG_TERM_STRIDE)[: len(earlier)],
        "rr_to_slow": rr.before - rr.slow,
        "rr_to_fast": rr.before - rr.fast,
    }
    return {
        **{name: clip(ratio, _LARGEST_RATIO) for name, ratio in ratios.items()},
        "rr": rr.before,
        "rr_surprise": np.arcsinh(ratios["rr_before"] / (typical + _LEAST_STEP)),
        "rr_calmest": np.log(least + _LEAST_STEP),
        "rr_irregularity": np.log(typical + _LEAST_STEP),
        "rr_patternless": np.log(patternless + _LEAST_PATTERNLESS),
    }
