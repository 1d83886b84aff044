"""Cut windows around R peaks and resample them, so that recordings of any rate give comparable beats."""

from functools import cache, lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

BEAT_LENGTH = 401
TINY = 1e-20
_SINC_LOBES = 3
_CHUNK_VALUES = 1 << 19


def lanczos_matrix(positions: np.ndarray, length: int, band: float) -> np.ndarray:
    """Shape (length, positions): multiplies samples to read them at fractional `positions`.

    `band` is the share of the samples' bandwidth that passes, at most 1.
    """
    distance = (np.arange(length)[:, None] - positions) * band
    weights = np.sinc(distance) * np.sinc(distance / _SINC_LOBES) * (np.abs(distance) < _SINC_LOBES)
    return (weights / weights.sum(axis=0)).astype(np.float32)


@lru_cache(maxsize=16)
def _reader(
    fs: float, start_s: float, stop_s: float, length: int, cutoff_hz: float
) -> tuple[int, np.ndarray]:
    """The offset of the first sample that a window needs, and the matrix that makes the window of them."""
    band = min(1.0, 2 * cutoff_hz / fs)
    positions = np.linspace(start_s, stop_s, length) * fs
    first = int(np.floor(positions[0] - _SINC_LOBES / band))
    last = int(np.ceil(positions[-1] + _SINC_LOBES / band))
    return first, lanczos_matrix(positions - first, last - first + 1, band)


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
    first, matrix = _reader(fs, *span_s, length, min(cutoff_hz, nyquist))
    width = len(matrix)
    windows = np.empty((len(peaks), len(signal), length), np.float32)
    step = max(1, _CHUNK_VALUES // width)
    for lead, values in enumerate(signal):
        for at in range(0, len(peaks), step):
            segments = _segments(values, peaks[at : at + step] + first, width)
            # Large offsets, as in raw converter counts, would cost the product its precision.
            windows[at : at + step, lead] = (segments - segments[:, :1]) @ matrix
    return windows


def _segments(values: np.ndarray, starts: np.ndarray, width: int) -> np.ndarray:
    if starts[0] >= 0 and starts[-1] + width <= len(values):
        segments = sliding_window_view(values, width)[starts]
    else:
        segments = values.take(starts[:, None] + np.arange(width), mode="clip")
    segments = segments.astype(np.result_type(segments, np.float32), copy=False)
    for row in np.flatnonzero(~np.isfinite(segments).all(axis=1)):
        known = np.flatnonzero(np.isfinite(segments[row]))
        segments[row] = np.interp(np.arange(width), known, segments[row, known]) if len(known) else 0
    return segments


def median(values: np.ndarray, axis: int = 0) -> np.ndarray:
    """As np.median, several times faster: NumPy sorts with vector instructions."""
    ordered = np.sort(values, axis=axis)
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
def _detrender(length: int) -> np.ndarray:
    basis = np.linalg.qr(np.vander(np.arange(length), 2))[0]
    return (np.eye(length) - basis @ basis.T).astype(np.float32)


def detrended(windows: np.ndarray) -> np.ndarray:
    """Less the best straight line along the last axis, which removes baseline wander."""
    length = windows.shape[-1]
    return (windows.reshape(-1, length) @ _detrender(length)).reshape(windows.shape)


def energy(values: np.ndarray) -> np.ndarray:
    return np.einsum("...i,...i->...", values, values) + TINY
