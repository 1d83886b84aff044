"""Find the sampling rate and the dropouts from a column of times.

Times are often rounded, shared by a packet of samples, or stamped late by a phone. So the rate is the count
of rows over the time that they took, and only a step that stands out from the usual ones is a dropout.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ecgpipe.errors import InputError
from ecgpipe.records.channels import check_same_rate
from ecgpipe.records.limits import LOWEST_RATE, check_rate
from ecgpipe.records.text.cells import DAY_S
from ecgpipe.records.text.facts import RATES_AGREE_WITHIN, Facts

GIVE_THE_RATE = "Give the rate with --fs, such as --fs 250."
_USUAL_RATES = (0.99 * LOWEST_RATE, 5000.0)
_SECONDS_SINCE_1970 = (9e8, 4.2e9)
_PERIODS_S = (1e-5, 0.05)
_UNITS_OF_TIME_S = (1.0, 1e-3, 1e-6, 1e-9)
_WINDOW = 256
_LATE_STAMP_S = 0.25  # An uneven clock may be this late without it being a dropout.
_STRETCHES = 200


@dataclass(frozen=True)
class Clock:
    column: int
    first: float
    seconds: float | None
    """The length of its unit, if the file states one."""
    is_text: bool
    """Whether it holds times like 12:00:00.004."""
    is_counter: bool
    resolution: float
    """The value of the last digit, in the column's own unit."""


class Timing(NamedTuple):
    fs: float
    gaps: np.ndarray = np.empty(0, np.int64)
    """The rows that follow a dropout."""
    missing: np.ndarray = np.empty(0)
    """How many samples each dropout lacks."""


def steps_since(previous: float, times: np.ndarray, clock: Clock) -> tuple[np.ndarray, float]:
    """The step up to each of `times`, and the last time. Steps fit in float32, which halves the memory."""
    times = np.concatenate([[previous], times])
    known = np.isfinite(times)
    if not known.all():  # A row without a time shares that of the row before.
        times = times[np.maximum.accumulate(np.arange(len(times)) * known)]
    steps = np.diff(times)
    if clock.is_text:  # A time of day starts again at midnight.
        steps[(steps < -DAY_S / 2) & (steps > -DAY_S)] += DAY_S
    return steps.clip(-1e30, 1e30).astype(np.float32), times[-1]


def find_timing(clock: Clock | None, steps: np.ndarray, facts: Facts, given: float | None) -> Timing:
    """The rate on which the times, the stated rate and --fs agree, and the dropouts. Overwrites `steps`."""
    step = _typical_step(steps) if len(steps) > 1 else 0.0
    seconds = clock.seconds or _implied_unit(clock, step, given or facts.fs) if clock and step else None
    stated = facts.fs if facts.fs_is_certain or not seconds else None
    if stated:
        check_rate(stated, "It states")
        check_same_rate(stated, given)
    nominal = stated or given
    if clock and seconds:
        steps *= seconds
        timing = _measure(steps, clock.resolution * seconds, clock.column, nominal)
        times = f"times in column {clock.column + 1}"
        check_rate(timing.fs, f"The {times} give", "Check that column and its unit.")
        if stated and abs(stated - timing.fs) > RATES_AGREE_WITHIN * stated:
            raise InputError(
                f"It states a sampling rate of {stated:g} Hz, but the {times} give {timing.fs:.6g} Hz. "
                "Delete the one that is wrong."
            )
        check_same_rate(stated or timing.fs, given)
        return timing
    if not nominal:
        cause = (
            f"The numbers in column {clock.column + 1} have no unit of time" if clock else "It has no times"
        )
        raise InputError(f"{cause}, and it states no sampling rate. {GIVE_THE_RATE}")
    if not (clock and step > 0):
        return Timing(nominal)
    # A counter, or ticks of unknown length, still show the dropouts.
    if clock.is_counter:
        steps[steps < 0] = 1  # A counter may start again.
    steps *= 1 / (nominal * (1 if clock.is_counter else step))
    return _measure(steps, 0.0, clock.column, nominal)._replace(fs=nominal)


def _implied_unit(clock: Clock, step: float, nominal: float | None) -> float | None:
    """The unit of times that state none, where only one is possible.

    Small fractions can only be seconds, and dates count from 1970. Whole numbers may be milliseconds or any
    device's ticks, so they only serve to check a rate that comes from elsewhere.
    """
    for seconds in _UNITS_OF_TIME_S:
        is_date = _SECONDS_SINCE_1970[0] < clock.first * seconds < _SECONDS_SINCE_1970[1]
        if is_date and _PERIODS_S[0] < abs(step) * seconds < _PERIODS_S[1]:
            return seconds
    for seconds in _UNITS_OF_TIME_S if nominal and not clock.is_counter else (1.0,):
        if _USUAL_RATES[0] <= 1 / (abs(step) * seconds) <= _USUAL_RATES[1]:
            return seconds
    return None


def _spread_sample(steps: np.ndarray) -> np.ndarray:
    """Windows of consecutive steps from all over the file, one to a row."""
    width = min(_WINDOW, len(steps))
    windows = steps[: len(steps) // width * width].reshape(-1, width)
    return windows[:: max(1, len(windows) // 1000)].astype(np.float64)


def _typical_step(steps: np.ndarray) -> float:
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
    # Short steps follow a late stamp or make up a burst, but the steps after a dropout have the usual length.
    in_bursts = long > 0.002 and np.median(sample.mean(axis=1)) > 2 * usual
    if usual > 0 and long < 0.2 and hurried <= long / 2 and not in_bursts:
        return usual + slack, 0.0
    peaks = sample.max(axis=1)
    tick = float(np.median(peaks[peaks > 0])) if (peaks > 0).any() else float(steps.max())
    return max(1.6 * tick, _LATE_STAMP_S), tick


def _measure(steps: np.ndarray, resolution: float, column: int, nominal: float | None) -> Timing:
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
    # At a steady rate, the time that has passed keeps close to the rows so far times the period.
    allowed = 0.05 + 0.002 * elapsed[-1] + (2 + np.sqrt(len(gaps))) * max(tick, resolution)
    if not period > 0 or np.abs(elapsed - rows * period).max() > allowed:
        raise InputError(
            f"The times in column {column + 1} are not evenly spaced: the rate changes along the file. "
            "Split it where the rate changes or, if the times are wrong, delete that column and give --fs."
        )
    missing = np.rint(jumps / period - (tick / period if is_packets else 1))
    # Rounding and jitter leave a range of rates. The nominal one is taken if it fits, or else the roundest.
    blur = max(min(resolution, period), tick / 4 if tick > 2 * resolution else 0.0)
    error_hz = max(blur * np.sqrt(len(gaps) + 1) / elapsed[-1], 1e-6) / period
    candidates = [nominal, *(round(1 / period, digits) for digits in range(7))]
    fs = float(next((fs for fs in candidates if fs and abs(fs - 1 / period) <= error_hz), 1 / period))
    # A long gap must be counted at the rate that is returned, or all that follows it would shift.
    return Timing(fs, gaps + 1, np.rint(missing * fs * period))
