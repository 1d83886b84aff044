"""Statistics of the chosen beats of each strip. Arrays have the shape (strips, beats)."""

import numpy as np

from ecgpipe.jit import kernel

_UNCHOSEN = np.array(np.inf, np.float32)  # It sorts after every chosen value.


def shifted(values: np.ndarray, offset: int) -> np.ndarray:
    """Each beat's neighbour's value: -1 is the beat before. Past either end it is zero, or false."""
    out = np.zeros(values.shape, values.dtype)
    if offset < 0:
        out[:, -offset:] = values[:, :offset]
    else:
        out[:, :-offset] = values[:, offset:]
    return out


def or_else(chosen: np.ndarray, fallback: np.ndarray, fewest: int = 1) -> np.ndarray:
    """`chosen`, or `fallback` in the strips where too few beats are chosen."""
    return np.where(chosen.sum(axis=1, keepdims=True) >= fewest, chosen, fallback)


def mean(values: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Shape (strips, 1). It is zero where no beat is chosen."""
    out = np.zeros((len(values), 1), np.float32)
    _mean(np.ascontiguousarray(values, np.float32), chosen, out)
    return out


def quantiles(values: np.ndarray, chosen: np.ndarray, *shares: float) -> np.ndarray:
    """Shape (shares, strips, 1), interpolated as by np.quantile. They are zero where no beat is chosen."""
    out = np.zeros((len(shares), len(values), 1), np.float32)
    ordered = np.where(chosen, values, _UNCHOSEN).astype(np.float32, copy=False)
    ordered.sort()
    _read_quantiles(ordered, np.array(shares, float), out)
    return out


def median(values: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    return quantiles(values, chosen, 0.5)[0]


def largest(values: np.ndarray, chosen: np.ndarray, count: int) -> np.ndarray:
    """Shape (count, strips, 1): the largest, the second largest and so on. None is below zero."""
    ordered = np.zeros((len(values), values.shape[1] + count), np.float32)
    np.copyto(ordered[:, count:], values, where=chosen)
    ordered.sort()
    return ordered.T[: -count - 1 : -1, :, None]


@kernel
def _mean(values: np.ndarray, chosen: np.ndarray, out: np.ndarray) -> None:
    for strip in range(len(values)):
        total, count = 0.0, 0
        for beat in range(values.shape[1]):
            if chosen[strip, beat]:
                total += values[strip, beat]
                count += 1
        if count:
            out[strip, 0] = total / count


@kernel
def _read_quantiles(ordered: np.ndarray, shares: np.ndarray, out: np.ndarray) -> None:
    for strip in range(len(ordered)):
        last = ordered.shape[1] - 1
        while last >= 0 and not ordered[strip, last] < np.inf:
            last -= 1
        for number in range(len(shares) if last >= 0 else 0):
            place = shares[number] * last
            low, high = ordered[strip, int(place)], ordered[strip, min(int(place) + 1, last)]
            out[number, strip, 0] = low + (place - int(place)) * (high - low)
