"""What tells atrial fibrillation and flutter from other rhythms, in windows of one lead.

In fibrillation the intervals are irregular without a pattern, and no P wave keeps its place before the QRS
complex. Ectopy is irregular too, but leaves most intervals alike. In flutter a sawtooth runs between the beats.
All measures are indifferent to scale and polarity.
"""

import numpy as np

from ecgpipe.beats.windows import cut, energy
from ecgpipe.features.found import Found
from ecgpipe.features.oscillation import LARGEST_SIZE, RATE, usual_size
from ecgpipe.features.rhythm import clean_intervals
from ecgpipe.jit import kernel

FEWEST_INTERVALS = 5
# A beat is read as a slope every 10 ms. These are the columns of its parts, the stop excluded.
_SPAN_S, _LENGTH, _CUTOFF_HZ = (-0.4, 0.1), 51, 22.0
_QRS = slice(32, 50)
_P_PARTS = np.array([[4, 20], [12, 30], [20, 34]])
_SAME_SHAPE = 0.85
_FEWEST_BEATS = 3  # For a comparison of their P waves.
_ON_TIME = 0.02  # A beat is on time unless its interval is shorter than the median by this share.
_LONGEST_INTERVAL_S = 3.0
_TOLERANCES = np.array([0.015, 0.04, 0.1])  # Intervals are alike if their logarithms are this near.
_FLOOR = 0.01  # Added before a logarithm, so that the detector's own jitter counts for nothing.
_QRS_REACH = 6  # Samples at RATE that are blanked on either side of a beat.
_CLIP = 2.0  # The remaining slope is clipped at this many times its mean size, so that T waves count little.
_LAGS = 40
_FLUTTER_PERIODS = (11, 18)  # Samples at RATE: 350 down to 225 waves a minute.
_FIBRILLATION_PERIODS = (7, 11)
_TINY = 1e-30

_INTERVAL_NAMES = (
    "level",
    "spread",
    "inner_spread",
    "skew",
    "least_step",
    "usual_step",
    "large_step",
    "patternless_step",
    "bend_to_step",
    "follows",
    *(f"alike_within_{tolerance:g}" for tolerance in _TOLERANCES),
    "pairs_alike",
)
_PER_SERIES = len(_INTERVAL_NAMES)
NAMES = [
    *(f"{series}_rr_{name}" for series in ("all", "dominant") for name in _INTERVAL_NAMES),
    "few_intervals",
    "dominant_share",
    "readable_share",
    "qrs_likeness",
    *(
        f"{which}_{part}_p_{name}"
        for which in ("dominant", "on_time")
        for part in ("early", "middle", "late")
        for name in ("match", "best_match", "size", "noise")
    ),
    "flutter_wave",
    "flutter_repeats",
    "fibrillation_wave",
    "smoothness",
    "atrial_size",
]
_COUNT = len(NAMES)


def atrial_features(found: Found, slopes: np.ndarray, windows: np.ndarray) -> np.ndarray:
    """float32 (windows, NAMES). A window with fewer than FEWEST_INTERVALS readable intervals gives NaN.

    slopes: `slopes_by_second` of the first lead of `found`.
    windows: rows of (start, stop) in whole seconds.
    """
    features = np.full((len(windows), _COUNT), np.nan, np.float32)
    peaks = found.peaks
    if len(peaks) <= FEWEST_INTERVALS:
        return features
    beats = np.diff(cut(found.signal[:1], found.fs, peaks, _SPAN_S, _LENGTH, _CUTOFF_HZ)[:, 0])
    scale = usual_size(beats)
    beats = np.clip(beats / scale, -LARGEST_SIZE, LARGEST_SIZE)
    sizes = np.sqrt(energy(beats[:, _QRS]))
    seconds = np.diff(peaks) / found.fs
    known = clean_intervals(peaks, found.unreadable) & (seconds < _LONGEST_INTERVAL_S)
    intervals = np.append(np.nan, np.where(known, np.log(seconds), np.nan))
    shapes = np.divide(beats[:, _QRS].T, sizes, order="C")  # A beat is a column, so that the loops vectorise.
    groups = np.searchsorted(peaks, windows * found.fs)
    _measure_beats(intervals, shapes, sizes, beats, groups, features)
    lagged = _atrial_likeness(slopes / scale, np.rint(peaks * (RATE / found.fs)).astype(np.int64))
    _measure_waves(lagged, sizes, windows, groups, features)
    return features


@kernel
def _sort(values: np.ndarray) -> np.ndarray:
    """In place. For a few dozen values this is faster than numba's own sort, and far faster to compile."""
    for i in range(1, len(values)):
        value, at = values[i], i
        while at > 0 and values[at - 1] > value:
            values[at] = values[at - 1]
            at -= 1
        values[at] = value
    return values


