"""The front half of Pan-Tompkins: filter one lead, and list the peaks that could be beats."""

from typing import NamedTuple

import numpy as np

from ecgpipe.beats.pulses import off_square_pulses
from ecgpipe.beats.sliding import convolve, hann
from ecgpipe.beats.slopes import band_pass, slope_blocks, working_step
from ecgpipe.jit import kernel

INTEGRATION_S = 0.18
PEAK_SEARCH_S = 0.1

# A peak's strength is a weighted geometric mean. Half of the weight is its curvature's, which tells a QRS
# from P and T waves. The integral has this much, and the rest is the swing's (the height from bottom to
# top), which keeps wide ventricular beats and resists muscle noise.
INTEGRAL_WEIGHT = 0.12
SHARPNESS_HZ = 120.0


class Candidates(NamedTuple):
    """The peaks of the integrated signal. Times are in seconds, and sizes on the signal's own scale."""

    time: np.ndarray
    strength: np.ndarray
    curvature: np.ndarray
    sharpness: np.ndarray
    """Curvature over strength, as it would be at SHARPNESS_HZ. A narrow QRS has about 0.7."""
    top_time: np.ndarray
    bottom_time: np.ndarray
    uprightness: np.ndarray
    """From 1, when the wave nearby goes only up, to -1, when it goes only down."""


def find_candidates(signal: np.ndarray, fs: float) -> Candidates:
    step = working_step(fs)
    rate = fs / step
    taps, window = band_pass(rate), hann(INTEGRATION_S, rate)
    found = [np.empty((len(Candidates._fields), 0))]
    for slope, origin, first, last in slope_blocks(signal, fs):
        wave = convolve(slope, taps)
        change = np.empty_like(wave)
        _fill_rectified_derivative(wave, change)
        integral = convolve(change, window)
        rising = integral[1:] > integral[:-1]
        places = (rising[:-1] > rising[1:]).nonzero()[0] + 1
        places = places[places.searchsorted(first) : places.searchsorted(last)]
        places = off_square_pulses(slope, places, rate)
        rows = np.empty((len(Candidates._fields), len(places)))
        start_s = (origin * step + (step - 1) / 2) / fs
        found.append(rows[:, : _describe_peaks(integral, wave, places, start_s, rate, rows)])
    return Candidates(*np.concatenate(found, axis=1))


@kernel
def _fill_rectified_derivative(wave: np.ndarray, change: np.ndarray) -> None:
    change[0] = 0
    for i in range(len(wave) - 1):
        change[i + 1] = abs(wave[i + 1] - wave[i])


@kernel
def _vertex(before: float, at: float, after: float) -> float:
    """How far from the middle of three samples the parabola through them has its vertex."""
    bend, tilt = before - 2 * at + after, (before - after) / 2
    return tilt / bend if abs(tilt) < abs(bend) / 2 else 0.0


@kernel
def _describe_peaks(
    integral: np.ndarray, wave: np.ndarray, places: np.ndarray, start_s: float, rate: float, out: np.ndarray
) -> int:
    """Fill a column of `out` with the fields of Candidates for each peak that has a shape, and count them."""
    reach, count = round(PEAK_SEARCH_S * rate), 0
    to_sharpness = (rate / SHARPNESS_HZ) ** (1 - INTEGRAL_WEIGHT)
    for n in range(len(places)):
        start = max(places[n] - reach, 1)
        near = wave[start - 1 : places[n] + reach + 2]
        high = low = near[1]
        curvature = np.float32(0)
        for j in range(len(near) - 2):
            high, low = max(high, near[j + 1]), min(low, near[j + 1])
            curvature = max(curvature, abs(near[j] - near[j + 1] - near[j + 1] + near[j + 2]))
        top = bottom = 0
        for j in range(len(near) - 2):  # A second loop is quicker than branching in the first.
            top, bottom = max(top, j * (near[j + 1] == high)), max(bottom, j * (near[j + 1] == low))
        swing = np.float64(high) - low
        strength = np.sqrt(curvature * swing) * (integral[places[n]] / (high - low)) ** np.float32(
            INTEGRAL_WEIGHT
        )
        out[0, count] = start_s + (places[n] - 0.5) / rate
        out[1, count], out[2, count], out[3, count] = strength, curvature, curvature / strength * to_sharpness
        out[4, count] = start_s + (start + top + _vertex(near[top], high, near[top + 2])) / rate
        out[5, count] = start_s + (start + bottom + _vertex(near[bottom], low, near[bottom + 2])) / rate
        out[6, count] = (high + low) / swing
        count += strength > 0
    return count
