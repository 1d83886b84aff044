"""From a recording to the leads that a model reads, and the beats in them.

Training, `evaluate` and `predict` all start here, so they accept, refuse and mask the same signals.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ecgpipe.beats.matching import outside
from ecgpipe.beats.pan_tompkins import detect_beats
from ecgpipe.beats.quality import merge_spans, unreadable_spans
from ecgpipe.beats.windows import cut
from ecgpipe.errors import InputError
from ecgpipe.features.preprocessing import Preprocessing
from ecgpipe.records.channels import find_lead
from ecgpipe.records.leads import lead_rows
from ecgpipe.records.recording import Recording

_USABLE_BELOW = 0.5  # The share of a lead that may be unreadable before another lead is tried.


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

    @property
    def unreadable_share(self) -> float:
        return float(np.diff(self.unreadable).sum() / self.signal.shape[1])


def find_beats(signal: np.ndarray, fs: float, preprocessing: Preprocessing) -> Found:
    """`signal` holds the model's own leads, in its order. Where any of them is unreadable, all are."""
    peaks = detect_beats(signal[preprocessing.detection_row], fs)
    spans = [unreadable_spans(lead, fs, peaks) for lead in signal]
    # One loose electrode looks like disease to a model of many leads.
    lost = [row for row, own in enumerate(spans) if not outside(peaks, own).any()]
    if 0 < len(lost) < len(signal):
        names = ", ".join((preprocessing.leads or ())[row] for row in lost)
        raise InputError(f"The model needs every lead, and no ECG can be read in: {names}.")
    if preprocessing.reads_amplitudes and not preprocessing.in_millivolts and len(peaks):
        height = np.median(np.ptp(cut(signal, fs, peaks, (-0.08, 0.08), 17), axis=2), axis=0)
        signal = signal / np.where(height > 0, height, 1)[:, None]
    return Found(signal, fs, peaks, merge_spans(np.concatenate(spans), signal.shape[1]))


def _lead_choices(recording: Recording, needs: Preprocessing, lead_chosen: bool) -> list[list[int]]:
    """The sets of the recording's leads that a model could read, best first."""
    wanted = needs.leads
    if wanted and (len(wanted) > 1 or (needs.reads_amplitudes and not lead_chosen)):
        choices = [lead_rows(recording.leads, wanted)]
    else:
        preferred = find_lead(recording.leads, wanted[0]) if wanted else None
        choices = [[row] for row in sorted(range(len(recording.leads)), key=lambda row: row != preferred)]
    if needs.reads_amplitudes and needs.in_millivolts and not recording.in_millivolts:
        raise InputError("The model reads amplitudes in mV, and the recording states no unit. Give --unit.")
    return choices


def find_in_recording(
    recording: Recording, preprocessing: Preprocessing, lead_chosen: bool = False
) -> tuple[Found, tuple[str, ...]]:
    """The beats, and the names of the leads that were read. Raises InputError if the model cannot read it.

    A model that can read any lead moves on to the next where most of one is unreadable.
    `lead_chosen` says that the user picked the recording's one lead to stand for the model's own.
    """
    tried = []
    for rows in _lead_choices(recording, preprocessing, lead_chosen):
        signal = recording.signal[rows[0], None] if len(rows) == 1 else recording.signal[rows]
        tried.append((find_beats(signal, recording.fs, preprocessing), rows))
        if tried[-1][0].unreadable_share < _USABLE_BELOW:
            break
    found, rows = min(tried, key=lambda each: each[0].unreadable_share)
    return found, tuple(recording.leads[row] for row in rows)
