"""Measure how much each detection looks like a heartbeat. Only the swing depends on the signal's scale."""

from typing import NamedTuple

import numpy as np

from ecgpipe.beats.sliding import convolve, sliding_rows
from ecgpipe.beats.slopes import band_pass, slope_blocks, working_step
from ecgpipe.jit import kernel

QRS_REACH_S = 0.1
SHAPE_REACH_S = 0.2
BACKGROUND_REACH_S = 0.6
STRIDE_S = 0.026  # Slopes are also taken over this long, so that noise matters less.
NEIGHBOURS = 8
HIGHEST_CONTRAST = 1000.0
TINY = 1e-37


class Evidence(NamedTuple):
    """One value for each detection."""

    swing: np.ndarray
    """The height of the band-passed complex, in the signal's unit."""
    balance: np.ndarray
    """The gentler of the steepest rise and the steepest fall, over the steeper. A step has about 0."""
    sharpness: np.ndarray
    """The share of the unfiltered height that the band-pass keeps. Pulse and breathing waves lose most."""
    frequency: np.ndarray
    """The band-passed complex's typical frequency in Hz."""
    likeness: np.ndarray
    """The best correlation with a neighbouring detection."""
    agreement: np.ndarray
    """The mean correlation with the neighbouring detections. It is near 0 if they fall on mere noise."""
    contrast: np.ndarray
    """The swing over the median size of the band-passed signal nearby: 2.8 for a sine, about 6 in noise."""


def measure_beats(signal: np.ndarray, fs: float, peaks: np.ndarray) -> Evidence:
    """`peaks` are rising sample indices."""
    step = working_step(fs)
    rate = fs / step
    shape, background = round(SHAPE_REACH_S * rate), round(BACKGROUND_REACH_S * rate)
    places = np.minimum(peaks // step, len(signal) // step - 1)
    found = np.zeros((len(Evidence._fields), len(peaks)))
    for slope, origin, first, last in slope_blocks(signal, fs):
        own = slice(places.searchsorted(origin + first), places.searchsorted(origin + last))
        at = places[own] - origin
        wave = convolve(slope, band_pass(rate))
        waves = _around(wave, at, shape, 1)
        swing, balance, sharpness, frequency, likeness, agreement, contrast = found[:, own]
        _measure_heights(_around(slope, at, shape, 1), waves, rate, swing, balance, sharpness)
        _normalise(waves, rate, frequency)
        _compare_neighbours(waves, likeness, agreement)
        nearby = np.abs(_around(wave, at, background, 2))
        nearby.sort()
        contrast[:] = swing / np.maximum(nearby[:, nearby.shape[1] // 2], swing / HIGHEST_CONTRAST + TINY)
        swing /= step
    return Evidence(*found)


def _around(values: np.ndarray, at: np.ndarray, reach: int, every: int) -> np.ndarray:
    """A row of the values around each place. Beyond the ends, the first and last values go on."""
    held = np.empty(len(values) + 2 * reach, values.dtype)
    held[:reach], held[reach:-reach], held[-reach:] = values[0], values, values[-1]
    return sliding_rows(held, 2 * reach + 1)[at, ::every]


@kernel
def _balance(levels: np.ndarray, stride: int) -> float:
    later = levels[stride:]
    rise = fall = -np.inf
    for i in range(len(later)):
        rise, fall = max(rise, later[i] - levels[i]), max(fall, levels[i] - later[i])
    return min(rise, fall) / (max(abs(rise), abs(fall)) + TINY)


@kernel
def _range(values: np.ndarray) -> float:
    high = low = values[0]
    for i in range(len(values)):
        high, low = max(high, values[i]), min(low, values[i])
    return np.float64(high) - low


@kernel
def _measure_heights(
    slopes: np.ndarray,
    waves: np.ndarray,
    rate: float,
    swing: np.ndarray,
    balance: np.ndarray,
    sharpness: np.ndarray,
) -> None:
    """`slopes` is summed in place, which turns it back into the unfiltered signal."""
    first = round(SHAPE_REACH_S * rate) - round(QRS_REACH_S * rate)
    last, stride = waves.shape[1] - first, round(STRIDE_S * rate)
    for n in range(len(waves)):
        levels, level = slopes[n], np.float32(0)
        for i in range(len(levels)):
            level += levels[i]
            levels[i] = level
        swing[n] = _range(waves[n][first:last])
        balance[n] = min(_balance(levels[first:last], 1), _balance(levels[first:last], stride))
        sharpness[n] = swing[n] / (_range(levels) + TINY)


@kernel
def _normalise(waves: np.ndarray, rate: float, frequency: np.ndarray) -> None:
    """Scale each wave to an energy of 1. The energy of its derivative then gives its frequency."""
    for n in range(len(waves)):
        wave = waves[n]
        energy, change = np.float64(wave[0]) ** 2, 0.0
        for i in range(len(wave) - 1):
            energy += np.float64(wave[i + 1]) ** 2
            change += (np.float64(wave[i + 1]) - wave[i]) ** 2
        scale = 1 / (np.sqrt(energy) + TINY)
        frequency[n] = np.sqrt(change) * scale * rate / (2 * np.pi)
        for i in range(len(wave)):
            wave[i] *= scale


@kernel
def _compare_neighbours(waves: np.ndarray, likeness: np.ndarray, agreement: np.ndarray) -> None:
    for n in range(len(waves)):
        for other in range(n + 1, min(n + NEIGHBOURS + 1, len(waves))):
            correlation = np.float32(0)
            for i in range(waves.shape[1]):
                correlation += waves[n, i] * waves[other, i]
            likeness[n], likeness[other] = max(likeness[n], correlation), max(likeness[other], correlation)
            agreement[n] += correlation
            agreement[other] += correlation
        agreement[n] /= max(min(n, NEIGHBOURS) + min(len(waves) - 1 - n, NEIGHBOURS), 1)
