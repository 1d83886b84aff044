"""Find a recording's dominant beat without labels, and line every beat up with it."""

from dataclasses import dataclass

import numpy as np

from ecgpipe.beats.windows import cut, detrended, energy, median
from ecgpipe.features.rhythm import Intervals
from ecgpipe.features.vectors import quantile
from ecgpipe.jit import kernel

RATE = 250
START_S, STOP_S = -0.36, 0.48
CUTOFF_HZ = 40.0


def at(seconds: float) -> int:
    """The column of an aligned window that lies `seconds` after the R peak."""
    return round((seconds - START_S) * RATE)


LENGTH = at(STOP_S) + 1
QRS = slice(at(-0.08), at(0.1), 2)
_QRS_START, _QRS_STEP = QRS.start, QRS.step
_BASELINE = slice(0, at(0.3), 5)
_LARGEST_SHIFT = 10  # samples
_SAMPLED_BEATS = 160
_GOLDEN = (5**0.5 - 1) / 2
_SAME_SHAPE, _FEWEST_ALIKE = 0.08, 0.15  # An unlikeness, and a share of the sample.
_PREMATURE_PENALTY = 3
_NARROW_QUANTILE = 0.8

_EARLIEST_ONSET, _LATEST_END = at(-0.14), at(0.18)
_CORE_START, _CORE_STOP = at(-0.08), at(0.08)
_STEEP, _FLAT = np.float32(0.5), np.float32(0.09)  # Shares of the steepest slope.
_FLAT_SAMPLES = 5  # The slope also passes through zero at the tip of each wave, but not for this long.


@dataclass(frozen=True)
class Aligned:
    windows: np.ndarray
    """(beats, leads, samples at RATE)"""
    dominant: np.ndarray
    """(leads, samples at RATE)"""
    anchors: np.ndarray
    """A sample of the readable beats, which stands for them all."""
    members: np.ndarray
    """The beats of that sample that have the dominant shape."""


@kernel
def _to_unlikeness(products: np.ndarray, row_energy: np.ndarray, column_energy: np.ndarray) -> None:
    for i in range(len(row_energy)):
        for j in range(len(column_energy)):
            likeness = np.float32(2) * products[i, j] / (row_energy[i] + column_energy[j])
            products[i, j] = max(np.float32(1) - likeness, np.float32(0))


def unlikeness(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """For each row of a and each of b: 0 if equal, 1 if unrelated, 2 if opposite."""
    table = a @ b.T
    _to_unlikeness(table, energy(a), energy(b))
    return table


def _sample(rows: np.ndarray) -> np.ndarray:
    if len(rows) <= _SAMPLED_BEATS:
        return rows
    # An even stride would meet only one kind of beat in bigeminy.
    return rows[np.unique((np.arange(_SAMPLED_BEATS) * _GOLDEN % 1 * len(rows)).astype(int))]


@kernel
def _shift_to_match(wide: np.ndarray, template: np.ndarray, windows: np.ndarray) -> None:
    """Fill `windows` with the part of each wide window whose QRS complex best matches the template."""
    match = np.empty(2 * _LARGEST_SHIFT + 1, np.float32)
    for beat in range(len(wide)):
        match[:] = 0
        for lead in range(len(template)):
            for i in range(template.shape[1]):
                values, weight = wide[beat, lead, _QRS_START + i * _QRS_STEP :], template[lead, i]
                for shift in range(2 * _LARGEST_SHIFT + 1):
                    match[shift] += weight * values[shift]
        best = 0
        for shift in range(1, len(match)):  # numba's argmax is slow to compile and to load.
            best = shift if match[shift] > match[best] else best
        for lead in range(len(template)):
            values = wide[beat, lead, best:]
            for i in range(LENGTH):
                windows[beat, lead, i] = values[i]


def align(signal: np.ndarray, fs: float, peaks: np.ndarray, rr: Intervals, readable: np.ndarray) -> Aligned:
    """The dominant shape is the commonest among beats that are narrow and not premature.

    The plain median would be an ectopic beat, or a mixture, wherever half the beats are ectopic.
    """
    span = (START_S - _LARGEST_SHIFT / RATE, STOP_S + _LARGEST_SHIFT / RATE)
    wide = cut(signal, fs, peaks, span, LENGTH + 2 * _LARGEST_SHIFT, CUTOFF_HZ)
    anchors = _sample(np.flatnonzero(readable) if readable.any() else np.arange(len(peaks)))

    shapes = detrended(wide[..., _LARGEST_SHIFT:][..., QRS][anchors])
    flat = shapes.reshape(len(anchors), -1)
    sharpness = energy((shapes[..., 1:] - shapes[..., :-1]).reshape(len(anchors), -1)) / energy(flat)
    early = _PREMATURE_PENALTY * np.minimum(rr.before - rr.usual, 0) + np.minimum(rr.before - rr.slow, 0)
    vote = np.exp(early[anchors]) * np.minimum(sharpness / quantile(sharpness, _NARROW_QUANTILE), 1)
    unlike = unlikeness(flat, flat)
    from_commonest = unlike[(np.exp(unlike / -_SAME_SHAPE) @ vote).argmax()]
    alike = from_commonest <= max(_SAME_SHAPE, quantile(from_commonest, _FEWEST_ALIKE))

    windows = np.empty((*wide.shape[:2], LENGTH), np.float32)
    _shift_to_match(wide, median(shapes[alike]), windows)
    windows -= median(windows[..., _BASELINE], axis=2)[..., None]
    return Aligned(windows, median(windows[anchors[alike]]), anchors, anchors[alike])


@kernel
def _bounds(slope: np.ndarray, steepest: np.float32) -> tuple[int, int]:
    first, last = _CORE_START, _CORE_STOP - 1
    while slope[first] < _STEEP * steepest:
        first += 1
    while slope[last] < _STEEP * steepest:
        last -= 1
    onset, end, flat_for = _EARLIEST_ONSET, _LATEST_END, 0
    for i in range(_EARLIEST_ONSET, _LATEST_END + _FLAT_SAMPLES - 1):
        flat_for = flat_for + 1 if slope[i] < _FLAT * steepest else 0
        flat_from = i - _FLAT_SAMPLES + 1
        if flat_for >= _FLAT_SAMPLES and flat_from < first:
            onset = i
        if flat_for >= _FLAT_SAMPLES and flat_from >= last:
            end = min(end, flat_from)
    return onset, end


def qrs_bounds(beat: np.ndarray) -> tuple[int, int]:
    """The columns at which the QRS complex of one (leads, samples) beat begins and ends."""
    slope = np.zeros(beat.shape[1], np.float32)
    slope[1:-1] = np.sqrt(np.square(beat[:, 2:] - beat[:, :-2]).sum(axis=0))
    return _bounds(slope, slope[_CORE_START:_CORE_STOP].max())
