"""Each beat's timing against the sinus rhythm, which changes gradually where ectopy starts at once.

Intervals are natural logarithms, as in rhythm.py.
"""

import math

import numpy as np

from ecgpipe.beats.sliding import local_quantiles, running_median
from ecgpipe.features.rhythm import Intervals, dominant_pairs, neighbour
from ecgpipe.features.vectors import nearby_mean
from ecgpipe.jit import kernel

_MEDIAN_OF = 5  # It hides single early beats and pauses, and keeps a step as sharp as it was.
_FOLLOWS = 0.6  # The share of a gradual change that the sinus interval takes over at each beat.
_ABRUPT = 0.16
_FORGETS = 0.002  # For each beat of a run, so that a lasting change becomes the new sinus rhythm.
_ONSET_BEATS, _ONSET_STEP, _OFFSET_WITHIN = 3, 0.25, 0.2
_TACHYCARDIA_STARTS, _TACHYCARDIA_ENDS = math.log(0.55), math.log(0.6)
_LARGEST_ONSET = 1.0
_LINEAR_BELOW = 0.1  # Larger changes are compressed, so that slight prematurity still counts.
_STEP_BEATS, _SMALL_STEPS, _LARGE_STEPS, _LEAST_STEP = 8, 0.3, 0.75, 0.01
_STEADY_WITHIN, _STEADY_BEATS = 0.05, 32
_LEAST_WEIGHT = 1e-3


@kernel
def _sinus_interval(intervals: np.ndarray) -> np.ndarray:
    """What the intervals so far lead one to expect. It holds its level through a run that starts abruptly."""
    expected, level = np.empty(len(intervals)), intervals[0]
    for i in range(len(intervals)):
        expected[i] = level
        level += _FOLLOWS * (intervals[i] - level) if intervals[i] > level - _ABRUPT else -_FORGETS
    return expected


@kernel
def tachycardia_onset(usual: np.ndarray, measured: np.ndarray) -> np.ndarray:
    """During a tachycardia that started abruptly, how much shorter the interval is than before it; else 0."""
    onset, level, running = np.zeros(len(usual), np.float32), 0.0, False
    for i in range(_ONSET_BEATS, len(usual)):
        running = running and usual[i] < min(level - _OFFSET_WITHIN, _TACHYCARDIA_ENDS)
        if not running and usual[i] < min(usual[i - _ONSET_BEATS] - _ONSET_STEP, _TACHYCARDIA_STARTS):
            # Behind unreadable signal the rate may have changed gradually.
            level, running = usual[i - _ONSET_BEATS], True
            for beat in range(i - _ONSET_BEATS, i + 1):
                running = running and measured[beat]
        if running:
            onset[i] = min(level - usual[i], _LARGEST_ONSET)
    return onset


def timing_features(rr: Intervals, dominant: np.ndarray) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The inputs, and how early each beat is: 0 if it is on time, and else negative.

    `dominant` says which beats have the dominant shape.
    """
    beats, pairs = np.arange(len(dominant)), dominant_pairs(dominant)
    own = rr.before[pairs]
    current = running_median(own, _MEDIAN_OF)
    steps = local_quantiles(np.abs(own - neighbour(own, -1)), _STEP_BEATS, _SMALL_STEPS, _LARGE_STEPS)
    levels = (current, _sinus_interval(current), _sinus_interval(current[::-1].copy())[::-1], *steps)
    current, past, future, small_step, large_step = (np.interp(beats, pairs, level) for level in levels)
    step, next_step = rr.before - neighbour(rr.before, -1), rr.after - rr.before
    changes = {
        "rr_to_past_sinus": rr.before - past,
        "rr_to_future_sinus": rr.before - future,
        "rr_to_current": rr.before - current,
        "rr_after_to_current": rr.after - current,
        "rr_step": step,
    }
    paired = dominant & neighbour(dominant, -1)
    named = {
        **{name: np.arcsinh(change / _LINEAR_BELOW) for name, change in changes.items()},
        "rr_pause_surprise": np.arcsinh(next_step / (small_step + _LEAST_STEP) / 2),
        "rr_large_steps": np.log(large_step + _LEAST_STEP),
        "rr_steady_share": nearby_mean(np.abs(step) < _STEADY_WITHIN, paired + _LEAST_WEIGHT, _STEADY_BEATS),
        "rr_before_measured": rr.before_measured,
        "rr_after_measured": rr.after_measured,
    }
    return named, np.minimum(rr.before - np.maximum(np.minimum(past, future), rr.usual), 0)
