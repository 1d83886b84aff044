"""Arithmetic on the rows of a matrix with a row for each beat. Compiled, since the rows are short."""

import numpy as np

from ecgpipe.jit import kernel

_TINY = 1e-20
_OWN_WEIGHT = 1e-6  # A beat with no neighbours is compared with itself.


@kernel
def _cosines(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(a)):
        other = min(row, len(b) - 1)
        product = own = others = np.float32(0)
        for i in range(a.shape[1]):
            product += a[row, i] * b[other, i]
            own += a[row, i] * a[row, i]
            others += b[other, i] * b[other, i]
        out[row] = product / np.sqrt((own + _TINY) * (others + _TINY))


def cosine(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Between each row of `a` and that of `b`, which may have one row for all."""
    out = np.empty(len(a), np.float32)
    _cosines(
        np.ascontiguousarray(a, np.float32), np.ascontiguousarray(b, np.float32).reshape(-1, a.shape[1]), out
    )
    return out


@kernel
def _add_running_means(values: np.ndarray, weights: np.ndarray, rate: np.float32, out: np.ndarray) -> None:
    count, width = values.shape
    totals = np.full(count, _OWN_WEIGHT, np.float32)
    mean = np.empty(width, np.float32)
    for backwards in range(2):
        mean[:] = 0
        total = np.float32(0)
        for step in range(count):
            row = count - 1 - step if backwards else step
            share = weights[row] * rate
            totals[row] += total
            total += share * (np.float32(1) - total)
            for i in range(width):
                out[row, i] += mean[i]
                mean[i] += share * (values[row, i] - mean[i])
    for row in range(count):
        scale = np.float32(1) / totals[row]
        for i in range(width):
            out[row, i] = (out[row, i] + np.float32(_OWN_WEIGHT) * values[row, i]) * scale


def nearby_mean(values: np.ndarray, weights: np.ndarray, beats: int) -> np.ndarray:
    """For each beat, a weighted mean of the other beats' values, over about `beats` beats on each side.

    Beats of little weight do not count as distance, so the mean reaches across a run of them.
    """
    rows = np.ascontiguousarray(values, np.float32).reshape(len(values), -1)
    out = np.zeros(rows.shape, np.float32)
    _add_running_means(rows, np.asarray(weights, np.float32), np.float32(1 / beats), out)
    return out.reshape(values.shape)


def similar_means(
    similarity: np.ndarray, anchors: np.ndarray, columns: list[np.ndarray], own_weight: float
) -> tuple[np.ndarray, np.ndarray]:
    """For each beat, the share of the `anchors` that resemble it, and the mean of `columns` over those and itself.

    `similarity` has a row for each beat and a column for each anchor, with values from 0 to 1.
    """
    values = np.column_stack([np.ones(len(similarity), np.float32), *columns]).astype(np.float32, copy=False)
    sums = similarity @ values[anchors]
    return sums[:, 0] / len(anchors), (sums + own_weight * values)[:, 1:] / (sums[:, :1] + own_weight)


def mean(rows: np.ndarray) -> np.ndarray:
    return rows @ np.full(rows.shape[1], 1 / rows.shape[1], np.float32)


def quantile(values: np.ndarray, share: float) -> float:
    """As np.quantile, whose checks take twenty times as long as its work on a few hundred values."""
    ordered, place = np.sort(values), share * (len(values) - 1)
    below = int(place)
    return ordered[below] + (ordered[min(below + 1, len(values) - 1)] - ordered[below]) * (place - below)


def clip(values: np.ndarray, limit: float) -> np.ndarray:
    """To the range from -limit to limit."""
    return np.minimum(np.maximum(values, -limit), limit)
