"""The duration of the usual QRS complex, in stretches of a recording."""

import numpy as np

from ecgpipe.beats.windows import cut, energy, median
from ecgpipe.jit import kernel

_RATE = 250
_SPAN_S, _LENGTH, _CUTOFF_HZ = (-0.2, 0.2), 101, 40.0
_PEAK = 50  # The column of the R peak.
# The columns between which each slope is measured.
_BEFORE, _AFTER = ((np.arange(_LENGTH) + step).clip(0, _LENGTH - 1) for step in (-1, 1))
_NEAR_PEAK = 15
_SAMPLED_BEATS = 9
_CLEAN_LEAD = 0.6
_STEEP, _CALM = 0.4, 0.07  # Shares of the steepest slope.
_CALM_SAMPLES = 8  # Calm must last, because the slope also passes through zero at the tip of each wave.
_ABOVE_NOISE = 2.5  # In noise, calm is this many times the lower quartile of the slope.


def qrs_durations(signal: np.ndarray, fs: float, peaks: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Seconds, for the median beat of each group. A group is a row (first, stop) of positions in `peaks`.

    The complex lasts from its start in the earliest lead of `signal` to its end in the latest. It is NaN
    where every lead is noisy.
    """
    shares = (np.arange(_SAMPLED_BEATS) + 0.5) / _SAMPLED_BEATS
    sampled = peaks[groups[:, :1] + (shares * (groups[:, 1:] - groups[:, :1])).astype(int)]
    beats = cut(signal, fs, sampled.ravel(), _SPAN_S, _LENGTH, _CUTOFF_HZ)
    beats = beats.astype(np.float64).reshape(*sampled.shape, len(signal), _LENGTH)
    slopes = (beats.take(_AFTER, axis=3) - beats.take(_BEFORE, axis=3)) / (_AFTER - _BEFORE)
    usual = median(slopes, axis=1)
    # The median of noisy beats keeps little of their energy. Such a lead is left out.
    clean = energy(usual) > _CLEAN_LEAD * median(energy(slopes), axis=1)
    usual *= clean[..., None]
    steepness = np.sqrt(np.square(usual).sum(axis=1))
    steepest = steepness[:, _PEAK - _NEAR_PEAK : _PEAK + _NEAR_PEAK].max(axis=1)
    widths = _widths(steepness, steepest, np.sort(steepness, axis=1)[:, _LENGTH // 4])
    return np.where(usual.any(axis=(1, 2)), widths / _RATE, np.nan)


@kernel
def _widths(steepness: np.ndarray, highest: np.ndarray, noise: np.ndarray) -> np.ndarray:
    widths = np.empty(len(steepness))
    for row in range(len(steepness)):
        own, steepest = steepness[row], highest[row]
        calm = max(_CALM * steepest, min(_ABOVE_NOISE * noise[row], _STEEP * steepest))
        widths[row] = 1
        for way in (-1, 1):
            edge = _PEAK
            for step in range(_NEAR_PEAK):
                if own[_PEAK + way * step] >= _STEEP * steepest:
                    edge = _PEAK + way * step
            at = edge
            while 0 < at < _LENGTH - 1 and abs(at - edge) < _CALM_SAMPLES:
                at += way
                if own[at] >= calm:
                    edge = at
            widths[row] += abs(edge - _PEAK)
    return widths
