"""Turn a lead of any rate into its derivative at about 120 Hz, and design the filter that band-passes it.

The detector works on the derivative because a gap in it can be filled with zeros, which leaves no jump.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ecgpipe.beats.sliding import as_floats, hann
from ecgpipe.jit import kernel

LOWEST_WORKING_HZ = 115.0
FILTER_S = 0.25  # A filter this short also halves the amplitude at 4 Hz, and removes the baseline.
LOW_HZ, HIGH_HZ = 3.0, 30.0
HIGHEST_SHARE_OF_RATE = 0.45
FLAT_S = 0.25
RETURN_SHARE = 0.1  # The signal has come back if it ends within this share of its furthest excursion.
FADE_S = 0.04
LARGEST_CHANGE = 1e30  # Anything more would overflow float32, and counts as a gap.
MARGIN_S = 1.5
BLOCK = (
    1 << 15
)  # This many working samples are filtered at a time, so that they stay in the processor's cache.


class Block(NamedTuple):
    """A stretch of the derivative, at the working rate. Blocks overlap, so that filters see no seam."""

    slope: np.ndarray
    origin: int
    """The working sample at which `slope` starts."""
    first: int
    last: int
    """`slope[first:last]` is this block's own part."""


def working_step(fs: float) -> int:
    """How many samples are summed into one before filtering."""
    return max(1, int(fs / LOWEST_WORKING_HZ))


def slope_blocks(signal: np.ndarray, fs: float) -> Iterator[Block]:
    """The derivative, a block at a time."""
    step = working_step(fs)
    margin, flat = round(MARGIN_S * fs / step), round(FLAT_S * fs / step)
    length = len(signal) // step
    fade = _fade(fs / step)
    for start in range(0, length, BLOCK):
        origin = max(0, start - margin)
        part = as_floats(signal[origin * step : (start + BLOCK + margin) * step])
        sums, slope = np.empty(len(part) // step), np.empty(len(part) // step, np.float32)
        _fill_sums(part, step, sums)
        if _fill_differences(sums, slope):
            _mend_sums(part, step, sums)
            _fill_differences(sums, slope)
        _level_flat_edges(slope, flat)
        if origin == 0:
            slope[: len(fade)] *= fade[: len(slope)]
        if origin + len(slope) == length:
            slope[: -len(fade) - 1 : -1] *= fade[: len(slope)]
        yield Block(slope, origin, start - origin, min(start + BLOCK, length) - origin)


@lru_cache
def _fade(rate: float) -> np.ndarray:
    """The recording is faded in and out, because hum that is cut off sharply looks like a beat."""
    return np.arange(0, 1, 1 / (FADE_S * rate)).astype(np.float32)


@lru_cache
def band_pass(rate: float) -> np.ndarray:
    """Taps that turn the derivative into the band-passed signal, with no delay."""
    window = hann(FILTER_S, rate)
    time = (np.arange(len(window)) - len(window) // 2) / rate
    wide, narrow = (
        window * np.sinc(2 * min(hz, HIGHEST_SHARE_OF_RATE * rate) * time) for hz in (HIGH_HZ, LOW_HZ)
    )
    return np.cumsum(wide / wide.sum() - narrow / narrow.sum()).astype(np.float32)


@kernel
def _fill_sums(signal: np.ndarray, step: int, sums: np.ndarray) -> None:
    """The sum of each `step` samples. The commonest steps are spelled out, which makes them far quicker."""
    if step == 2:
        for i in range(len(sums)):
            sums[i] = np.float64(signal[2 * i]) + signal[2 * i + 1]
    elif step == 3:
        for i in range(len(sums)):
            sums[i] = np.float64(signal[3 * i]) + signal[3 * i + 1] + signal[3 * i + 2]
    else:
        for i in range(len(sums)):
            total = 0.0
            for k in range(step):
                total += signal[np.uint64(i * step + k)]
            sums[i] = total


@np.errstate(all="ignore")
def _mend_sums(signal: np.ndarray, step: int, sums: np.ndarray) -> None:
    """Where some of a sum's samples are missing, the others stand in for them."""
    broken = ~np.isfinite(sums)
    samples = signal[: len(sums) * step].reshape(-1, step)[broken]
    present = np.isfinite(samples)
    sums[broken] = samples.sum(axis=1, dtype=np.float64, where=present) * step / present.sum(axis=1)


@kernel
def _fill_differences(sums: np.ndarray, slope: np.ndarray) -> int:
    """Gaps get a slope of zero. The result is how many there are."""
    slope[0], gaps = 0.0, 0
    for i in range(len(sums) - 1):
        change = sums[i + 1] - sums[i]
        known = abs(change) < LARGEST_CHANGE
        slope[i + 1] = change if known else 0.0
        gaps += not known
    return gaps


@kernel
def _level_flat_edges(slope: np.ndarray, flat: int) -> None:
    """Remove the jumps into and out of each stretch that is still for `flat` samples or more.

    A jump spreads over two samples. It is kept if the signal soon comes back, as it does after a beat.
    """
    at = 0
    while at < len(slope):
        start = stop = at
        while stop < len(slope) and slope[stop] == 0:
            stop += 1
        while start > 0 and slope[start - 1] == 0:
            start -= 1
        at = stop + flat
        if stop - start < flat:
            continue
        for way in range(-1, 2, 2):
            edge = stop if way > 0 else start - 1
            net = furthest = 0.0
            for k in range(min(flat // 2, len(slope) - edge if way > 0 else edge + 1)):
                net += slope[edge + k * way]
                furthest = max(furthest, abs(net))
            if 0 <= edge + way < len(slope) and abs(net) > RETURN_SHARE * furthest:
                slope[edge] = slope[edge + way] = 0.0
