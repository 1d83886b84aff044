"""Find a recording's dominant beat without labels, and line every beat up with it."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ecgpipe.beats.windows import cut, detrended, energy, median
from ecgpipe.features.rhythm import Intervals

RATE = 250
START_S, STOP_S = -0.36, 0.48
CUTOFF_HZ = 40.0
_REACH = 10  # samples by which a beat may shift
_ANCHORS = 160
_SAME_SHAPE = 0.08
_GOLDEN = (5**0.5 - 1) / 2


def at(seconds: float) -> int:
    """The column of an aligned window that lies `seconds` after the R peak."""
    return round((seconds - START_S) * RATE)


QRS = slice(at(-0.08), at(0.1), 2)


@dataclass(frozen=True)
class Aligned:
    windows: np.ndarray
    """(beats, leads, samples at RATE)"""
    dominant: np.ndarray
    """(leads, samples at RATE)"""
    anchors: np.ndarray
    """A sample of the readable beats, which stands for them all."""
    members: np.ndarray
    """The anchors that have the dominant shape."""


def unlikeness(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """For each row of a and each of b: 0 if equal, 1 if unrelated, 2 if opposite."""
    return np.maximum(1 - 2 * (a @ b.T) / (energy(a)[:, None] + energy(b)), 0)


def _sample(rows: np.ndarray) -> np.ndarray:
    if len(rows) <= _ANCHORS:
        return rows
    # An even stride would meet only one kind of beat in bigeminy.
    return rows[np.unique((np.arange(_ANCHORS) * _GOLDEN % 1 * len(rows)).astype(int))]


def align(signal: np.ndarray, fs: float, peaks: np.ndarray, rr: Intervals, readable: np.ndarray) -> Aligned:
    """The dominant shape is the commonest among beats that are narrow and not premature.

    The plain median would be an ectopic beat, or a mixture, wherever half the beats are ectopic.
    """
    length = at(STOP_S) + 1
    span = (START_S - _REACH / RATE, STOP_S + _REACH / RATE)
    wide = cut(signal, fs, peaks, span, length + 2 * _REACH, CUTOFF_HZ)
    anchors = _sample(np.flatnonzero(readable) if readable.any() else np.arange(len(peaks)))

    shifted = sliding_window_view(wide, length, axis=2)  # (beats, leads, shifts, samples)
    shapes = detrended(shifted[anchors, :, _REACH, QRS])
    flat = shapes.reshape(len(anchors), -1)
    sharpness = energy(np.diff(shapes).reshape(len(anchors), -1)) / energy(flat)
    on_time = np.exp(3 * np.minimum(rr.before - rr.usual, 0) + np.minimum(rr.before - rr.slow, 0))
    vote = on_time[anchors] * np.minimum(sharpness / np.quantile(sharpness, 0.8), 1)
    unlike = unlikeness(flat, flat)
    seed = (np.exp(-unlike / _SAME_SHAPE) @ vote).argmax()
    alike = unlike[seed] <= max(_SAME_SHAPE, np.quantile(unlike[seed], 0.15))

    rough = median(shapes[alike])
    probes = np.zeros((*wide.shape[1:], 2 * _REACH + 1), np.float32)
    for shift in range(2 * _REACH + 1):
        probes[:, QRS.start + shift : QRS.stop + shift : QRS.step, shift] = rough
    best = (wide.reshape(len(peaks), -1) @ probes.reshape(-1, 2 * _REACH + 1)).argmax(axis=1)
    windows = shifted[np.arange(len(peaks)), :, best]
    windows -= median(windows[..., : at(0.3) : 5], axis=2)[..., None]
    return Aligned(windows, median(windows[anchors[alike]]), anchors, anchors[alike])


def qrs_bounds(beat: np.ndarray) -> tuple[int, int]:
    """The columns at which the QRS complex of one (leads, samples) beat begins and ends."""
    slope = np.sqrt(np.square(beat[:, 2:] - beat[:, :-2]).sum(axis=0))
    slope = np.pad(slope, 1)
    first, last = at(-0.14), at(0.18)
    steepest = slope[at(-0.08) : at(0.08)].max()
    # Calm must last 20 ms: the slope also passes through zero at the tip of each wave.
    calm = sliding_window_view(slope, 5).max(axis=1) < 0.09 * steepest
    steep = at(-0.08) + np.flatnonzero(slope[at(-0.08) : at(0.08)] >= 0.5 * steepest)
    before, after = np.flatnonzero(calm[first : steep[0]]), np.flatnonzero(calm[steep[-1] : last])
    return (first + int(before[-1]) + 4 if len(before) else first), (
        steep[-1] + int(after[0]) if len(after) else last
    )
