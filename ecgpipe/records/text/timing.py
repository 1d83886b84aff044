"""Find the sampling rate and the dropouts from a column of times.

Times are often rounded, shared by a packet of samples, or stamped late by a phone. So the rate is the count
of rows over the time that they took, and only a step that stands out from the usual ones is a dropout.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ecgpipe.errors import InputError

DAY_S = 86400.0
_WINDOW = 256
_LATE_STAMP_S = 0.25
"""How late an uneven clock may be without it being a dropout."""
_STRETCHES = 200


class Steps:
    """Collects the time from each row to the next. As float32 they take half the memory of the times."""

    def __init__(self, wraps_daily: bool) -> None:
        self.first = self._last = np.nan
        self._wraps_daily = wraps_daily

    def of(self, times: np.ndarray) -> np.ndarray:
        times = np.concatenate([[self._last], times])
        known = np.isfinite(times)
        if not known.all():  # A row without a time shares that of the row before.
            self.first = times[known.argmax()] if np.isnan(self.first) else self.first
            times = times[np.maximum.accumulate(np.where(known, np.arange(len(times)), known.argmax()))]
        self._last = times[-1]
        steps = np.nan_to_num(np.diff(times), copy=False)
        if self._wraps_daily:
            steps[(steps < -DAY_S / 2) & (steps > -DAY_S)] += DAY_S
        return steps.clip(-1e30, 1e30).astype(np.float32)


@dataclass(frozen=True)
class Timing:
    fs: float
    error: float
    """How far rounding and jitter can have moved `fs`, in Hz."""
    gaps: np.ndarray
    """The rows that follow a dropout."""
    missing: np.ndarray
    """How many samples each dropout lacks."""


def _spread_sample(steps: np.ndarray) -> np.ndarray:
    """Windows of consecutive steps from all over the file, one to a row."""
    width = min(_WINDOW, len(steps))
    windows = steps[: len(steps) // width * width].reshape(-1, width)
    return windows[:: max(1, len(windows) // 1000)].astype(np.float64)


def typical_step(steps: np.ndarray) -> float:
    """A first estimate of the period, in the column's unit, which rare dropouts do not move."""
    sample = _spread_sample(steps[1:])
    return float(np.median(sample.mean(axis=1))) or float(sample.mean())


def _dropout_threshold(steps: np.ndarray, resolution: float) -> tuple[float, float]:
    """The longest step that is no dropout, and the tick of a coarse or uneven clock (0 for an even one)."""
    sample = _spread_sample(steps)
    usual = float(np.median(sample))
    slack = max(0.5 * usual, 1.01 * resolution)
    long = float((sample > usual + slack).mean())
    hurried = float((sample < usual - min(slack, 0.99 * usual)).mean())
    # After a late stamp, or within a burst, the steps are short. After a dropout they are as ever.
    in_bursts = long > 0.002 and np.median(sample.mean(axis=1)) > 2 * usual
    if usual > 0 and long < 0.2 and hurried <= long / 2 and not in_bursts:
        return usual + slack, 0.0
    peaks = sample.max(axis=1)
    tick = float(np.median(peaks[peaks > 0])) if (peaks > 0).any() else float(steps.max())
    return max(1.6 * tick, _LATE_STAMP_S), tick


def measure(steps: np.ndarray, resolution: float, column: int) -> Timing:
    """`steps[i]` is the time in seconds from row i - 1 to row i. The array is overwritten."""
    steps = steps[1:]
    threshold, tick = _dropout_threshold(steps, resolution)
    if steps.min() < -threshold or threshold <= 0 or steps.sum(dtype=np.float64) <= 0:
        row = np.argmax(steps < -threshold) + 2
        raise InputError(
            f"The times in column {column + 1} run backwards at row {row:,} of the samples. Sort the rows by "
            "time, or split the file if it holds several recordings."
        )
    gaps = np.flatnonzero(steps > threshold)
    jumps = steps[gaps].astype(np.float64)
    steps[gaps] = 0
    # A coarse clock's first and last tick are cut short, so only the rows between them count.
    first, stop = 0, len(steps)
    if tick and len(ticks := np.flatnonzero(steps >= tick / 2)) > 1:
        first, stop = ticks[0] + 1, ticks[-1] + 1
    edges = np.unique(np.linspace(first, stop, _STRETCHES + 1).astype(np.int64))
    spans = np.array([steps[a:b].sum(dtype=np.float64) for a, b in pairwise(edges)])
    gaps_in = np.diff(np.searchsorted(gaps, edges))
    is_packets = tick and (_spread_sample(steps) < tick / 10).mean() > 0.5
    # With packets, each jump includes the time of one whole packet.
    elapsed = np.cumsum(spans + gaps_in * (tick if is_packets else 0.0))
    rows = np.cumsum(np.diff(edges) - (0 if is_packets else gaps_in))
    period = elapsed[-1] / max(rows[-1], 1)
    allowed = 0.05 + 0.002 * elapsed[-1] + (2 + np.sqrt(len(gaps))) * max(tick, resolution)
    if not period > 0 or np.abs(elapsed - rows * period).max() > allowed:
        raise InputError(
            f"The times in column {column + 1} are not evenly spaced: the rate changes along the file. "
            "Split it where the rate changes or, if the times are wrong, delete that column and give --fs."
        )
    missing = np.rint(jumps / period - (tick / period if is_packets else 1))
    blur = max(min(resolution, period), tick / 4 if tick > 2 * resolution else 0.0)
    error = max(blur * np.sqrt(len(gaps) + 1) / elapsed[-1], 1e-6) / period
    return Timing(1 / period, error, gaps + 1, missing)


def simplest_rate(timing: Timing, stated: float | None) -> float:
    """The stated rate, or else the roundest one, that the times allow."""
    candidates = [stated, *(round(timing.fs, digits) for digits in range(7))]
    return float(next((fs for fs in candidates if fs and abs(fs - timing.fs) <= timing.error), timing.fs))
