"""Heart rates, heart rate variability and ectopy, from labelled beats."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ecgpipe.analysis.model import UNREADABLE
from ecgpipe.beats.pauses import SHORTEST_PAUSE_S
from ecgpipe.beats.sliding import runs
from ecgpipe.features.rhythm import clean_intervals

RATE_WINDOW_S = 10
_LEAST_COVERED = 0.5  # The share of a window that readable intervals must fill for it to have a rate.
SHORTEST_RUN = 3


@dataclass(frozen=True)
class LabelledBeats:
    peaks: np.ndarray
    labels: np.ndarray
    fs: float
    unreadable: np.ndarray
    duration_s: float

    @cached_property
    def intervals(self) -> np.ndarray:
        """The seconds from each beat to the next, or NaN where something unreadable lies between them."""
        return np.where(clean_intervals(self.peaks, self.unreadable), np.diff(self.peaks) / self.fs, np.nan)

    @cached_property
    def rates(self) -> np.ndarray:
        """Beats a minute in the 10 s around each second, or NaN. Pauses are left out, as they are told apart."""
        window = min(RATE_WINDOW_S, self.duration_s)
        starts = np.clip(np.arange(np.ceil(self.duration_s)) + (1 - window) / 2, 0, self.duration_s - window)
        known = self.intervals < SHORTEST_PAUSE_S
        middles = (self.peaks[1:] + self.peaks[:-1])[known] / (2 * self.fs)
        first, stop = np.searchsorted(middles, [starts, starts + window])
        elapsed = np.append(0, np.cumsum(self.intervals[known]))
        covered = elapsed[stop] - elapsed[first]
        return 60 * (stop - first) / np.where(covered >= _LEAST_COVERED * window, covered, np.nan)

    def mean_rate(self, start_s: float = 0, stop_s: float = np.inf) -> float | None:
        first, stop = np.searchsorted(self.peaks, [start_s * self.fs, stop_s * self.fs])
        own = self.intervals[first : max(stop - 1, first)]
        own = own[~np.isnan(own)]
        return round(60 / float(own.mean()), 1) if len(own) else None

    def runs_of(self, label: str) -> np.ndarray:
        """Rows of (first, stop) beats that have the label one after another."""
        return runs(self.labels == label)


def heart_rates(beats: LabelledBeats, pauses_s: list[tuple[float, float]]) -> dict[str, float | None]:
    mean, rates = beats.mean_rate(), beats.rates[~np.isnan(beats.rates)].tolist()
    rates += [] if mean is None else [mean]
    longest = [(stop - start, start) for start, stop in pauses_s]
    if mean is not None:
        at = np.fmax(beats.intervals, 0).argmax()
        longest.append((float(beats.intervals[at]), float(beats.peaks[at] / beats.fs)))
    return {
        "heart_rate_bpm": mean,
        "least_heart_rate_bpm": round(min(rates), 1) if rates else None,
        "most_heart_rate_bpm": round(max(rates), 1) if rates else None,
        "longest_interval_s": round(max(longest)[0], 3) if longest else None,
        "longest_interval_at_s": round(max(longest)[1], 3) if longest else None,
    }


def variability(beats: LabelledBeats) -> dict[str, float | None]:
    """SDNN and RMSSD over the intervals between two N beats. A difference needs two such intervals in a row."""
    normal = beats.labels == "N"
    both = normal[1:] & normal[:-1] & (beats.intervals < SHORTEST_PAUSE_S)
    milliseconds = 1000 * beats.intervals
    steps = np.diff(milliseconds)[both[1:] & both[:-1]]
    return {
        "sdnn_ms": round(float(milliseconds[both].std(ddof=1)), 1) if both.sum() > 1 else None,
        "rmssd_ms": round(float(np.sqrt(steps @ steps / len(steps))), 1) if len(steps) else None,
    }


def ectopy(beats: LabelledBeats) -> dict[str, dict[str, Any]]:
    readable, counted = max(np.count_nonzero(beats.labels != UNREADABLE), 1), {}
    for label in "SV":
        spans = beats.runs_of(label)
        lengths = spans[:, 1] - spans[:, 0]
        counted[label] = {
            "burden": round(float(lengths.sum() / readable), 5),
            "couplets": int(np.count_nonzero(lengths == 2)),
            "runs": int(np.count_nonzero(lengths >= SHORTEST_RUN)),
            "longest_run": int(lengths.max(initial=0)),
        }
    return counted
