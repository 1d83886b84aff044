"""The `strip` inputs of stretches of a recording. Each stretch is measured on its own beats alone."""

import numpy as np

from ecgpipe.features.found import Found
from ecgpipe.features.rhythm import clean_intervals
from ecgpipe.features.strip.beats import measure_beats
from ecgpipe.features.strip.ectopy import ectopy_inputs
from ecgpipe.features.strip.intervals import measure_intervals, rate_inputs, regularity_inputs
from ecgpipe.features.strip.noise import measure_noise, noise_inputs
from ecgpipe.features.strip.waves import Waves, atrial_inputs, qrs_inputs
from ecgpipe.features.vectors import clip

STRIP_S, LONGEST_STRIP_S = 30, 75
_WHOLE_QRS_S = (0.12, 0.15)  # What a complex needs before and after its peak.
_BATCH_BEATS = 2048  # So few that a batch's arrays stay in the processor's cache.
_LARGEST_INPUT = 10


def _unreadable_shares(spans: np.ndarray, windows: np.ndarray) -> np.ndarray:
    if not len(spans):
        return np.zeros((len(windows), 1))
    lengths = np.diff(spans)
    so_far = np.cumsum(np.column_stack([np.zeros_like(lengths), lengths]))
    return np.diff(np.interp(windows, np.append(-1, spans), np.append(0, so_far))) / np.diff(windows)


def _batch_inputs(
    lead: np.ndarray, fs: float, peaks: np.ndarray, readable: np.ndarray, clean: np.ndarray
) -> dict[str, np.ndarray]:
    beats = measure_beats(lead, fs, peaks, readable)
    intervals, waves, noise = measure_intervals(beats, clean), Waves(beats), measure_noise(beats)
    return {
        **rate_inputs(intervals),
        **regularity_inputs(intervals),
        **ectopy_inputs(beats, intervals, waves, noise),
        **atrial_inputs(waves, intervals),
        **qrs_inputs(waves),
        **noise_inputs(beats, noise),
    }


@np.errstate(all="ignore")  # Absurd samples overflow. The inputs that they spoil become zero.
def strip_features(found: Found, lead: int, windows: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """float32 (windows, inputs), and the names. `windows` holds rising (start, stop) samples, each with a beat."""
    first, stop = np.searchsorted(found.peaks, windows).T
    counts = stop - first
    clean = np.append(False, clean_intervals(found.peaks, found.unreadable))
    inner = windows + np.multiply(_WHOLE_QRS_S, (found.fs, -found.fs))
    order, batches = [], []
    for count in set(counts.tolist()):
        equal = np.flatnonzero(counts == count)
        parts = min(len(equal), 1 + len(equal) * count // _BATCH_BEATS)
        for batch in (equal[part::parts] for part in range(parts)):
            rows = first[batch, None] + np.arange(count)
            peaks = found.peaks[rows]
            readable = found.readable[rows] & (peaks > inner[batch, :1]) & (peaks < inner[batch, 1:])
            named = _batch_inputs(found.signal[lead, None], found.fs, peaks, readable, clean[rows])
            order.append(batch)
            batches.append(np.concatenate(list(named.values()), axis=1))
    values = np.concatenate(batches)[np.argsort(np.concatenate(order))]
    values = np.hstack([values, np.sqrt(_unreadable_shares(found.unreadable, windows))], dtype=np.float32)
    values[np.isnan(values)] = 0
    return clip(values, _LARGEST_INPUT), [*named, "unreadable_share"]


def strips_of(found: Found) -> np.ndarray:
    """The whole recording as one strip or, if it is long, as those strips of about 30 s that hold a beat."""
    length = found.signal.shape[1]
    count = 1 if length <= LONGEST_STRIP_S * found.fs else round(length / found.fs / STRIP_S)
    edges = np.linspace(0, length, count + 1).astype(int)
    return np.column_stack([edges[:-1], edges[1:]])[np.diff(np.searchsorted(found.peaks, edges)) > 0]
