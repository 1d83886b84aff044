"""The one path from a signal to model inputs. Training and prediction both take it."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal

import numpy as np

from ecgpipe.beats.dominant import align
from ecgpipe.beats.matching import outside
from ecgpipe.beats.pan_tompkins import detect_beats
from ecgpipe.beats.quality import unreadable_spans
from ecgpipe.beats.rhythm import Intervals, intervals, rhythm_features
from ecgpipe.beats.shape import shape_features
from ecgpipe.beats.spectrum import spectrum_features
from ecgpipe.beats.waves import wave_features
from ecgpipe.beats.windows import cut, raw_beats
from ecgpipe.records.channels import find_lead

Part = Literal["rhythm", "shape", "waves", "spectrum", "raw"]
BLOCK_BEATS = 600  # The dominant beat is found afresh this often, since posture changes it.


@dataclass(frozen=True)
class Preprocessing:
    """How a model's inputs are made. It is stored with the model."""

    representation: tuple[Part, ...]
    leads: tuple[str, ...] | None
    """None is any one lead."""
    window_s: tuple[float, float]
    in_millivolts: bool
    """If false, each lead is scaled to a QRS complex of height one, and its unit does not matter."""

    @property
    def detection_row(self) -> int:
        """Beats are found on lead II if it is among the leads, and else on the first."""
        return find_lead(self.leads or (), "II") or 0

    @property
    def reads_amplitudes(self) -> bool:
        return bool({"waves", "spectrum", "raw"} & set(self.representation))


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
    def unreadable_share(self) -> float:
        return float(np.diff(self.unreadable).sum() / self.signal.shape[1])


def find_beats(signal: np.ndarray, fs: float, preprocessing: Preprocessing) -> Found:
    lead = signal[preprocessing.detection_row]
    peaks = detect_beats(lead, fs)
    if preprocessing.reads_amplitudes and not preprocessing.in_millivolts and len(peaks):
        height = np.median(np.ptp(cut(signal, fs, peaks, (-0.08, 0.08), 17), axis=2), axis=0)
        signal = signal / np.where(height > 0, height, 1)[:, None]
    return Found(signal, fs, peaks, unreadable_spans(lead, fs, peaks))


def _block_features(
    found: Found, parts: tuple[Part, ...], rr: Intervals, rows: slice
) -> dict[str, np.ndarray]:
    peaks = found.peaks[rows]
    named: dict[str, np.ndarray] = {}
    if "shape" in parts or "waves" in parts:
        beats = align(found.signal, found.fs, peaks, rr[rows], found.readable[rows])
    if "shape" in parts:
        by_lead = [shape_features(beats, lead, rr[rows]) for lead in range(len(found.signal))]
        named |= {name: np.column_stack([lead[name] for lead in by_lead]) for name in by_lead[0]}
    if "waves" in parts:
        named |= wave_features(beats)
    if "spectrum" in parts:
        named |= spectrum_features(found.signal, found.fs, peaks)
    return named


def features(found: Found, preprocessing: Preprocessing) -> tuple[np.ndarray, list[str]]:
    """float32 (beats, features) of the parts other than `raw`, and their names. Needs at least one beat."""
    parts, count = preprocessing.representation, len(found.peaks)
    rr = intervals(found.peaks, found.fs, found.unreadable)
    named = rhythm_features(rr) if "rhythm" in parts else {}
    edges = np.linspace(0, count, max(1, round(count / BLOCK_BEATS)) + 1).astype(int)
    blocks = [_block_features(found, parts, rr, slice(*edge)) for edge in pairwise(edges)]
    named |= {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
    names = []
    for name, values in named.items():
        several = values.ndim == 2 and values.shape[1] > 1
        names += [f"{name} {lead}" for lead in preprocessing.leads or ()] if several else [name]
    return np.column_stack([np.empty((count, 0)), *named.values()]).astype(np.float32), names


def raw(found: Found, window_s: tuple[float, float], rows: np.ndarray | slice) -> np.ndarray:
    """float16 (beats, leads × 401): finer than any recorder's steps, at half the size."""
    beats = raw_beats(found.signal, found.fs, found.peaks[rows], window_s)
    largest = np.finfo(np.float16).max
    return beats.reshape(len(beats), -1).clip(-largest, largest).astype(np.float16)


def model_inputs(features: np.ndarray, raw: np.ndarray | None) -> np.ndarray:
    return features if raw is None else np.hstack([features, raw], dtype=np.float32)
