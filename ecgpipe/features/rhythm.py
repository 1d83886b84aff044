"""RR intervals relative to the recording's own rhythm. All are logarithms, so ratios are differences."""

from dataclasses import dataclass

import numpy as np

from ecgpipe.beats.sliding import local_quantiles

_SHORTEST_S, _LONGEST_S = 0.2, 3.0
_USUAL_S = 0.8
_LARGEST_RATIO = 1.2


def neighbour(values: np.ndarray, offset: int) -> np.ndarray:
    """Each beat's neighbour's value: -1 is the beat before."""
    return values[np.clip(np.arange(len(values)) + offset, 0, len(values) - 1)]


@dataclass(frozen=True)
class Intervals:
    """Log RR intervals, one of each kind for each beat."""

    before: np.ndarray
    after: np.ndarray
    fast: np.ndarray
    usual: np.ndarray
    slow: np.ndarray
    """The slow end of the nearby intervals. Where most beats are premature, this is the sinus rhythm."""

    def __getitem__(self, rows: slice) -> "Intervals":
        return Intervals(*(values[rows] for values in vars(self).values()))


def clean_intervals(peaks: np.ndarray, unreadable: np.ndarray) -> np.ndarray:
    """For each two successive peaks, whether all the signal between them is readable."""
    spans_begun = np.searchsorted(unreadable[:, 0], peaks[1:], side="right")
    return spans_begun == np.searchsorted(unreadable[:, 1], peaks[:-1], side="right")


def intervals(peaks: np.ndarray, fs: float, unreadable: np.ndarray) -> Intervals:
    """An interval that touches unreadable signal, or the record's end, is taken to be a usual one."""
    known = np.flatnonzero(clean_intervals(peaks, unreadable)) + 1
    rr = np.full(len(peaks) + 1, np.log(_USUAL_S), np.float32)
    if len(known):
        measured = np.log(np.clip((peaks[known] - peaks[known - 1]) / fs, _SHORTEST_S, _LONGEST_S))
        rr[:] = np.interp(np.arange(len(rr)), known, local_quantiles(measured, 8, 0.5)[0])
        rr[known] = measured
    before, after = rr[:-1], rr[1:]
    fast, slow = local_quantiles(before, 20, 0.1, 0.9)
    # Means of two successive intervals: a premature beat and its pause cancel, even in bigeminy.
    (usual,) = local_quantiles(np.logaddexp(before, after) - np.float32(np.log(2)), 8, 0.5)
    return Intervals(before, after, fast, usual, slow)


def conducted_rhythm(rr: Intervals, dominant: np.ndarray) -> dict[str, np.ndarray]:
    """Against the intervals between two dominant beats alone, so that no ventricular beat's pause counts."""
    beats = np.arange(len(dominant))
    pairs = np.flatnonzero(dominant & neighbour(dominant, -1))
    pairs = pairs if len(pairs) >= 3 else beats
    own = rr.before[pairs]
    levels = [
        *local_quantiles(own, 12, 0.5, 0.88),
        *local_quantiles(np.abs(own - neighbour(own, -1)), 15, 0.4),
    ]
    usual, slow, step = (np.interp(beats, pairs, level) for level in levels)
    return {
        "rr_to_conducted": np.clip(rr.before - usual, -_LARGEST_RATIO, _LARGEST_RATIO),
        "rr_to_slow_conducted": np.clip(rr.before - slow, -_LARGEST_RATIO, _LARGEST_RATIO),
        "conducted_irregularity": np.log(step + 0.02),
    }


def rhythm_features(rr: Intervals) -> dict[str, np.ndarray]:
    earlier = neighbour(rr.before, -1)
    steps = [np.abs(rr.before - neighbour(rr.before, -lag)) for lag in (1, 2, 3)]
    calmest, typical = local_quantiles(steps[0], 20, 0.25, 0.5)
    # Ectopy repeats itself after one, two or three beats. Atrial fibrillation never does.
    (patternless,) = local_quantiles(np.minimum.reduce(steps), 20, 0.5)
    (long_term,) = local_quantiles(rr.usual[::8], 24, 0.6)
    (recent,) = local_quantiles(rr.before, 2, 0.5)
    ratios = {
        "rr_before": rr.before - rr.usual,
        "rr_after": rr.after - rr.usual,
        "rr_earlier": earlier - rr.usual,
        "rr_to_recent": rr.before - neighbour(recent, -3),
        "rr_to_long_term": rr.before - long_term.repeat(8)[: len(earlier)],
        "rr_to_slow": rr.before - rr.slow,
        "rr_to_fast": rr.before - rr.fast,
    }
    return {
        **{name: np.clip(ratio, -_LARGEST_RATIO, _LARGEST_RATIO) for name, ratio in ratios.items()},
        "rr": rr.before,
        "rr_surprise": np.arcsinh(ratios["rr_before"] / (typical + 0.02)),
        "rr_calmest": np.log(calmest + 0.02),
        "rr_irregularity": np.log(typical + 0.02),
        "rr_patternless": np.log(patternless + 0.01),
    }
