"""From a recording to the leads that a model reads, and the beats in them.

Training, `evaluate` and `predict` all start here, so they accept, refuse and mask the same signals.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ecgpipe.beats.hum import leads_without_hum
from ecgpipe.beats.matching import outside
from ecgpipe.beats.pan_tompkins import detect_beats
from ecgpipe.beats.quality import merge_spans, unreadable_in_leads
from ecgpipe.beats.windows import cut, detrended, energy
from ecgpipe.errors import InputError
from ecgpipe.features.plausibility import require_plausible
from ecgpipe.features.preprocessing import Preprocessing
from ecgpipe.features.standard_leads import derived_rows, take_leads
from ecgpipe.records.channels import find_lead, is_lead_name
from ecgpipe.records.recording import Recording

_LARGEST_VALUE = 1e15  # Squares of larger values overflow in the inputs.
_POOR_LEAD = 0.1  # Other leads are tried if a lead's fault is above this,
_FAR_BETTER = 0.6  # and one is taken if its own fault is below this share of that.
_SAMPLED_BEATS, _COMPARED_BEATS = 64, 3
_ABOVE_NOISE, _MOSTLY = 3.5, 0.8
_QRS_SPAN_S, _QRS_LENGTH = (-0.08, 0.08), 17
_NOISE_SPAN_S, _NOISE_LENGTH = (-0.2, 0.2), 41


@dataclass(frozen=True)
class Found:
    """The leads that a model reads, and the beats in them."""

    signal: np.ndarray
    fs: float
    peaks: np.ndarray
    unreadable: np.ndarray
    """Spans of samples, shape (spans, 2)."""

    @cached_property
    def readable(self) -> np.ndarray:
        return outside(self.peaks, self.unreadable)

    @property
    def telling(self) -> np.ndarray:
        """The beats by which a record is judged: the readable ones, or all of them if it is all noise."""
        return self.readable if self.readable.any() else ~self.readable

    def between(self, start: int, stop: int) -> "Found":
        """The part from one sample up to another, as if it were the whole recording."""
        first, last = np.searchsorted(self.peaks, [start, stop])
        spans = merge_spans(self.unreadable - start, stop - start)
        return Found(self.signal[:, start:stop], self.fs, self.peaks[first:last] - start, spans)

    @property
    def unreadable_share(self) -> float:
        return float(np.diff(self.unreadable).sum() / self.signal.shape[1])


def _detect(signal: np.ndarray, fs: float, first: int) -> tuple[np.ndarray, list[np.ndarray]]:
    """The beats of the first readable lead, from row `first` on, and each lead's unreadable spans."""
    for row in (*range(first, len(signal)), *range(first)):
        peaks = detect_beats(signal[row], fs)
        spans = unreadable_in_leads(signal, fs, peaks, row)
        if outside(peaks, spans[row]).any():
            break
    return peaks, spans


def _shows_beats(lead: np.ndarray, fs: float, peaks: np.ndarray) -> bool:
    """The mean of n stretches of noise keeps only 1/n of their energy, and that of n beats keeps more."""
    beats = detrended(cut(lead[None], fs, peaks[:_SAMPLED_BEATS], _QRS_SPAN_S, _QRS_LENGTH)[:, 0])
    kept = np.square(beats.mean(axis=0)).sum() / energy(beats).mean()
    return bool(kept > min(_ABOVE_NOISE / len(beats), _MOSTLY))


