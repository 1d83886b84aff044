"""Find the beats in one lead, after Pan and Tompkins, IEEE Trans Biomed Eng 32(3), 1985."""

from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from ecgpipe.beats.candidates import Candidates, find_candidates
from ecgpipe.beats.decisions import choose_beats, running_median
from ecgpipe.errors import InputError

LOWEST_FS = 50.0
HIGHEST_FS = 100_000.0
POLARITY_BIAS = 1.5


def detect_beats(signal: ArrayLike, fs: float) -> np.ndarray:
    """The sample index of each R peak, rising, as int64.

    signal: one lead, in any unit and either polarity. NaN marks missing samples.
    fs: samples per second, from 50 to 100,000.
    """
    lead = checked_lead(signal, fs)
    peaks = find_candidates(lead, float(fs))
    if not len(peaks.time):
        return np.empty(0, np.int64)
    beats = choose_beats(peaks)
    if not len(beats):
        return beats
    samples = np.rint(_r_peak_times(peaks, beats) * float(fs)).astype(np.int64).clip(0, len(lead) - 1)
    return samples[np.isfinite(lead[samples])]


def checked_lead(signal: ArrayLike, fs: float) -> np.ndarray:
    """`signal` as a one-dimensional array of numbers. An array is not copied."""
    if not isinstance(fs, Real) or not LOWEST_FS <= float(fs) <= HIGHEST_FS:
        raise InputError(
            f"fs must be the sampling rate in Hz, from {LOWEST_FS:.0f} to {HIGHEST_FS:,.0f}, not {fs!r}."
        )
    try:
        lead = np.asarray(signal)
    except ValueError as error:
        raise InputError("The signal must be one lead: a flat sequence of numbers.") from error
    if lead.dtype.kind not in "fiu":
        raise InputError(
            f"The signal must hold real numbers, not {lead.dtype}. Mark missing samples with NaN."
        )
    if lead.ndim != 1:
        raise InputError(f"The signal must be one lead, of shape (samples,), not {lead.shape}. Pick a lead.")
    return lead


def _r_peak_times(peaks: Candidates, beats: np.ndarray) -> np.ndarray:
    """Each beat's largest deflection. Near a tie, the side that its neighbours take, so that RR stays steady."""
    top, bottom = peaks.top[beats], peaks.bottom[beats]
    bias = POLARITY_BIAS ** np.sign(running_median(top - bottom, 31))
    return np.where(top * bias > bottom, peaks.top_time[beats], peaks.bottom_time[beats])