@kernel
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel
def _quantile(ordered: np.ndarray, share: float) -> float:
    place = share * (len(ordered) - 1)
    below = min(int(place), len(ordered) - 2)
    return ordered[below] + (place - below) * (ordered[below + 1] - ordered[below])


@kernel
def _measure_intervals(rr: np.ndarray, scratch: np.ndarray, out: np.ndarray) -> None:
    """`rr` holds the logarithms of successive intervals. `out` follows _INTERVAL_NAMES."""
    count = len(rr)
    for i in range(count):
        scratch[i] = rr[i]
    ordered = _sort(scratch[:count])
    low, middle, high = _quantile(ordered, 0.1), _quantile(ordered, 0.5), _quantile(ordered, 0.9)
    out[0], out[1] = middle, np.log(high - low + _FLOOR)
    out[2] = np.log(_quantile(ordered, 0.7) - _quantile(ordered, 0.3) + _FLOOR)
    out[3] = (high + low - 2 * middle) / (high - low + _FLOOR)
    steps = bends = _FLOOR
    for i in range(1, count):
        scratch[i - 1] = abs(rr[i] - rr[i - 1])
        steps += scratch[i - 1]
        bends += abs(rr[i] - 2 * rr[i - 1] + rr[max(i - 2, 0)])
    ordered = _sort(scratch[: count - 1])
    for column, share in enumerate((0.2, 0.5, 0.85)):
        out[4 + column] = np.log(_quantile(ordered, share) + _FLOOR)
    # Ectopy repeats itself after one, two or three beats. Fibrillation does so only by chance.
    for i in range(3, count):
        scratch[i - 3] = min(abs(rr[i] - rr[i - 1]), abs(rr[i] - rr[i - 2]), abs(rr[i] - rr[i - 3]))
    out[7], out[8] = np.log(_quantile(_sort(scratch[: count - 3]), 0.6) + _FLOOR), bends / steps
    together, apart = 0.0, _FLOOR**2
    close = near = loose = twice = 0
    for i in range(count):
        together += (rr[i] - middle) * (rr[i - 1] - middle) if i else 0.0
        apart += (rr[i] - middle) ** 2
        for j in range(i):
            gap = abs(rr[i] - rr[j])
            close += gap < _TOLERANCES[0]
            near += gap < _TOLERANCES[1]
            loose += gap < _TOLERANCES[2]
            twice += (j > 0) & (max(gap, abs(rr[i - 1] - rr[j - 1])) < _TOLERANCES[1])
    pairs = count * (count - 1) / 2
    out[9], out[10], out[11], out[12] = together / apart, close / pairs, near / pairs, loose / pairs
    out[13] = (twice + 0.2) / (near + 1)


@kernel
def _measure_p_waves(
    beats: np.ndarray, rows: np.ndarray, size: float, scratch: np.ndarray, out: np.ndarray
) -> None:
    """Compares the stretch before each beat with the mean of the others. Loud stretches count no more than quiet."""
    norms = np.empty(len(rows))
    for part in range(len(_P_PARTS)):
        first, stop = _P_PARTS[part, 0], _P_PARTS[part, 1]
        mean = np.zeros(stop - first)
        for at, row in enumerate(rows):
            own = beats[row, first:stop]
            norms[at] = np.sqrt(_dot(own, own) + _TINY)
            for k in range(len(own)):
                mean[k] += own[k] / norms[at]
        square = _dot(mean, mean)
        for at, row in enumerate(rows):
            product = _dot(beats[row, first:stop], mean) / norms[at]
            scratch[at] = (product - 1) / np.sqrt(max(square - 2 * product + 1, _FLOOR))
        matches = _sort(scratch[: len(rows)])
        match, level = max(_quantile(matches, 0.5), -1), _quantile(_sort(norms), 0.4) / size
        out[4 * part], out[4 * part + 1] = match, max(_quantile(matches, 0.8), -1)
        out[4 * part + 2] = np.log(level * max(match, 0) + _FLOOR)
        out[4 * part + 3] = np.log(level * np.sqrt(max(1 - match**2, 0)) + _FLOOR)


