"""Find the single detections that a short burst of noise made or spoilt.

The quality check votes over several beats, which spares ectopic beats but also lets a burst of a second pass.
A detection in such a burst would look ventricular. Unlike a ventricular beat, it lies in rough signal, and
it has no twin: no other beat nearby has its shape.
"""

import numpy as np

from ecgpipe.beats.sliding import local_quantiles
from ecgpipe.beats.windows import cut, detrended, energy, median

SPAN_S, LENGTH, CUTOFF_HZ = (-0.32, 0.32), 81, 45.0
QRS, SHAPE = slice(30, 51), slice(8, 64)
BEATS_AT_ONCE = 1024

# Roughness is a share of the beats' height. It is compared with that of the calmer beats nearby.
NEIGHBOURS = 30
CALM_QUANTILE = 0.3
LEAST_ROUGHNESS = 1e-4
HARMLESS_ROUGHNESS = 0.018
TIMES_ROUGHER = 3.0

# A detection is an extra one if its two intervals add up to fewer usual intervals than this.
EXTRA_INTERVALS = 1.4
RHYTHM_NEIGHBOURS = 8
TIMES_ROUGHER_IF_EXTRA = 2.0

TWIN_LIKENESS, TWIN_REACH = 0.9, 40


def spoilt_by_bursts(lead: np.ndarray, fs: float, peaks: np.ndarray, least_height: float) -> np.ndarray:
    """Those of the peaks that are such detections. No beat counts as lower than `least_height`."""
    if len(peaks) < 3:
        return peaks[:0]
    rr = peaks[1:] - peaks[:-1]
    (usual,) = local_quantiles(np.concatenate([rr[:1], rr]), RHYTHM_NEIGHBOURS, 0.5)
    extra = np.zeros(len(peaks), bool)
    extra[1:-1] = rr[:-1] + rr[1:] < EXTRA_INTERVALS * usual[1:-1]
    blocks = -(-len(peaks) // BEATS_AT_ONCE)
    spoilt = []
    for block in range(blocks):
        own = slice(-(-block * len(peaks) // blocks), -(-(block + 1) * len(peaks) // blocks))
        windows = cut(lead[None], fs, peaks[own], SPAN_S, LENGTH, CUTOFF_HZ)[:, 0]
        spoilt.append(peaks[own][_without_twins(windows, _rough(windows, extra[own], least_height))])
    return np.concatenate(spoilt)


def _rough(windows: np.ndarray, extra: np.ndarray, least_height: float) -> np.ndarray:
    complexes = np.ascontiguousarray(windows[:, QRS].T)  # NumPy is quicker along the long axis.
    (height,) = local_quantiles(complexes.max(axis=0) - complexes.min(axis=0), NEIGHBOURS, 0.5)
    slopes = windows[:, 1:] - windows[:, :-1]
    bend = median(np.abs(slopes[:, 1:] - slopes[:, :-1]), axis=1)
    roughness = bend / np.where(height > 0, height, 1) + LEAST_ROUGHNESS
    excess = roughness / local_quantiles(roughness, NEIGHBOURS, CALM_QUANTILE)[0]
    harmful = roughness * height > HARMLESS_ROUGHNESS * np.maximum(height, least_height)
    return (((excess > TIMES_ROUGHER) & harmful) | ((excess > TIMES_ROUGHER_IF_EXTRA) & extra)).nonzero()[0]


def _without_twins(windows: np.ndarray, rows: np.ndarray) -> np.ndarray:
    if not len(rows):
        return rows
    shapes = detrended(windows[:, SHAPE])
    shapes /= np.sqrt(energy(shapes))[:, None]
    apart = np.abs(rows[:, None] - np.arange(len(windows)))
    twins = (shapes[rows] @ shapes.T > TWIN_LIKENESS) & (apart > 0) & (apart <= TWIN_REACH)
    return rows[~twins.any(axis=1)]
