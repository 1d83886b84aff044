"""The front half of Pan-Tompkins: filter one lead, and list the peaks that could be beats."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ecgpipe.jit import kernel

LOWEST_WORKING_HZ = 115.0
QRS_LOW_HZ = 6.0
QRS_HIGH_HZ = 18.0
SHAPE_LOW_HZ = 3.0
SHAPE_HIGH_HZ = 30.0
FILTER_S = 0.25
INTEGRATION_S = 0.18
PEAK_SEARCH_S = 0.08
FLAT_S = 1.0
MARGIN_S = 1.5
BLOCK = 1 << 14  # Working samples filtered at a time: few enough to stay in the processor's cache.


class Candidates(NamedTuple):
    """The peaks of the integrated signal. Times are in seconds, sizes on the signal's own scale."""

    time: np.ndarray
    height: np.ndarray
    sharpness: np.ndarray
    """The strongest curvature nearby. P and T waves have little."""
    top_time: np.ndarray
    top: np.ndarray
    bottom_time: np.ndarray
    bottom: np.ndarray
    """The depth of the lowest point nearby, as `top` is the height of the highest."""


def find_candidates(signal: np.ndarray, fs: float) -> Candidates:
    step = working_step(fs)
    rate = fs / step
    qrs_taps = band_pass(QRS_LOW_HZ, QRS_HIGH_HZ, rate)
    # Summed taps undo the derivative, and move the output half a sample later.
    shape_taps = np.cumsum(band_pass(SHAPE_LOW_HZ, SHAPE_HIGH_HZ, rate))
    window = _hann(INTEGRATION_S, rate)
    found = [np.empty((0, len(Candidates._fields)))]
    for origin, first, last, slope in slope_blocks(signal, fs):
        envelope = convolve(np.abs(convolve(slope, qrs_taps)), window)
        rows = _describe_peaks(
            envelope, convolve(slope, shape_taps), first, last, round(PEAK_SEARCH_S * rate)
        )
        rows[:, [0, 3, 5]] = ((rows[:, [0, 3, 5]] + origin) * step + (step - 1) / 2) / fs
        found.append(rows)
    return Candidates(*(np.concatenate([rows[:, i] for rows in found]) for i in range(found[0].shape[1])))


def working_step(fs: float) -> int:
    """How many samples are averaged into one before filtering."""
    return max(1, int(fs / LOWEST_WORKING_HZ))


def slope_blocks(signal: np.ndarray, fs: float) -> Iterator[tuple[int, int, int, np.ndarray]]:
    """Yield (origin, first, last, slope): the derivative from working sample `origin` on.

    Blocks overlap, so that filters see no seam; `slope[first:last]` is this block's own part.
    """
    step = working_step(fs)
    margin, flat = round(MARGIN_S * fs / step), round(FLAT_S * fs / step)
    length = len(signal) // step
    for start in range(0, length, BLOCK):
        origin = max(0, start - margin)
        part = np.array(signal[origin * step : (start + BLOCK + margin) * step], dtype=np.float64)
        yield origin, start - origin, min(start + BLOCK, length) - origin, _slope(part, step, flat)


def band_pass(low_hz: float, high_hz: float, rate: float) -> np.ndarray:
    """Symmetric taps that sum to zero: the difference of two windowed-sinc low-pass filters."""
    window = _hann(FILTER_S, rate)
    time = (np.arange(len(window)) - len(window) // 2) / rate
    wide, narrow = (window * np.sinc(2 * min(hz, 0.45 * rate) * time) for hz in (high_hz, low_hz))
    return wide / wide.sum() - narrow / narrow.sum()


def _hann(seconds: float, rate: float) -> np.ndarray:
    half = int(seconds * rate / 2)
    window = np.cos(np.pi * np.arange(-half, half + 1) / (seconds * rate)) ** 2
    return window / window.sum()


def convolve(values: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """`np.convolve(values, taps, "same")` for an odd number of taps, several times faster."""
    half = len(taps) // 2
    backwards = np.zeros(-(-len(taps) // 8) * 8)
    backwards[: len(taps)] = taps[::-1]
    padded = np.zeros(len(values) + len(backwards))
    padded[half : half + len(values)] = values
    out = np.zeros(len(values))
    _correlate(padded, backwards, out)
    return out


@kernel
def _correlate(values: np.ndarray, taps: np.ndarray, out: np.ndarray) -> None:
    for group in range(
        len(taps) // 8
    ):  # Eight taps a pass: the inner loop unrolls, the middle one vectorises.
        shifted, eight = values[8 * group :], taps[8 * group :]
        a, b, c, d, e, f, g, h = (
            eight[0],
            eight[1],
            eight[2],
            eight[3],
            eight[4],
            eight[5],
            eight[6],
            eight[7],
        )
        for i in range(len(out)):
            near = a * shifted[i] + b * shifted[i + 1] + c * shifted[i + 2] + d * shifted[i + 3]
            far = e * shifted[i + 4] + f * shifted[i + 5] + g * shifted[i + 6] + h * shifted[i + 7]
            out[i] += near + far


@kernel
def _slope(signal: np.ndarray, step: int, flat: int) -> np.ndarray:
    """Differences of sums of `step` samples. Zero in gaps, and at the jumps into and out of flat stretches."""
    slope = np.zeros(len(signal) // step)
    for offset in range(step):
        shifted = signal[offset:]
        for i in range(1, len(slope)):
            slope[i] += shifted[np.uint64(i * step)] - shifted[np.uint64((i - 1) * step)]
    still = 0
    for i in range(len(slope)):
        if not abs(slope[i]) < np.inf:
            slope[i] = 0.0
        moving = slope[i] != 0.0
        if still >= flat and (moving or i == len(slope) - 1):
            for edge in (i - still - 2, i - still - 1, i, i + 1):
                if 0 <= edge < len(slope):
                    slope[edge] = 0.0
        still = 0 if moving else still + 1
    return slope


@kernel
def _describe_peaks(envelope: np.ndarray, shape: np.ndarray, first: int, last: int, reach: int) -> np.ndarray:
    """One row of Candidates' fields for each local maximum, with times in working samples."""
    rows = np.empty(((last - first) // 2 + 1, 7))
    count, end = 0, len(envelope) - 1
    for i in range(max(first, 1), min(last, end)):
        if not ((envelope[i] > envelope[i - 1]) & (envelope[i] >= envelope[i + 1])):
            continue
        top = bottom = i
        high = low = shape[i]
        sharpness = 0.0
        for j in range(max(i - reach, 1), min(i + reach + 1, end)):
            value = shape[np.uint64(j)]
            top, high = (j, value) if value > high else (top, high)
            bottom, low = (j, value) if value < low else (bottom, low)
            sharpness = max(sharpness, abs(shape[np.uint64(j - 1)] - 2 * value + shape[np.uint64(j + 1)]))
        rows[count, 0], rows[count, 1], rows[count, 2] = i - 0.5, envelope[i], sharpness
        rows[count, 4], rows[count, 6] = high, -low
        for column, j in ((3, top), (5, bottom)):  # The vertex of the parabola through three samples.
            bend = shape[j - 1] - 2 * shape[j] + shape[j + 1]
            tilt = (shape[j - 1] - shape[j + 1]) / 2
            rows[count, column] = j + (tilt / bend if abs(tilt) < abs(bend) else 0.0)
        count += 1
    return rows[:count]
