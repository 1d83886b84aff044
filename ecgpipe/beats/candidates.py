"""The front half of Pan-Tompkins: filter one lead, and list the peaks that could be beats."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ecgpipe.beats.pulses import on_square_pulses
from ecgpipe.beats.sliding import convolve, hann
from ecgpipe.jit import kernel

LOWEST_WORKING_HZ = 115.0
FILTER_S = 0.25  # A filter this short also halves the amplitude at 4 Hz, and removes the baseline.
HIGH_HZ = 30.0
LOW_HZ = 3.0
INTEGRATION_S = 0.18
PEAK_SEARCH_S = 0.1
FLAT_S = 0.25
FADE_S = 0.04
LARGEST_CHANGE = 1e30  # Anything more would overflow float32, and counts as a gap.
MARGIN_S = 1.5
BLOCK = 1 << 15  # Working samples filtered at a time: few enough to stay in the processor's cache.

# A peak's strength is a weighted geometric mean. Curvature tells a QRS from P and T waves, and swing
# keeps wide ventricular beats and resists muscle noise.
INTEGRAL_WEIGHT = 0.12
CURVATURE_WEIGHT = 0.5
SWING_WEIGHT = 0.38
SHARPNESS_HZ = 120.0


class Candidates(NamedTuple):
    """The peaks of the integrated signal. Times are in seconds, sizes on the signal's own scale."""

    time: np.ndarray
    strength: np.ndarray
    curvature: np.ndarray
    sharpness: np.ndarray
    """Curvature over strength, as if at SHARPNESS_HZ: about 0.7 for a narrow QRS, and 0.4 for a T wave."""
    top_time: np.ndarray
    bottom_time: np.ndarray
    uprightness: np.ndarray
    """From 1, when the wave nearby goes only up, to -1, when it goes only down."""


class Block(NamedTuple):
    """A stretch of the derivative, at the working rate. Blocks overlap, so that filters see no seam."""

    slope: np.ndarray
    origin: int
    """The working sample at which `slope` starts."""
    first: int
    last: int
    """`slope[first:last]` is this block's own part."""


def find_candidates(signal: np.ndarray, fs: float) -> Candidates:
    step = working_step(fs)
    rate = fs / step
    taps, window = band_pass(rate), hann(INTEGRATION_S, rate)
    found = [np.empty((len(Candidates._fields), 0))]
    for slope, origin, first, last in slope_blocks(signal, fs):
        wave = convolve(slope, taps)
        integral = convolve(_rectified_derivative(wave), window)
        rising = integral[1:] > integral[:-1]
        places = np.flatnonzero(rising[:-1] > rising[1:]) + 1
        own = places[(places >= first) & (places < last)]
        rows = _describe_peaks(integral, wave, own, round(PEAK_SEARCH_S * rate))
        rows = rows[:, (rows[4] > 0) & (rows[5] > rows[6]) & ~on_square_pulses(slope, own, rate)]
        time, top_time, bottom_time = ((rows[:3] + origin) * step + (step - 1) / 2) / fs
        height, curvature, top, bottom = rows[3:]
        swing = top - bottom
        strength = height**INTEGRAL_WEIGHT * curvature**CURVATURE_WEIGHT * swing**SWING_WEIGHT
        sharpness = (
            curvature / strength * (rate / SHARPNESS_HZ) ** (2 - 2 * CURVATURE_WEIGHT - INTEGRAL_WEIGHT)
        )
        uprightness = (top + bottom) / swing
        found.append(np.array([time, strength, curvature, sharpness, top_time, bottom_time, uprightness]))
    return Candidates(*np.concatenate(found, axis=1))


def working_step(fs: float) -> int:
    """How many samples are summed into one before filtering."""
    return max(1, int(fs / LOWEST_WORKING_HZ))


