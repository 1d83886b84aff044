"""Find the pauses in a lead, and tell them from a loose electrode where the signal allows.

In a pause the lead stays quiet but alive: it keeps its baseline and its slight noise, and perhaps P waves.
A loose electrode jumps, picks up noise, sticks at the limit of the amplifier, or goes dead flat.
"""

from typing import NamedTuple

import numpy as np

from ecgpipe.beats.matching import outside
from ecgpipe.beats.sliding import runs
from ecgpipe.beats.windows import cut, detrended, median

SHORTEST_PAUSE_S = 3.0
T_WAVE_S, QRS_S = 0.6, 0.15  # A beat's own waves reach this far after and before its peak.
NEIGHBOURS = 8  # This many readable beats on each side set the scale.

# The lead is judged in overlapping cells, without muscle noise and without each cell's trend.
CELL_S, CELL_VALUES, CUTOFF_HZ = 0.24, 25, 30.0
CELL_EVERY_S = 0.15
CELLS_AT_ONCE = 1 << 14

# These are multiples of the height of the beats nearby.
QUIET = 0.45
SURELY_QUIET = 0.3
QUIET_WITH_DETECTIONS = 0.2  # An unreadable detection that is higher than this may be a beat.
BASELINE_SHIFT = 1.5
RAIL_SHIFT = 0.75

DEAD = 0.15  # A lead is dead if its noise falls to this share of the noise between the beats.
DEAD_SHARE = 0.25  # This share of the cells must be dead.
BACKGROUND_BEFORE_S = 0.3


class Pause(NamedTuple):
    """From the beat before to the beat after, in samples. Where there is none, the quiet signal's edge."""

    start: int
    stop: int
    may_be_loose_lead: bool


@np.errstate(all="ignore")  # Absurd values overflow, and then no cell is quiet.
def find_pauses(lead: np.ndarray, fs: float, peaks: np.ndarray, unreadable: np.ndarray) -> list[Pause]:
    """The stretches of 3 s or more with no beat, in order. Noise and missing samples are no pause.

    `peaks` and `unreadable` are what `detect_beats` and `unreadable_spans` found in the lead.
    """
    beats = peaks[outside(peaks, unreadable)]
    if not len(beats):
        return []
    edges = np.concatenate([[0], beats, [len(lead)]])
    pauses = []
    for n in np.flatnonzero(edges[1:] - edges[:-1] >= SHORTEST_PAUSE_S * fs):
        around = beats[max(n - NEIGHBOURS, 0) : n + NEIGHBOURS]
        pauses += _pauses_between(lead, fs, int(edges[n]), int(edges[n + 1]), around, peaks)
    return pauses


def _cells(lead: np.ndarray, fs: float, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's height, and its roughness, which measures the noise."""
    heights, roughness = [], []
    for first in range(0, len(centres), CELLS_AT_ONCE):
        some = centres[first : first + CELLS_AT_ONCE]
        cells = cut(lead[None], fs, some, (-CELL_S / 2, CELL_S / 2), CELL_VALUES, CUTOFF_HZ)[:, 0]
        heights.append(np.ptp(detrended(cells), axis=1))
        roughness.append(median(abs(np.diff(cells, 2)), axis=1))
    return np.concatenate(heights), np.concatenate(roughness)


def _pauses_between(
    lead: np.ndarray, fs: float, start: int, stop: int, around: np.ndarray, peaks: np.ndarray
) -> list[Pause]:
    """The pauses between two readable beats, or between one and an end of the recording."""
    height = median(_cells(lead, fs, around)[0])
    before_beats = np.maximum(around - round(BACKGROUND_BEFORE_S * fs), 0)
    noise = median(_cells(lead, fs, before_beats)[1])
    baseline = median(np.nan_to_num(lead[before_beats].astype(float)))

    step, reach = round(CELL_EVERY_S * fs), round(CELL_S / 2 * fs)
    centres = np.arange(start + round(T_WAVE_S * fs) + reach, stop - round(QRS_S * fs) - reach, step)
    heights, roughness = _cells(lead, fs, centres)
    shift = abs(lead[centres] - baseline) / height
    dead = roughness <= DEAD * noise
    detected = peaks.searchsorted(centres + step) > peaks.searchsorted(centres - step)
    quiet = heights < np.where(detected, QUIET_WITH_DETECTIONS, QUIET) * height
    quiet &= np.isfinite(shift) & ~(dead & (shift > RAIL_SHIFT))

    pauses = []
    for first, last in runs(quiet):
        begins = start if first == 0 else int(centres[first])
        ends = stop if last == len(centres) else int(centres[last - 1])
        if ends - begins >= SHORTEST_PAUSE_S * fs:
            own = slice(first, last)
            between_beats = 0 < start == begins and ends == stop < len(lead)
            alive = dead[own].mean() < DEAD_SHARE and shift[own].max() < BASELINE_SHIFT
            empty = not detected[own].any() and heights[own].max() < SURELY_QUIET * height
            pauses.append(Pause(begins, ends, not (between_beats and alive and empty)))
    return pauses
