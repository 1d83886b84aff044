"""Find where the input steps from level to level, as it does when an electrode is loose.

An ECG rests only at its baseline. A loose electrode rests at the amplifier's upper and lower limits, or at
any level between, and its jumps can look like beats.
"""

import numpy as np

from ecgpipe.jit import kernel

STRIDE_S = 0.025
WINDOW_VALUES = 80
RESTING_SHARE = 0.55

# These are shares of the window's range. A wandering baseline changes as slowly, but makes no jump.
RESTING_CHANGE = 0.01
RESTING_SPREAD = 0.22
LEAST_JUMP = 0.4

# One step is a moving electrode or a calibration pulse. It takes several windows close together.
STEPPING_WINDOWS = 3
WITHIN_WINDOWS = 6


def stepping_spans(lead: np.ndarray, fs: float) -> np.ndarray:
    """Rows of (start, stop) samples, which may overlap."""
    stride = round(STRIDE_S * fs)
    stepping = _stepping_windows(lead[::stride].astype(np.float64)).nonzero()[0]
    first, last = stepping[: 1 - STEPPING_WINDOWS], stepping[STEPPING_WINDOWS - 1 :]
    return np.array([first, last + 1]).T[last - first < WITHIN_WINDOWS] * (WINDOW_VALUES * stride)


@kernel
def _stepping_windows(values: np.ndarray) -> np.ndarray:
    """Whether each window often rests, at levels that lie far apart, and jumps between them."""
    stepping = np.empty(len(values) // WINDOW_VALUES, np.bool_)
    for n in range(len(stepping)):
        window = values[n * WINDOW_VALUES :]
        high = low = window[0]
        for i in range(WINDOW_VALUES):
            high, low = max(high, window[i]), min(low, window[i])
        count = total = squares = jump = 0.0
        for i in range(1, WINDOW_VALUES):
            change = abs(window[i] - window[i - 1])
            rests = change < RESTING_CHANGE * (high - low)
            level = (window[i] - low) * rests
            count, total, squares = count + rests, total + level, squares + level * level
            jump = max(jump, change)
        spread = np.sqrt(squares / count - (total / count) ** 2)
        stepping[n] = (
            count > RESTING_SHARE * WINDOW_VALUES
            and spread > RESTING_SPREAD * (high - low)
            and jump > LEAST_JUMP * (high - low)
        )
    return stepping
