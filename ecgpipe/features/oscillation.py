"""How each second of a lead oscillates. It needs no beats, since ventricular fibrillation has none.

A conducted rhythm is a train of sharp spikes with rest between them. A ventricular tachyarrhythmia is a
smooth, fast wave that never rests, and noise is neither smooth nor repetitive. The measures are indifferent to
scale and polarity, and read nothing above 24 Hz, so that they hold across recorders.
"""

import numpy as np

from ecgpipe.beats.windows import cut
from ecgpipe.jit import kernel

RATE = 64
_CUTOFF_HZ = 24.0
_LEAK = 0.92  # Each of two high-pass filters forgets this slowly, which removes what is below about 1 Hz.
_REACHES_S = (1, 3)  # A second is judged with this many seconds on either side, once for each.
_LAGS = 80  # The slowest rhythm whose repetition is seen has 48 beats a minute.
_SHORTEST_PERIOD = 7
_SLOWEST_PERIOD = 32  # A wide rhythm below 120 a minute is more often conducted or paced than ventricular.
_NEARLY_BEST = 0.85  # The first repetition that is this good is the period, and later ones are its multiples.
_SHAPE_LAGS = (2, 4, 6, 9, 12)
_TINY = 1e-30
LARGEST_SIZE = 1e4  # Times the usual size. Clipping there keeps the sums within float32.

_WAVES = ("wave", "slope", "bend")
_SUMS = ("root", "size", "square", "cube", "fourth")
_ROOT, _SIZE, _SQUARE, _CUBE, _FOURTH = range(5)
# The kernel writes the measures in this order. It leaves the logarithms to NumPy, which is faster at them.
_LOGARITHMS = (
    *(f"{wave}_{what}" for wave in _WAVES for what in ("kurtosis", "fill", "rest", "steadiness")),
    "frequency",
    "sharpness",
    "wave_period",
    "spike_period",
    "half_period",
)
_PLAIN = (
    "wave_skew",
    "slope_skew",
    "wave_repeats",
    "spike_repeats",
    "wave_opposes",
    "slow_and_regular",
    *(f"likeness_after_{round(1000 * lag / RATE)}_ms" for lag in _SHAPE_LAGS),
)
_MEASURES = (*_LOGARITHMS, *_PLAIN)
_COUNT = len(_MEASURES)
NAMES = [f"{name}_over_{2 * reach + 1}_s" for reach in _REACHES_S for name in _MEASURES]


def slopes_by_second(lead: np.ndarray, fs: float) -> np.ndarray:
    """float32 (whole seconds, RATE): the lead's slope, which is zero where samples are missing."""
    starts = np.rint(np.arange(int(len(lead) / fs)) * fs).astype(np.int64)
    return np.diff(cut(lead[None], fs, starts, (0.0, 1.0), RATE + 1, _CUTOFF_HZ)[:, 0])


