"""Find the single detections that a short burst of noise made or spoilt.

A vote over several beats spares ectopic beats, but a burst of a second gets past it too.
Such a detection would look ventricular. Unlike a ventricular beat, it lies in rough signal and has no twin.
"""

import numpy as np

from ecgpipe.beats.sliding import local_quantiles
from ecgpipe.beats.windows import cut, detrended, energy, median

_SPAN_S, _LENGTH, _CUTOFF_HZ = (-0.32, 0.32), 81, 45.0
_QRS, _SHAPE = slice(30, 51), slice(8, 64)
_ROUGH = 3.0  # Times the roughness around the quieter beats nearby.
_HARMLESS = 0.018  # Of the beats' height.
_ROUGH_IF_EXTRA = 2.0
_EXTRA = 1.4  # A detection is an extra one if its two intervals add up to fewer usual ones than this.
_TWIN, _TWIN_REACH = 0.9, 40
_BLOCK = 1024


def _spoilt(windows: np.ndarray, extra: np.ndarray, least_height: float) -> np.ndarray:
    (height,) = local_quantiles(np.ptp(windows[:, _QRS], axis=1), 30, 0.5)
    roughness = median(np.abs(np.diff(windows, 2)), axis=1) / np.where(height > 0, height, 1) + 1e-4
    excess = roughness / local_quantiles(roughness, 30, 0.3)[0]
    harmful = roughness * height > _HARMLESS * np.maximum(height, least_height)
    rough = np.flatnonzero(((excess > _ROUGH) & harmful) | ((excess > _ROUGH_IF_EXTRA) & extra))
    shapes = detrended(windows[:, _SHAPE])
    shapes /= np.sqrt(energy(shapes))[:, None]
    apart = np.abs(rough[:, None] - np.arange(len(windows)))
    twins = (shapes[rough] @ shapes.T > _TWIN) & (apart > 0) & (apart <= _TWIN_REACH)
    return rough[~twins.any(axis=1)]


def spoilt_by_bursts(lead: np.ndarray, fs: float, peaks: np.ndarray, least_height: float) -> np.ndarray:
    """Those of the peaks that are such detections."""
    if len(peaks) < 3:
        return peaks[:0]
    rr = np.pad(np.diff(peaks), 1, mode="edge")
    extra = rr[:-1] + rr[1:] < _EXTRA * local_quantiles(rr[:-1], 8, 0.5)[0]
    extra[[0, -1]] = False
    blocks = np.array_split(np.arange(len(peaks)), -(-len(peaks) // _BLOCK))
    spoilt = [
        rows[
            _spoilt(
                cut(lead[None], fs, peaks[rows], _SPAN_S, _LENGTH, _CUTOFF_HZ)[:, 0],
                extra[rows],
                least_height,
            )
        ]
        for rows in blocks
    ]
    return peaks[np.concatenate(spoilt)]
