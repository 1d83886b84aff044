"""Sliding filters, quick enough for days of signal and free of scipy's slow import."""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ecgpipe.jit import kernel

TAPS_AT_ONCE = 8


@lru_cache
def hann(seconds: float, rate: float) -> np.ndarray:
    """An odd number of smoothing taps that sum to one."""
    half = int(seconds * rate / 2)
    window = np.cos(np.pi * np.arange(-half, half + 1) / (seconds * rate)) ** 2
    return window / window.sum()


def convolve(values: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """Filter in float32 with an odd number of taps, so that nothing is delayed. Beyond the ends lie zeros."""
    half = len(taps) // 2
    backwards = np.zeros(-(-len(taps) // TAPS_AT_ONCE) * TAPS_AT_ONCE, np.float32)
    backwards[: len(taps)] = taps[::-1]
    padded = np.zeros(len(values) + len(backwards), np.float32)
    padded[half : half + len(values)] = values
    out = np.zeros(len(values), np.float32)
    _add_taps(padded, backwards, out)
    return out


@kernel
def _add_taps(padded: np.ndarray, backwards: np.ndarray, out: np.ndarray) -> None:
    for first in range(0, len(backwards), TAPS_AT_ONCE):
        values, taps = padded[first:], backwards[first:]
        a, b, c, d, e, f, g, h = taps[0], taps[1], taps[2], taps[3], taps[4], taps[5], taps[6], taps[7]
        for i in range(len(out)):  # With the taps spelled out, the compiler uses vector instructions.
            near = a * values[i] + b * values[i + 1] + c * values[i + 2] + d * values[i + 3]
            far = e * values[i + 4] + f * values[i + 5] + g * values[i + 6] + h * values[i + 7]
            out[i] += near + far


@kernel
def higher_between(values: np.ndarray, places: np.ndarray, length: int) -> np.ndarray:
    """Fill `length` positions from the values at rising `places`. Between two places the higher holds."""
    out = np.empty(length)
    for n in range(len(places) + 1):
        higher = max(values[max(n - 1, 0)], values[min(n, len(places) - 1)])
        for i in range(places[n - 1] if n > 0 else 0, places[n] if n < len(places) else length):
            out[i] = higher
    return out


def running_median(values: np.ndarray, width: int) -> np.ndarray:
    """The median of the `width` (odd) finite values around each. Unlike a mean, it follows a step at once.

    Towards the ends the window narrows to stay centred, but to no fewer than five values.
    """
    out = np.empty(len(values))
    _running_median(np.ascontiguousarray(values, np.float64), width // 2, np.empty(width + 1), out)
    return out


@kernel
def _running_median(values: np.ndarray, half: int, window: np.ndarray, out: np.ndarray) -> None:
    count = len(values)
    first = last = 0  # `window` holds values[first:last], sorted.
    for i in range(count):
        reach = min(half, max(min(i, count - 1 - i), 2))
        centre = max(min(i, count - 1 - reach), reach)
        while first < centre - reach:
            leaving = values[first]
            first += 1
            for k in range(last - first):
                window[k] = window[k] if window[k] < leaving else window[k + 1]
        while last < min(centre + reach + 1, count):
            coming, below = values[last], -np.inf
            window[last - first] = np.inf
            last += 1
            for k in range(last - first):
                above = window[k]
                window[k] = max(below, min(above, coming))
                below = above
        out[i] = window[(last - first) // 2]


def around(values: np.ndarray, reach: int) -> np.ndarray:
    """A row for each value: it and `reach` neighbours on either side, mirrored at the ends."""
    return sliding_window_view(np.pad(values, reach, mode="reflect"), 2 * reach + 1)


def local_quantiles(values: np.ndarray, reach: int, *shares: float) -> np.ndarray:
    ordered = np.sort(around(values, reach), axis=1)
    return ordered[:, [round(share * 2 * reach) for share in shares]].T
