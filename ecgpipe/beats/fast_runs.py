"""Recognise runs of fast, narrow beats, as in an infant or a supraventricular tachycardia.

Such beats come sooner than the refractory period allows, and leave no room for the weak peaks from which
the noise level is taken. Noise has close peaks too, but not many in a row that are regular and alike.
"""

import numpy as np

from ecgpipe.jit import kernel

FEWEST_BEATS = 10
SHORTEST_RR_S, LONGEST_RR_S = 0.14, 0.4
LEAST_SHARPNESS = 0.55

# Each beat may differ this much from the one before. The first three are ratios of smaller to larger.
RR_RATIO = 0.78
STRENGTH_RATIO = 0.6
SHARPNESS_RATIO = 0.86
UPRIGHTNESS_CHANGE = 0.3

# Once a run is recognised, it takes in the peaks beside it that pass these looser limits.
EXTENSION_RR_RATIO = 0.62
EXTENSION_STRENGTH = 0.5


@kernel
def _within(ratio: float, one: float, other: float) -> bool:
    return min(one, other) > ratio * max(one, other)


@kernel
def _extend_runs(time: np.ndarray, strength: np.ndarray, fast: np.ndarray, way: int) -> None:
    """Carry each run on, forwards or backwards, through noisy or ectopic beats that keep its pace."""
    pace = least = 0.0
    for n in range(1, len(time)):
        i = n if way > 0 else len(time) - 1 - n
        if fast[i - way]:
            rr = abs(time[i] - time[i - way])
            if fast[i]:
                pace, least = rr, EXTENSION_STRENGTH * min(strength[i], strength[i - way])
            else:
                fast[i] = _within(EXTENSION_RR_RATIO, rr, pace) and strength[i] > least


@kernel
def in_fast_runs(
    time: np.ndarray, strength: np.ndarray, sharpness: np.ndarray, uprightness: np.ndarray
) -> np.ndarray:
    """Which candidates belong to such a run."""
    fast = np.empty(len(time), np.bool_)
    first = 0
    for i in range(len(time)):
        fast[i] = False
        if i == 0:
            continue
        rr = time[i] - time[i - 1]
        follows = (
            _within(STRENGTH_RATIO, strength[i], strength[i - 1])
            & _within(SHARPNESS_RATIO, sharpness[i], sharpness[i - 1])
            & (abs(uprightness[i] - uprightness[i - 1]) < UPRIGHTNESS_CHANGE)
            & (sharpness[i] > LEAST_SHARPNESS)
            & (rr > SHORTEST_RR_S)
            & (rr < LONGEST_RR_S)
        )
        if not follows:
            first = i
        elif i - first > 1 and not _within(RR_RATIO, rr, time[i - 1] - time[i - 2]):
            first = i - 1
        elif i - first + 1 >= FEWEST_BEATS:
            for k in range(i + 1 - FEWEST_BEATS, i + 1):
                fast[k] = True
    for way in (1, -1):
        _extend_runs(time, strength, fast, way)
    return fast
