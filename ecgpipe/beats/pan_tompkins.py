"""Find the beats in one lead, after Pan and Tompkins, IEEE Trans Biomed Eng 32(3), 1985.

The steps are the paper's. slopes.py and candidates.py do the band-pass, derivative, rectification and
moving-window integration. decisions.py does the adaptive thresholds, the refractory period, the rejection
of T waves and the search-back.

The paper followed a live signal at 200 Hz. Here the whole recording is at hand, so filters have no delay,
levels are medians over the beats on both sides, and the best whole sequence of beats is chosen at once.
docs/detector.md sets each step beside the paper's. Four rules have no counterpart there: they deal with
mains hum (hum.py), calibration pulses (pulses.py), very fast rhythms (fast_runs.py) and P waves that no
QRS follows (standstill.py).
"""

from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from ecgpipe.beats.candidates import find_candidates
from ecgpipe.beats.decisions import choose_beats
from ecgpipe.beats.fast_runs import in_fast_runs
from ecgpipe.beats.hum import without_hum
from ecgpipe.beats.standstill import without_p_waves
from ecgpipe.errors import InputError
from ecgpipe.jit import kernel
from ecgpipe.records.limits import HIGHEST_RATE, LOWEST_RATE

SHORTEST_RR_S = 0.2
SHORTEST_FAST_RR_S = 0.1
FLAT_PROBES, FLAT_PROBE_S = 4, 0.05
POLARITY_NEIGHBOURS = 15
POLARITY_BIAS = 0.2  # This much uprightness is added or taken away, as the neighbours lean.


def detect_beats(signal: ArrayLike, fs: float) -> np.ndarray:
    """The sample index of each R peak, rising, as int64.

    signal: one lead, in any unit and either polarity. A single row or column will do. NaN marks gaps.
    fs: samples per second, from 50 to 100,000.
    """
    lead, fs = checked_lead(signal, fs), float(fs)
    lead = without_hum(lead, fs)
    peaks = find_candidates(lead, fs)
    fast = in_fast_runs(peaks.time, peaks.strength, peaks.sharpness, peaks.uprightness)
    beats = choose_beats(peaks, fast)
    times, kept = _r_peak_times(
        peaks.top_time, peaks.bottom_time, peaks.uprightness, peaks.strength, fast, beats
    )
    samples = np.rint(times * fs).astype(np.int64)
    return _on_signal(without_p_waves(lead, fs, samples, peaks.strength[kept]), lead, fs)


def checked_lead(signal: ArrayLike, fs: float) -> np.ndarray:
    """`signal` as a one-dimensional array of numbers. An array is not copied."""
    if not isinstance(fs, Real) or not LOWEST_RATE <= float(fs) <= HIGHEST_RATE:
        raise InputError(
            f"fs must be the sampling rate in Hz, from {LOWEST_RATE:.0f} to {HIGHEST_RATE:,.0f}, not {fs!r}."
        )
    try:
        lead = np.asarray(signal)
    except ValueError as error:
        raise InputError("The signal must be one lead: a flat sequence of numbers.") from error
    if lead.dtype.kind not in "fiu":
        raise InputError(f"The signal must hold real numbers, not {lead.dtype}. Mark gaps with NaN.")
    if lead.ndim == 2 and 1 in lead.shape:
        lead = lead.reshape(-1)
    if lead.ndim != 1:
        raise InputError(f"The signal must be one lead, of shape (samples,), not {lead.shape}. Pick a lead.")
    return lead


def _on_signal(samples: np.ndarray, lead: np.ndarray, fs: float) -> np.ndarray:
    """Step off a single missing sample, and drop what fell inside a gap or a flat stretch."""
    values = lead[samples]
    if not np.isfinite(values).all():
        for shift in (1, -2):
            samples = np.where(np.isfinite(lead[samples]), samples, (samples + shift).clip(0, len(lead) - 1))
        samples = samples[np.isfinite(lead[samples])]
        values = lead[samples]
    before, after = (_stays_flat(lead, samples, values, way * FLAT_PROBE_S * fs) for way in (-1, 1))
    return samples[before == after]  # A spike with no noise around it is flat on both sides.


def _stays_flat(lead: np.ndarray, samples: np.ndarray, values: np.ndarray, stride: float) -> np.ndarray:
    """Whether the lead keeps each sample's value at the next sample and at a few probes, `stride` apart."""
    flat = lead[np.minimum(np.maximum(samples + (1 if stride > 0 else -1), 0), len(lead) - 1)] == values
    if flat.any():
        probes = samples[flat] + np.rint(stride * np.arange(1, FLAT_PROBES + 1)[:, None]).astype(np.int64)
        flat[flat] = (lead[np.minimum(np.maximum(probes, 0), len(lead) - 1)] == values[flat]).all(axis=0)
    return flat


@kernel
def _r_peak_times(
    top_time: np.ndarray,
    bottom_time: np.ndarray,
    uprightness: np.ndarray,
    strength: np.ndarray,
    fast: np.ndarray,
    beats: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The time of each beat's largest deflection, and the beats that remain.

    Near a tie between top and bottom a beat follows its neighbours, so that RR stays steady.
    If two beats come too close by moving onto their peaks, only the stronger remains.
    """
    times, kept, count = np.empty(len(beats)), np.empty(len(beats), np.int64), 0
    around = 0.0
    for n in range(-POLARITY_NEIGHBOURS, len(beats)):
        if n + POLARITY_NEIGHBOURS < len(beats):
            around += uprightness[beats[n + POLARITY_NEIGHBOURS]]
        if n > POLARITY_NEIGHBOURS:
            around -= uprightness[beats[n - POLARITY_NEIGHBOURS - 1]]
        if n < 0:
            continue
        beat = beats[n]
        upright = uprightness[beat] + (POLARITY_BIAS if around > 0 else -POLARITY_BIAS) > 0
        time = top_time[beat] if upright else bottom_time[beat]
        if count > 0:
            before = kept[count - 1]
            shortest = SHORTEST_FAST_RR_S if fast[beat] and fast[before] else SHORTEST_RR_S
            if time - times[count - 1] < shortest:
                if strength[before] >= strength[beat]:
                    continue
                count -= 1
        times[count], kept[count] = time, beat
        count += 1
    return times[:count], kept[:count]
