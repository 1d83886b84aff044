"""Measure how much each detection looks like a heartbeat. No measure depends on scale or polarity."""

from typing import NamedTuple

import numpy as np

from ecgpipe.beats.candidates import band_pass, slope_blocks, working_step
from ecgpipe.beats.sliding import convolve

QRS_REACH_S = 0.1
SHAPE_REACH_S = 0.2
BACKGROUND_REACH_S = 0.6
STRIDE_S = 0.026  # Slopes are also taken over this long, so that noise matters less.
NEIGHBOURS = 8
TINY = np.float32(1e-37)


class Evidence(NamedTuple):
    """One value for each detection."""

    swing: np.ndarray
    """The height of the band-passed complex, in the signal's unit."""
    contrast: np.ndarray
    """The swing over the median size of the band-passed signal nearby: 2.8 for a sine, about 6 in noise."""
    likeness: np.ndarray
    """The best correlation with a neighbouring detection."""
    agreement: np.ndarray
    """The mean correlation with the neighbouring detections. It is near 0 if they fall on mere noise."""
    balance: np.ndarray
    """The gentler of the steepest rise and fall, over the steeper. A step only goes one way."""
    sharpness: np.ndarray
    """The share of the unfiltered height that the band-pass keeps. Pulse and breathing waves are too slow."""
    frequency: np.ndarray
    """The band-passed complex's typical frequency in Hz."""


def measure_beats(signal: np.ndarray, fs: float, peaks: np.ndarray) -> Evidence:
    """`peaks` are rising sample indices."""
    step = working_step(fs)
    rate = fs / step
    taps = band_pass(rate)
    qrs, shape, background = (
        round(reach * rate) for reach in (QRS_REACH_S, SHAPE_REACH_S, BACKGROUND_REACH_S)
    )
    stride = round(STRIDE_S * rate)
    places = np.minimum(peaks // step, len(signal) // step - 1)
    found = np.zeros((len(Evidence._fields), len(peaks)))
    for slope, origin, first, last in slope_blocks(signal, fs):
        own = slice(*np.searchsorted(places, [origin + first, origin + last]))
        at = places[own] - origin
        wave = convolve(slope, taps)
        levels, waves = _around(slope, at, shape).cumsum(axis=0), _around(wave, at, shape)
        middle = slice(shape - qrs, shape + qrs + 1)
        swing = np.ptp(waves[middle], axis=0)
        nearby = np.sort(np.abs(_around(wave, at, background, every=2).T, order="C"))
        unit = waves / (np.abs(waves).max(axis=0) + TINY)  # Scaled first, so that no square overflows.
        unit /= np.linalg.norm(unit, axis=0) + TINY
        found[:, own] = (
            swing / step,
            swing / np.maximum(nearby[:, nearby.shape[1] // 2], 1e-3 * swing + TINY),
            *_likeness(unit),
            np.minimum(_balance(levels[middle], 1), _balance(levels[middle], stride)),
            swing / (np.ptp(levels, axis=0) + TINY),
            np.linalg.norm(np.diff(unit, axis=0), axis=0) * rate / (2 * np.pi),
        )
    return Evidence(*found)


def _around(values: np.ndarray, at: np.ndarray, reach: int, every: int = 1) -> np.ndarray:
    """Shape (lags, places)."""
    return values.take(at + np.arange(-reach, reach + 1, every)[:, None], mode="clip")


def _balance(levels: np.ndarray, stride: int) -> np.ndarray:
    slopes = levels[stride:] - levels[:-stride]
    rise, fall = slopes.max(axis=0), -slopes.min(axis=0)
    return np.minimum(rise, fall) / (np.maximum(abs(rise), abs(fall)) + TINY)


def _likeness(unit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    best, total, count = np.zeros((3, unit.shape[1]))
    for apart in range(1, NEIGHBOURS + 1):
        correlation = np.einsum("ij,ij->j", unit[:, apart:], unit[:, :-apart])
        for side in (slice(apart, None), slice(-apart)):
            best[side] = np.maximum(best[side], correlation)
            total[side] += correlation
            count[side] += 1
    return best, total / np.maximum(count, 1)