def find_beats(signal: np.ndarray, fs: float, preprocessing: Preprocessing) -> Found:
    """`signal` holds the model's own leads, in its order. Where any of them is unreadable, all are."""
    signal = leads_without_hum(signal, fs)
    peaks, spans = _detect(signal, fs, preprocessing.detection_row)
    if np.count_nonzero(np.abs(signal[:, peaks]) > _LARGEST_VALUE) > len(peaks) / 2:
        raise InputError(
            f"Its values are above {_LARGEST_VALUE:.0e}, which no ECG is in any unit. Scale them down."
        )
    lost = [row for row, own in enumerate(spans) if not outside(peaks, own).any()]
    if 0 < len(lost) < len(signal):
        # A small lead may be too noisy to read by itself, and still show the beats that the others found.
        # One that does not has a loose electrode, which looks like disease to a model of many leads.
        derived = derived_rows(preprocessing.leads or ())
        if dead := [row for row in lost if row not in derived and not _shows_beats(signal[row], fs, peaks)]:
            names = ", ".join((preprocessing.leads or ())[row] for row in dead)
            raise InputError(f"The model needs every lead, and no ECG can be read in: {names}.")
        spans = [own for row, own in enumerate(spans) if row not in lost]
    if preprocessing.reads_amplitudes and not preprocessing.in_millivolts and len(peaks):
        height = np.median(np.ptp(cut(signal, fs, peaks, _QRS_SPAN_S, _QRS_LENGTH), axis=2), axis=0)
        signal = signal / np.where(height > 0, height, 1)[:, None]
    return Found(signal, fs, peaks, merge_spans(np.concatenate(spans), signal.shape[1]))


def lead_fault(found: Found) -> float:
    """From 0 for a clean lead to about 1 for a useless one: its unreadable share, plus the noise in the rest.

    Noise is how much a beat differs from the likest of the three that follow it. Up to a quarter of the beats
    can be ectopic ones with no twin among those three, so the worst quarter is left out.
    """
    peaks = found.peaks[found.readable]
    if len(peaks) <= _COMPARED_BEATS:
        return 1.0
    firsts = np.unique(np.linspace(0, len(peaks) - _COMPARED_BEATS - 1, _SAMPLED_BEATS).astype(int))
    rows, places = np.unique(firsts[:, None] + np.arange(_COMPARED_BEATS + 1), return_inverse=True)
    beats = detrended(cut(found.signal, found.fs, peaks[rows], _NOISE_SPAN_S, _NOISE_LENGTH)[:, 0])
    beats = (beats / np.sqrt(energy(beats))[:, None])[places]
    noise = 1 - np.einsum("bi,bci->bc", beats[:, 0], beats[:, 1:]).max(axis=1)
    usual = np.sort(noise)[: len(noise) - len(noise) // (_COMPARED_BEATS + 1)].mean()
    return found.unreadable_share + (1 - found.unreadable_share) * min(float(usual), 1.0)


def _best_lead(recording: Recording, preprocessing: Preprocessing) -> tuple[Found, tuple[str, ...]]:
    """The model's own lead, or else the first, unless it is poor and another is far better."""
    own = (find_lead(recording.leads, preprocessing.leads[0]) if preprocessing.leads else None) or 0
    best, found = own, find_beats(recording.signal[own, None], recording.fs, preprocessing)
    if len(recording.leads) > 1 and (fault := lead_fault(found)) > _POOR_LEAD:
        to_beat = fault * _FAR_BETTER
        for row in (row for row in range(len(recording.leads)) if row != own):
            other = find_beats(recording.signal[row, None], recording.fs, preprocessing)
            if (fault := lead_fault(other)) < to_beat or found.unreadable_share == 1 > fault:
                best, found, to_beat = row, other, fault
    return found, (recording.leads[best],)


def find_in_recording(
    recording: Recording, preprocessing: Preprocessing, lead_chosen: bool = False
) -> tuple[Found, tuple[str, ...]]:
    """The beats, and the names of the leads that were read. Raises InputError if the model cannot read it.

    `lead_chosen` says that the user picked the recording's one lead to stand for the model's own.
    """
    wanted, needs_unit = preprocessing.leads, preprocessing.reads_amplitudes and preprocessing.in_millivolts
    # A lone lead that does not say which it is can only be taken for the model's own.
    lead_chosen = lead_chosen or (len(recording.leads) == 1 and not is_lead_name(recording.leads[0]))
    if wanted and (len(wanted) > 1 or (preprocessing.reads_amplitudes and not lead_chosen)):
        signal, leads = take_leads(recording, wanted)
        found = find_beats(signal, recording.fs, preprocessing)
    else:
        found, leads = _best_lead(recording, preprocessing)
        signal = found.signal
    if needs_unit and not recording.in_millivolts:
        raise InputError("The model reads amplitudes in mV, and the recording states no unit. Give --unit.")
    if preprocessing.reads_amplitudes:
        require_plausible(signal, found.fs, found.peaks[found.readable], leads, needs_unit)
    return found, leads