@kernel
def _measure_beats(
    intervals: np.ndarray,
    shapes: np.ndarray,
    sizes: np.ndarray,
    beats: np.ndarray,
    groups: np.ndarray,
    out: np.ndarray,
) -> None:
    for window in range(len(groups)):
        first, count = groups[window, 0], groups[window, 1] - groups[window, 0]
        every, own, scratch = np.empty(count), np.empty(count), np.empty(count)
        known = 0
        for i in range(first + 1, first + count):
            if intervals[i] == intervals[i]:
                every[known] = intervals[i]
                known += 1
        if known < FEWEST_INTERVALS:
            continue
        likeness = np.zeros((count, count), np.float32)
        for i in range(count):
            for k in range(len(shapes)):
                value, others = shapes[k, first + i], shapes[k, first:]
                for j in range(count):
                    likeness[i, j] += value * others[j]
        # The dominant beat has the most beats like it, and of two such kinds it is the one that comes late.
        dominant, most = 0, -np.inf
        for i in range(count):
            votes = 0.0
            for j in range(count):
                if likeness[i, j] > _SAME_SHAPE and intervals[first + j] == intervals[first + j]:
                    votes += likeness[i, j] * (2 + intervals[first + j])
            if votes > most:
                dominant, most = i, votes
        rows = np.empty(count, np.int64)
        members = pairs = 0
        size = resemblance = 0.0
        for i in range(count):
            resemblance += likeness[dominant, i] / count
            if likeness[dominant, i] > _SAME_SHAPE:
                rows[members] = first + i
                members += 1
                size += sizes[first + i]
                if (
                    i
                    and likeness[dominant, i - 1] > _SAME_SHAPE
                    and intervals[first + i] == intervals[first + i]
                ):
                    own[pairs] = intervals[first + i]
                    pairs += 1
        if members < _FEWEST_BEATS:
            size, members = 0.0, count
            for i in range(count):
                rows[i] = first + i
                size += sizes[first + i]
        row = out[window]
        for series in range(2):
            rr = own[:pairs] if series and pairs >= FEWEST_INTERVALS else every[:known]
            _measure_intervals(rr, scratch, row[series * _PER_SERIES :])
        rest = row[2 * _PER_SERIES :]
        rest[0], rest[1], rest[2], rest[3] = (
            FEWEST_INTERVALS / known,
            pairs / known,
            known / (count - 1),
            resemblance,
        )
        _measure_p_waves(beats, rows[:members], size / members, scratch, rest[4:])
        # The P wave of a premature beat has another shape, or is hidden in the T wave before it.
        on_time, punctual = np.empty(members, np.int64), 0
        for i in range(members):
            if intervals[rows[i]] >= row[0] - _ON_TIME:
                on_time[punctual] = rows[i]
                punctual += 1
        chosen = on_time[:punctual] if punctual >= _FEWEST_BEATS else rows[:members]
        _measure_p_waves(beats, chosen, size / members, scratch, rest[4 + 4 * len(_P_PARTS) :])


@kernel
def _atrial_likeness(slopes: np.ndarray, peaks: np.ndarray) -> np.ndarray:
    """(seconds, lags): the autocorrelation of what lies between the QRS complexes."""
    seconds = len(slopes)
    between = np.zeros(seconds * RATE + _LAGS, np.float32)
    for second in range(seconds):
        for i in range(RATE):
            between[second * RATE + i] = slopes[second, i]
    for peak in peaks:
        between[max(peak - _QRS_REACH, 0) : peak + _QRS_REACH] = 0
    for second in range(seconds):
        own = between[second * RATE : (second + 1) * RATE]
        limit = np.float32(0)
        for i in range(RATE):
            limit += abs(own[i])
        limit *= np.float32(_CLIP / RATE)
        for i in range(RATE):
            own[i] = max(-limit, min(own[i], limit))
    lagged = np.empty((seconds, _LAGS), np.float32)
    for second in range(seconds):
        own = between[second * RATE : (second + 1) * RATE + _LAGS]
        for lag in range(_LAGS):
            product = np.float32(0)
            for i in range(RATE):
                product += own[i] * own[np.uint64(i + lag)]
            lagged[second, lag] = product
    return lagged


@kernel
def _measure_waves(
    lagged: np.ndarray, sizes: np.ndarray, windows: np.ndarray, groups: np.ndarray, out: np.ndarray
) -> None:
    likeness = np.empty(_LAGS)
    for window in range(len(windows)):
        if out[window, 0] != out[window, 0]:
            continue
        start, stop = windows[window, 0], min(windows[window, 1], len(lagged))
        likeness[:] = 0
        for second in range(start, stop):
            for lag in range(_LAGS):
                likeness[lag] += lagged[second, lag] / (lagged[second, 0] + _TINY) / (stop - start)
        size = qrs_size = 0.0
        for second in range(start, stop):
            size += np.sqrt(lagged[second, 0]) / (stop - start)
        for beat in range(groups[window, 0], groups[window, 1]):
            qrs_size += sizes[beat] / (groups[window, 1] - groups[window, 0])
        flutter = repeats = fibrillation = -2.0
        for period in range(*_FLUTTER_PERIODS):
            again = min(
                likeness[period],
                max(likeness[2 * period - 1], likeness[2 * period], likeness[2 * period + 1]),
            )
            repeats = max(repeats, again)
            flutter = max(flutter, again - max(likeness[period // 2], likeness[3 * period // 2]))
        for period in range(*_FIBRILLATION_PERIODS):
            fibrillation = max(fibrillation, likeness[period] - likeness[period // 2])
        row = out[window, _COUNT - 5 :]
        row[0], row[1], row[2], row[3], row[4] = (
            flutter,
            repeats,
            fibrillation,
            likeness[1],
            np.log(size / qrs_size + _FLOOR),
        )