def slope_blocks(signal: np.ndarray, fs: float) -> Iterator[Block]:
    """The derivative, a block at a time. Unlike the signal, it can be bridged with zeros."""
    step = working_step(fs)
    margin, flat = round(MARGIN_S * fs / step), round(FLAT_S * fs / step)
    length = len(signal) // step
    fade = np.arange(0, 1, step / (FADE_S * fs))  # Hum that is cut off at either end looks like a beat.
    precision = np.float32 if signal.dtype == np.float32 else np.float64
    for start in range(0, length, BLOCK):
        origin = max(0, start - margin)
        part = np.require(
            signal[origin * step : (start + BLOCK + margin) * step], precision, ["C", "A", "W", "E"]
        )
        slope = np.empty(len(part) // step, np.float32)
        _fill_slope(part, step, slope)
        _level_flat_edges(slope, flat)
        if origin == 0:
            slope[: len(fade)] *= fade[: len(slope)]
        if origin + len(slope) == length:
            slope[::-1][: len(fade)] *= fade[: len(slope)]
        yield Block(slope, origin, start - origin, min(start + BLOCK, length) - origin)


@lru_cache
def band_pass(rate: float) -> np.ndarray:
    """Taps that turn the derivative into the band-passed signal, with no delay."""
    window = hann(FILTER_S, rate)
    time = (np.arange(len(window)) - len(window) // 2) / rate
    wide, narrow = (window * np.sinc(2 * min(hz, 0.45 * rate) * time) for hz in (HIGH_HZ, LOW_HZ))
    return np.cumsum(wide / wide.sum() - narrow / narrow.sum())


def _rectified_derivative(wave: np.ndarray) -> np.ndarray:
    change = np.zeros_like(wave)
    np.subtract(wave[1:], wave[:-1], out=change[1:])
    return np.abs(change, out=change)


@kernel
def _fill_slope(signal: np.ndarray, step: int, slope: np.ndarray) -> None:
    """Differences of sums of `step` samples, and zero in gaps."""
    before, at = np.nan, 0
    for i in range(len(slope)):
        total = 0.0
        for _ in range(step // 3):  # Three at a time, because a loop this short is mostly overhead.
            total += np.float64(signal[np.uint64(at)]) + signal[np.uint64(at + 1)] + signal[np.uint64(at + 2)]
            at += 3
        if step % 3 > 0:
            total += signal[np.uint64(at)]
        if step % 3 > 1:
            total += signal[np.uint64(at + 1)]
        at += step % 3
        if not abs(total) < np.inf:  # Make do with the samples that are there.
            total, present = 0.0, 0.0
            for k in range(at - step, at):
                if abs(signal[k]) < np.inf:
                    total, present = total + signal[k], present + 1
            total *= step / present
        slope[i] = total - before if abs(total - before) < LARGEST_CHANGE else 0.0
        before = total


@kernel
def _remove_jump(slope: np.ndarray, edge: int, way: int, reach: int) -> None:
    """A jump spreads over two samples. It is kept if the signal soon comes back, as after a clean spike."""
    if not 0 <= edge + way < len(slope):
        return
    net = furthest = 0.0
    for k in range(min(reach, len(slope) - edge if way > 0 else edge + 1)):
        net += slope[edge + k * way]
        furthest = max(furthest, abs(net))
    if abs(net) > 0.1 * furthest:
        slope[edge] = slope[edge + way] = 0.0


@kernel
def _level_flat_edges(slope: np.ndarray, flat: int) -> None:
    """Remove the jumps into and out of each stretch that is still for `flat` samples or more."""
    at = 0
    while at < len(slope):
        start = stop = at
        while stop < len(slope) and slope[stop] == 0:
            stop += 1
        while start > 0 and slope[start - 1] == 0:
            start -= 1
        if stop - start >= flat:
            _remove_jump(slope, start - 1, -1, flat // 2)
            _remove_jump(slope, stop, 1, flat // 2)
        at = stop + flat


@kernel
def _describe_peaks(integral: np.ndarray, wave: np.ndarray, places: np.ndarray, reach: int) -> np.ndarray:
    """Seven rows: the times of the peak, top and bottom, then the height, curvature, top and bottom."""
    out = np.empty((7, len(places)))
    for n in range(len(places)):
        i = places[n]
        start = max(i - reach, 1)
        near = wave[start - 1 : i + reach + 2]
        high = low = near[1]
        curvature = np.float32(0)
        for j in range(len(near) - 2):
            high, low = max(high, near[j + 1]), min(low, near[j + 1])
            curvature = max(curvature, abs(near[j] - near[j + 1] - near[j + 1] + near[j + 2]))
        top = bottom = 0
        for j in range(len(near) - 2):  # Finding the places apart from the values avoids branches.
            top, bottom = max(top, j * (near[j + 1] == high)), max(bottom, j * (near[j + 1] == low))
        for row, j in ((1, top), (2, bottom)):  # The vertex of the parabola through three samples.
            bend = near[j] - 2 * near[j + 1] + near[j + 2]
            tilt = (near[j] - near[j + 2]) / 2
            out[row, n] = start + j + (tilt / bend if abs(tilt) < abs(bend) / 2 else 0.0)
        out[0, n], out[3, n], out[4, n], out[5, n], out[6, n] = i - 0.5, integral[i], curvature, high, low
    return out
