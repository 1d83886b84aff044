"""Recognise the square calibration pulses that ECG machines add to a recording.

A pulse jumps at once from one level to another, stays there, and jumps back. No heart does that.
"""

import numpy as np

from ecgpipe.jit import kernel

EDGE_REACH_S = 0.12  # An edge is looked for this far from a candidate peak.
SHORTEST_LEVEL_S = 0.06
LONGEST_PULSE_S = 1.0
LEVEL_TOLERANCE = 0.1  # A level may stray by this share of the pulse's height.
RETURN_TOLERANCE = 0.2
STEEPEST_SHARE = 0.45  # One sample makes at least this share of the jump. A wide QRS rises more slowly.


@kernel
def _jump(slope: np.ndarray, at: int) -> float:
    """The change over three samples, which is as far as filtering spreads an edge."""
    total = 0.0
    for i in range(max(at - 1, 0), min(at + 2, len(slope))):
        total += slope[i]
    return total


@kernel
def _follow_level(slope: np.ndarray, edge: int, way: int, rate: float) -> tuple[bool, bool, bool]:
    """What the signal does on one side of an edge.

    The answers are whether it is level, whether it is perfectly still, and whether the level is a pulse's
    top, which ends in the opposite jump or with the recording.
    """
    height = _jump(slope, edge)
    shortest = int(SHORTEST_LEVEL_S * rate + 0.5)
    drift, still = 0.0, 0
    for held in range(int(LONGEST_PULSE_S * rate)):
        at = edge + way * (held + 2)
        if not 0 <= at < len(slope):
            return True, still == held, held >= shortest
        drift += slope[at]
        still += (slope[at] == 0) & (still == held)
        if abs(drift) > LEVEL_TOLERANCE * abs(height):
            left = drift - slope[at] + _jump(slope, at + way) + height
            return held >= shortest, still >= shortest, abs(left) < RETURN_TOLERANCE * abs(height)
    return True, still >= shortest, False


@kernel
def _mark_sudden(slope: np.ndarray, sudden: np.ndarray) -> None:
    """A quick first test, which nearly all samples fail: a jump, with two level samples on each side."""
    for i in range(len(slope) - 6):
        before = max(abs(slope[i + 1]), abs(slope[i + 1] + slope[i]))
        after = max(abs(slope[i + 5]), abs(slope[i + 5] + slope[i + 6]))
        jump = abs(slope[i + 2] + slope[i + 3] + slope[i + 4])
        steep = abs(slope[i + 3]) > np.float32(STEEPEST_SHARE) * jump
        sudden[i + 3] = steep & (max(before, after) < np.float32(LEVEL_TOLERANCE) * jump)


@kernel
def _is_pulse_edge(slope: np.ndarray, edge: int, rate: float) -> bool:
    level, still, top = True, True, False
    for way in range(-1, 2, 2):
        side = _follow_level(slope, edge, way, rate)
        level, still, top = level & side[0], still & side[1], top | side[2]
    return level and (still or top)


def off_square_pulses(slope: np.ndarray, places: np.ndarray, rate: float) -> np.ndarray:
    """The candidate peaks at `places`, less those whose steepest slope nearby is a pulse's edge."""
    sudden = np.zeros(len(slope), bool)
    _mark_sudden(slope, sudden)
    edges = sudden.nonzero()[0]
    if not len(edges):
        return places
    kept = np.ones(len(places), bool)
    _drop_on_edges(slope, edges, places, rate, kept)
    return places[kept]


@kernel
def _drop_on_edges(
    slope: np.ndarray, edges: np.ndarray, places: np.ndarray, rate: float, kept: np.ndarray
) -> None:
    reach, first = int(EDGE_REACH_S * rate), 0
    for e in range(len(edges)):
        edge = edges[e]
        if not _is_pulse_edge(slope, edge, rate):
            continue
        while first < len(places) and places[first] < edge - reach:
            first += 1
        for n in range(first, len(places)):
            if places[n] > edge + reach:
                break
            steeper = False
            for i in range(max(places[n] - reach, 0), min(places[n] + reach + 1, len(slope))):
                steeper |= abs(slope[i]) > abs(slope[edge])
            kept[n] &= steeper
