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
def on_square_pulses(slope: np.ndarray, places: np.ndarray, rate: float) -> np.ndarray:
    """Which of the candidate peaks at `places` lie on a pulse. `slope` is the signal's derivative."""
    found = np.empty(len(places), np.bool_)
    reach = int(EDGE_REACH_S * rate)
    for n in range(len(places)):
        edge = places[n]
        for i in range(max(edge - reach, 0), min(edge + reach + 1, len(slope))):
            edge = i if abs(slope[i]) > abs(slope[edge]) else edge
        level = abs(slope[edge]) > STEEPEST_SHARE * abs(_jump(slope, edge))
        still, top = True, False
        for way in range(-1, 2 * level, 2):
            side = _follow_level(slope, edge, way, rate)
            level, still, top = level & side[0], still & side[1], top | side[2]
        found[n] = level and (still or top)
    return found
