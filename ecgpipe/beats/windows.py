"""Cut windows around R peaks and resample them, so that recordings of any rate give comparable beats."""

from functools import cache, lru_cache

import numpy as np

from ecgpipe.jit import kernel

BEAT_LENGTH = 401
TINY = 1e-20
_SINC_LOBES = 3
_CHUNK_VALUES = 1 << 17  # This many samples are gathered at a time, so that they stay in the cache.
_BAND_VALUES = 16


def lanczos_matrix(positions: np.ndarray, length: int, band: float) -> np.ndarray:
    """Shape (length, positions): multiplies samples to read them at fractional `positions`.

    `band` is the share of the samples' bandwidth that passes, at most 1.
    """
    distance = (np.arange(length)[:, None] - positions) * band
    weights = np.sinc(distance) * np.sinc(distance / _SINC_LOBES) * (np.abs(distance) < _SINC_LOBES)
    return (weights / weights.sum(axis=0)).astype(np.float32)


@lru_cache(maxsize=64)
def _reader(
    fs: float, start_s: float, stop_s: float, length: int, cutoff_hz: float
) -> tuple[int, int, list[tuple[slice, slice, np.ndarray]]]:
    """The offset and the number of the samples that a window needs, and the matrices that make it of them.

    Each value depends only on the samples near it. So in place of one matrix that is mostly zeros, there
    is a small one for each band of values, with the slices of the samples and values that it joins.
    """
    band = min(1.0, 2 * cutoff_hz / fs)
    positions = np.linspace(start_s, stop_s, length) * fs
    first = int(np.floor(positions[0] - _SINC_LOBES / band))
    last = int(np.ceil(positions[-1] + _SINC_LOBES / band))
    matrix = lanczos_matrix(positions - first, last - first + 1, band)
    bands = []
    for values in (slice(at, at + _BAND_VALUES) for at in range(0, length, _BAND_VALUES)):
        used = np.flatnonzero(matrix[:, values].any(axis=1))
        samples = slice(used[0], used[-1] + 1)
        bands.append((samples, values, matrix[samples, values].copy()))
    return first, len(matrix), bands


def cut(
    signal: np.ndarray,
    fs: float,
    peaks: np.ndarray,
    span_s: tuple[float, float],
    length: int,
    cutoff_hz: float = np.inf,
) -> np.ndarray:
    """float32 (beats, leads, length): evenly spaced values over `span_s` seconds around each peak.

    Values are relative to the window's first sample. Gaps are bridged, and the record's ends are held.
    """
    nyquist = (length - 1) / (span_s[1] - span_s[0]) / 2
    first, width, bands = _reader(fs, *span_s, length, min(cutoff_hz, nyquist))
    windows = np.empty((len(peaks), len(signal), length), np.float32)
    starts = np.asarray(peaks, np.int64) + first
    step = max(1, _CHUNK_VALUES // width)
    for lead, values in enumerate(signal):
        for at in range(0, len(peaks), step):
            segments = _segments(values, starts[at : at + step], width)
            for samples, band, matrix in bands:
                np.matmul(segments[:, samples], matrix, out=windows[at : at + step, lead, band])
    return windows


def _segments(values: np.ndarray, starts: np.ndarray, width: int) -> np.ndarray:
    """The samples from each start on, less the first of them.

    The subtraction comes first because a large offset, as in raw converter counts, would cost precision.
    """
    segments = np.empty((len(starts), width), np.float32)
    left = np.ones(len(starts), bool)
    if values.dtype in (np.float32, np.float64) and values.flags.carray and len(values):
        _copy_whole_segments(values, starts, segments, left)
    if len(rows := left.nonzero()[0]):
        places = np.minimum(np.maximum(starts[rows, None] + np.arange(width), 0), len(values) - 1)
        held = values[places].astype(np.float64)
        for row in (~np.isfinite(held).all(axis=1)).nonzero()[0]:
            known = np.flatnonzero(np.isfinite(held[row]))
            held[row] = np.interp(np.arange(width), known, held[row, known]) if len(known) else 0
        segments[rows] = held - held[:, :1]
    return segments


@kernel
def _copy_whole_segments(
    values: np.ndarray, starts: np.ndarray, segments: np.ndarray, left: np.ndarray
) -> None:
    """Only the segments that hold a gap stay marked as `left`."""
    width = segments.shape[1]
    for n in range(len(starts)):
        total = np.float32(0)
        if 0 <= starts[n] <= len(values) - width:
            own = values[starts[n] :]
            offset = own[0]
            for i in range(width):
                segments[n, i] = own[i] - offset
                total += segments[n, i]
        else:
            last = len(values) - 1
            for i in range(width):
                segments[n, i] = (
                    values[max(min(starts[n] + i, last), 0)] - values[max(min(starts[n], last), 0)]
                )
                total += segments[n, i]
        left[n] = not abs(total) < np.inf


def median(values: np.ndarray, axis: int = 0) -> np.ndarray:
    """As np.median, several times faster: NumPy sorts with vector instructions."""
    ordered = values.copy()
    ordered.sort(axis)
    count = values.shape[axis]
    return (ordered.take((count - 1) // 2, axis) + ordered.take(count // 2, axis)) / 2


def raw_beats(signal: np.ndarray, fs: float, peaks: np.ndarray, span_s: tuple[float, float]) -> np.ndarray:
    """(beats, leads, 401), each lead less its median, which stands for the baseline."""
    windows = cut(signal, fs, peaks, span_s, BEAT_LENGTH)
    return windows - median(windows, axis=2)[..., None]


def shortening_matrix(full: int, length: int) -> np.ndarray:
    """Shape (full, length): low-passes a beat of `full` values and resamples it to `length`."""
    return lanczos_matrix(np.linspace(0, full - 1, length), full, max(length - 1, 1) / max(full - 1, 1))


@cache
def _ramp(length: int) -> np.ndarray:
    """A straight line with a mean of zero and an energy of one."""
    ramp = np.arange(length) - (length - 1) / 2
    return (ramp / np.sqrt(energy(ramp))).astype(np.float32)


@kernel
def _detrend(rows: np.ndarray, ramp: np.ndarray) -> None:
    for n in range(len(rows)):
        level = slope = np.float32(0)
        for i in range(len(ramp)):
            level += rows[n, i]
            slope += rows[n, i] * ramp[i]
        level /= np.float32(len(ramp))
        for i in range(len(ramp)):
            rows[n, i] -= level + slope * ramp[i]


def detrended(windows: np.ndarray) -> np.ndarray:
    """Less the best straight line along the last axis, which removes baseline wander."""
    length = windows.shape[-1]
    out = windows.astype(np.promote_types(windows.dtype, np.float32), order="C")
    _detrend(out.reshape(-1, length), _ramp(length))
    return out


def energy(values: np.ndarray) -> np.ndarray:
    """The sum of squares along the last axis. It is never zero, so it is safe to divide by."""
    return np.vecdot(values, values) + TINY
