"""Find where a lead is missing, flat, or far higher than its beats, from its range in short cells."""

from typing import NamedTuple

import numpy as np

from ecgpipe.beats.sliding import as_floats, higher_between, running_median, runs
from ecgpipe.jit import kernel

CELL_S = 0.125
FLAT_CELLS = 7  # Any flat stretch of 1 s holds this many whole cells.
TRANSIENT_CELLS = 4
HEIGHT_BEATS = 31
CELLS_AT_ONCE = 1 << 12

# A transient is this many times higher than the beats around it. A ventricular beat can dwarf a small
# lead's other beats too, so a shape that recurs may be higher.
TRANSIENT = 5.0
REPEATED_TRANSIENT = 15.0


class Faults(NamedTuple):
    """Each holds rows of (start, stop) samples."""

    missing: np.ndarray
    flat: np.ndarray
    transients: np.ndarray


def level_faults(
    lead: np.ndarray, fs: float, beats: np.ndarray, repeated: np.ndarray, least_height: float
) -> Faults:
    """`repeated` marks the beats whose shape recurs. No beat counts as lower than `least_height`."""
    cell = round(CELL_S * fs)
    high, low = np.empty((2, -(-len(lead) // cell)))
    missing = [np.empty((0, 2), np.int64)]
    for first in range(0, len(high), CELLS_AT_ONCE):
        part = as_floats(lead[first * cell : (first + CELLS_AT_ONCE) * cell])
        finite = np.isfinite(part)
        if not finite.all():
            missing.append(first * cell + runs(~finite))
            part = np.where(finite, part, np.nan)
        _fill_extremes(part, cell, high[first:], low[first:])
    flat = runs(high == low)
    flat = flat[flat[:, 1] - flat[:, 0] >= FLAT_CELLS]

    height = _heights(high, low)
    at = np.maximum(beats // cell - 1, 0)
    usual = np.maximum(running_median(height[at], HEIGHT_BEATS), least_height)
    limits = usual * np.where(repeated, REPEATED_TRANSIENT, TRANSIENT)
    transients = runs(height > higher_between(limits, at, len(height))) + np.array([1, TRANSIENT_CELLS - 2])
    return Faults(np.concatenate(missing), flat * cell, transients * cell)


@kernel
def _fill_extremes(values: np.ndarray, cell: int, high: np.ndarray, low: np.ndarray) -> None:
    """Each cell's highest and lowest value. NaN fails both comparisons, and so is left out."""
    for n in range(-(-len(values) // cell)):
        own = values[n * cell : (n + 1) * cell]
        top, bottom = -np.inf, np.inf
        for i in range(len(own)):
            top = own[i] if own[i] > top else top
            bottom = own[i] if own[i] < bottom else bottom
        high[n], low[n] = top, bottom


@kernel
def _heights(high: np.ndarray, low: np.ndarray) -> np.ndarray:
    """The range of each cell together with the next few. It is 0 where they are all missing."""
    heights = np.empty(len(high))
    for n in range(len(high)):
        top, bottom = high[n], low[n]
        for k in range(n + 1, min(n + TRANSIENT_CELLS, len(high))):
            top, bottom = max(top, high[k]), min(bottom, low[k])
        heights[n] = max(top - bottom, 0.0)
    return heights