def usual_size(rows: np.ndarray) -> np.float32:
    """The median over the rows that are not flat of their largest size. One absurd sample does not move it."""
    sizes = np.abs(rows).max(axis=1)
    sizes = np.sort(sizes[sizes > 0])
    return sizes[len(sizes) // 2] if len(sizes) else np.float32(1)


def oscillation_features(slopes: np.ndarray) -> np.ndarray:
    """float32 (seconds, NAMES) from `slopes_by_second`. The row of a flat or missing second is NaN."""
    seconds, slope = len(slopes), slopes.ravel() / usual_size(slopes)
    np.clip(slope, -LARGEST_SIZE, LARGEST_SIZE, out=slope)
    waves = np.zeros((len(_WAVES) + 1, len(slope) + _LAGS), np.float32)
    _filter(slope, waves)
    sums, lagged = np.empty((seconds, len(_WAVES), len(_SUMS))), np.empty((seconds, 2, _LAGS), np.float32)
    _sum_each_second(waves, sums, lagged)
    measures = np.empty((seconds, len(_REACHES_S), _COUNT), np.float32)
    for scale, reach in enumerate(_REACHES_S):
        _measure(sums, lagged, reach, measures[:, scale])
    logarithms = measures[..., : len(_LOGARITHMS)]
    np.log(logarithms + np.float32(_TINY), out=logarithms)
    features = measures.reshape(seconds, -1)
    features[~slopes.any(axis=1)] = np.nan
    return features


@kernel
def _filter(slope: np.ndarray, waves: np.ndarray) -> None:
    """Fills four rows: the wave without its baseline, its slope, its bend, and the envelope of its spikes."""
    level = wave = before = bend_before = envelope = mean_envelope = 0.0
    for i in range(len(slope)):
        step = slope[i] - (1 - _LEAK) * level
        level += step
        wave = _LEAK * wave + step
        bend = step - before
        envelope = (envelope + abs(bend) + abs(bend_before)) / 2
        mean_envelope += (1 - _LEAK) / 2 * (envelope - mean_envelope)
        if abs(level) + abs(wave) + mean_envelope < _TINY:  # Denormal numbers would be very slow.
            level = wave = envelope = mean_envelope = 0.0
        waves[0, i], waves[1, i], waves[2, i], waves[3, i] = wave, step, bend, envelope - mean_envelope
        before, bend_before = step, bend


@kernel
def _sum_each_second(waves: np.ndarray, sums: np.ndarray, lagged: np.ndarray) -> None:
    for second in range(len(sums)):
        start = second * RATE
        for row in range(3):
            own = waves[row, start : start + RATE]
            root = size = square = cube = fourth = 0.0
            for i in range(RATE):
                value = np.float64(own[i])
                root += np.sqrt(abs(own[i]))
                size += abs(value)
                square += value * value
                cube += value * value * value
                fourth += value * value * value * value
            total = sums[second, row]
            total[_ROOT], total[_SIZE], total[_SQUARE], total[_CUBE], total[_FOURTH] = (
                root,
                size,
                square,
                cube,
                fourth,
            )
        for kind in range(2):
            own = waves[3 * kind, start : start + RATE + _LAGS]
            for lag in range(_LAGS):
                product = np.float32(0)
                for i in range(RATE):
                    product += own[i] * own[np.uint64(i + lag)]
                lagged[second, kind, lag] = product


@kernel
def _repetition(likeness: np.ndarray) -> tuple[float, int]:
    """How well a signal repeats at best, and after how many samples it first does nearly that well."""
    first = _SHORTEST_PERIOD
    while first < _LAGS - 1 and likeness[first] < likeness[first - 1]:
        first += 1
    best = likeness[first]
    for lag in range(first, _LAGS):
        best = max(best, likeness[lag])
    lag = first
    while lag < _LAGS - 1 and (
        likeness[lag] < best - (1 - _NEARLY_BEST) * abs(best) or likeness[lag + 1] > likeness[lag]
    ):
        lag += 1
    return min(best, 1.0), lag


@kernel
def _measure(sums: np.ndarray, lagged: np.ndarray, reach: int, out: np.ndarray) -> None:
    seconds = len(sums)
    width = min(2 * reach + 1, seconds)
    mean, likeness = np.empty((3, 5)), np.empty((2, _LAGS), np.float32)
    for second in range(seconds):
        first = max(0, min(second - reach, seconds - width))
        row = out[second]
        for wave in range(3):
            for kind in range(5):
                total = 0.0
                for near in range(first, first + width):
                    total += sums[near, wave, kind]
                mean[wave, kind] = total / (width * RATE) + _TINY * _TINY
            weakest = np.inf
            for near in range(first, first + width):
                weakest = min(weakest, sums[near, wave, _SQUARE] / RATE)
            square = mean[wave, _SQUARE]
            row[4 * wave] = mean[wave, _FOURTH] / square**2
            row[4 * wave + 1] = mean[wave, _SIZE] ** 2 / square
            row[4 * wave + 2] = mean[wave, _ROOT] ** 2 / mean[wave, _SIZE]
            row[4 * wave + 3] = weakest / square + 0.01
        for kind in range(2):
            own = likeness[kind]
            own[:] = 0
            for near in range(first, first + width):
                for lag in range(_LAGS):
                    own[lag] += lagged[near, kind, lag]
            scale = np.float32(1 / (own[0] + _TINY))
            for lag in range(_LAGS):
                own[lag] *= scale
            row[19 + kind], row[14 + kind] = _repetition(own)
        trough = 1
        while trough < _LAGS - 1 and likeness[0, trough + 1] < likeness[0, trough]:
            trough += 1
        row[12], row[13] = mean[1, _SQUARE] / mean[0, _SQUARE], mean[2, _SQUARE] / mean[1, _SQUARE]
        row[16], row[21] = trough, max(likeness[0, trough], -1)
        row[22] = max(-1, min((row[14] - _SLOWEST_PERIOD) / 3, 1)) * max(row[19], 0) ** 2
        for wave in range(2):
            row[17 + wave] = abs(mean[wave, _CUBE]) / np.sqrt(mean[wave, _FOURTH] * mean[wave, _SQUARE])
        for column, lag in enumerate(_SHAPE_LAGS):
            row[23 + column] = max(-1, min(likeness[0, lag], 1))
