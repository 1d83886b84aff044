"""Sliding filters, quick enough for days of signal and free of scipy's slow import."""

from functools import lru_cache

import numpy as np

from ecgpipe.jit import kernel

TAPS_AT_ONCE = 8


def as_floats(values: np.ndarray) -> np.ndarray:
    """A plain float32 or float64 array, copied only if need be. Kernels are compiled for just these two."""
    values = np.ascontiguousarray(values, np.float32 if values.dtype == np.float32 else np.float64)
    return values if values.flags.behaved else values.copy()


@lru_cache
def hann(seconds: float, rate: float) -> np.ndarray:
    """An odd number of smoothing taps that sum to one."""
    half = int(seconds * rate / 2)
    window = np.cos(np.pi * np.arange(-half, half + 1) / (seconds * rate)) ** 2
    return (window / window.sum()).astype(np.float32)


def convolve(values: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """Filter in float32 with an odd number of taps, so that nothing is delayed. Beyond the ends lie zeros."""
    padded = np.empty(len(values) + len(taps) + TAPS_AT_ONCE, np.float32)
    before = len(taps) // 2 + TAPS_AT_ONCE
    padded[:before], padded[before + len(values) :] = 0, 0
    padded[before : before + len(values)] = values
    filled = np.zeros(-(-len(taps) // TAPS_AT_ONCE) * TAPS_AT_ONCE, np.float32)
    filled[: len(taps)] = taps
    out = np.empty(len(values), np.float32)
    _add_taps(padded, len(taps), filled, out)
    return out


@kernel
def _add_taps(padded: np.ndarray, count: int, filled: np.ndarray, out: np.ndarray) -> None:
    for first in range(0, count, TAPS_AT_ONCE):
        values, taps = padded[count - first :], filled[first:]
        a, b, c, d, e, f, g, h = taps[7], taps[6], taps[5], taps[4], taps[3], taps[2], taps[1], taps[0]
        for i in range(len(out)):  # With the taps spelled out, the compiler uses vector instructions.
            near = a * values[i] + b * values[i + 1] + c * values[i + 2] + d * values[i + 3]
            far = e * values[i + 4] + f * values[i + 5] + g * values[i + 6] + h * values[i + 7]
            out[i] = near + far + (out[i] if first else np.float32(0))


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
        if first + 1 == centre - reach and last == centre + reach < count:
            # Away from the ends, one value leaves and one comes, and a single pass does both.
            leaving, coming, below = values[first], values[last], -np.inf
            window[last - first] = np.inf
            for k in range(last - first):
                own, following = window[k], window[k + 1]
                above = own if own < leaving else following
                window[k] = max(below, min(above, coming))
                below = above
            first, last = first + 1, last + 1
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


def runs(mask: np.ndarray) -> np.ndarray:
    """Rows of (start, stop) for the stretches in which the mask is true."""
    padded = np.zeros(len(mask) + 2, bool)
    padded[1:-1] = mask
    return (padded[1:] != padded[:-1]).nonzero()[0].reshape(-1, 2)


def sliding_rows(values: np.ndarray, width: int) -> np.ndarray:
    """NumPy's sliding_window_view along a contiguous array's last axis, without its costly checks."""
    shape = (*values.shape[:-1], values.shape[-1] - width + 1, width)
    rows = np.ndarray(shape, values.dtype, values, strides=values.strides + values.strides[-1:])
    rows.flags.writeable = False
    return rows


@lru_cache(maxsize=1024)
def _mirrored_places(length: int, reach: int) -> np.ndarray:
    return np.pad(np.arange(length), reach, mode="reflect")


def around(values: np.ndarray, reach: int) -> np.ndarray:
    """A row for each value: it and `reach` neighbours on either side, mirrored at the ends."""
    if len(values) > reach:
        mirrored = np.concatenate([values[reach:0:-1], values, values[-2 : -reach - 2 : -1]])
    else:
        mirrored = values[_mirrored_places(len(values), reach)]
    return sliding_rows(mirrored, 2 * reach + 1)


def local_quantiles(values: np.ndarray, reach: int, *shares: float) -> np.ndarray:
    """A row for each of `shares`: that quantile of each value and its `reach` neighbours on either side."""
    ordered = around(values, reach).copy()
    ordered.sort()
    return ordered.take([round(share * 2 * reach) for share in shares], axis=1).T
