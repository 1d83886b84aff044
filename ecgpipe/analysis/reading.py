"""What the shipped models say of a stretch of one lead: beat by beat, and second by second."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from ecgpipe.analysis.episodes import ATRIAL, FOLDER, RULES, VENTRICULAR, EpisodeModels
from ecgpipe.analysis.model import Model, load_model
from ecgpipe.analysis.ventricular import checked_against_beats
from ecgpipe.beats.hum import leads_without_hum
from ecgpipe.beats.matching import outside
from ecgpipe.beats.pauses import find_pauses
from ecgpipe.beats.quality import merge_spans
from ecgpipe.beats.too_fast import too_fast_spans
from ecgpipe.features.found import Found
from ecgpipe.features.inputs import Inputs
from ecgpipe.features.qrs_width import qrs_durations
from ecgpipe.features.record_inputs import window_features
from ecgpipe.features.strip.inputs import LONGEST_STRIP_S, STRIP_S

SHORTEST_LOSS_S = 5  # A lead counts as lost where it is unreadable for this long.
_FEWEST_BEATS_FOR_WIDTH = 4
_MOSTLY_VENTRICULAR = 0.75  # Then those beats are the usual ones, as in pacing.
_RHYTHM_MODEL_WEIGHT = (
    0.3  # Its share in the probability of atrial fibrillation. It halves the false episodes.
)
_SAME_BEAT_S = 0.1
_LAST_SAMPLE = 2**62

_BY_BEAT = ("peaks", "probabilities", "conducted")
_BY_SECOND = ("episodes", "rhythm", "qrs_s")
_SPANS = ("unreadable", "too_fast", "pauses", "doubtful_pauses")


@cache
def shipped(name: str) -> Model:
    return load_model(FOLDER / f"{name}.safetensors")


@dataclass(frozen=True)
class Reading:
    """A stretch that starts `start_s` into a recording. Peaks and spans are samples of the whole recording."""

    fs: float
    start_s: int
    peaks: np.ndarray
    probabilities: np.ndarray
    """(beats, classes of the beat model); NaN for an unreadable beat."""
    conducted: np.ndarray
    """Which beats in or near a ventricular episode have the shape of the conducted beats."""
    episodes: np.ndarray
    """(seconds, 2): the probabilities of ventricular tachyarrhythmia and of atrial fibrillation."""
    rhythm: np.ndarray
    """(seconds, classes of the rhythm model), of the window that holds each second."""
    qrs_s: np.ndarray
    """(seconds,): the usual QRS duration in that window, or NaN."""
    unreadable: np.ndarray
    too_fast: np.ndarray
    """The spans in which the heart beats faster than the detector can count. They are unreadable too."""
    pauses: np.ndarray
    doubtful_pauses: np.ndarray
    """Those of the pauses that may be a loose lead."""

    def later_by(self, seconds: int) -> "Reading":
        moved: dict[str, Any] = {
            name: getattr(self, name) + round(seconds * self.fs) for name in ("peaks", *_SPANS)
        }
        return replace(self, start_s=self.start_s + seconds, **moved)

    def between(self, start_s: int, stop_s: float) -> "Reading":
        """`stop_s` may be infinite, so that the beats in a last part of a second are kept."""
        start, stop = (round(min(time * self.fs, _LAST_SAMPLE)) for time in (start_s, stop_s))
        beats = slice(*np.searchsorted(self.peaks, [start, stop]))
        seconds = slice(start_s - self.start_s, int(min(stop_s - self.start_s, len(self.qrs_s))))
        return Reading(
            self.fs,
            start_s,
            *(getattr(self, name)[beats] for name in _BY_BEAT),
            *(getattr(self, name)[seconds] for name in _BY_SECOND),
            *(getattr(self, name).clip(start, stop) for name in _SPANS),
        )


def joined(parts: list[Reading]) -> Reading:
    """One reading from those of stretches that follow each other."""
    arrays = {
        name: np.concatenate([getattr(part, name) for part in parts])
        for name in (*_BY_BEAT, *_BY_SECOND, *_SPANS)
    }
    # Two leads place one beat a little apart, so it may fall on both sides of a seam.
    single = np.diff(arrays["peaks"], prepend=-_LAST_SAMPLE) > _SAME_BEAT_S * parts[0].fs
    return Reading(
        parts[0].fs,
        parts[0].start_s,
        *(arrays[name][single] for name in _BY_BEAT),
        *(arrays[name] for name in _BY_SECOND),
        *(merge_spans(arrays[name], _LAST_SAMPLE) for name in _SPANS),
    )


def _rhythm(found: Found, windows: np.ndarray) -> np.ndarray:
    """A row of probabilities for each window. One without beats is noisy."""
    model = shipped("rhythm")
    probabilities = np.zeros((len(windows), len(model.classes)))
    probabilities[:, model.classes.index("noisy")] = 1
    beating = np.diff(np.searchsorted(found.peaks, windows))[:, 0] > 0
    if beating.any():
        inputs = Inputs(
            found, model.preprocessing, *window_features(found, model.preprocessing, windows[beating])
        )
        probabilities[beating] = model.probabilities(inputs, np.arange(beating.sum()))
    return probabilities


def _usual_widths(
    signal: np.ndarray, found: Found, ventricular: np.ndarray, windows: np.ndarray
) -> np.ndarray:
    """The QRS duration in each window, without its ventricular beats unless they are most of it."""
    window = np.searchsorted(windows[:, 1], found.peaks, side="right")
    every, wide = (np.bincount(window, found.readable & own, len(windows)) for own in (True, ventricular))
    peaks = found.peaks[found.readable & (~ventricular | (wide > _MOSTLY_VENTRICULAR * every)[window])]
    groups = np.searchsorted(peaks, windows)
    enough = groups[:, 1] - groups[:, 0] >= _FEWEST_BEATS_FOR_WIDTH
    widths = np.full(len(windows), np.nan)
    if enough.any():
        widths[enough] = qrs_durations(signal, found.fs, peaks, groups[enough])
    return widths


def _also_unreadable(found: Found, spans: np.ndarray) -> Found:
    if not len(spans):
        return found
    return replace(found, unreadable=merge_spans(np.vstack([found.unreadable, spans]), found.signal.shape[1]))


@np.errstate(all="ignore")  # Absurd samples overflow, and the beats near them are unreadable anyway.
def read_lead(found: Found, every_lead: np.ndarray, models: EpisodeModels) -> Reading:
    """`found` holds one lead. The QRS complex is measured in `every_lead`, which is the same stretch of them all."""
    fs, lead, beat_model = found.fs, found.signal[0], shipped("arrhythmia")
    pauses = np.array(find_pauses(lead, fs, found.peaks, found.unreadable), np.int64).reshape(-1, 3)
    pauses[:, 1] -= 1  # Two pauses that share a beat would otherwise be joined into one.
    too_fast = too_fast_spans(lead, fs, found.peaks)
    found = _also_unreadable(found, too_fast)
    leads = found.signal if len(every_lead) == 1 else leads_without_hum(every_lead, fs)
    episodes = models.probabilities(found)
    episodes[:, 0], conducted = checked_against_beats(episodes[:, 0], found, leads)
    # The beat model compares each beat with the commonest kind, which must not be that of a long tachycardia.
    calm = _also_unreadable(found, np.rint(RULES[VENTRICULAR].spans(episodes[:, 0]) * fs))
    probabilities = beat_model.classify(calm, ()).probabilities
    if calm is not found:
        for label, beats in (("V", ~conducted), ("N", conducted)):
            probabilities[found.readable & ~calm.readable & beats] = np.equal(beat_model.classes, label)

    seconds = len(episodes)
    count = 1 if seconds < LONGEST_STRIP_S else round(seconds / STRIP_S)
    edges_s = np.arange(count + 1) * seconds // count
    edges = np.append(np.rint(edges_s[:-1] * fs).astype(np.int64), len(lead))
    windows = np.column_stack([edges[:-1], edges[1:]])
    ventricular = probabilities.argmax(axis=1) == beat_model.classes.index("V")
    by_window = _rhythm(found, windows), _usual_widths(leads, calm, ventricular, windows)
    rhythm, widths = (values.repeat(np.diff(edges_s), axis=0) for values in by_window)
    second_opinion = rhythm[:, shipped("rhythm").classes.index(ATRIAL)]
    episodes[:, 1] += _RHYTHM_MODEL_WEIGHT * (second_opinion - episodes[:, 1]) * (episodes[:, 1] > 0)
    if count > 1:  # A window that is partly lost is judged by the rest, which says nothing of that part.
        lost = found.unreadable[np.diff(found.unreadable)[:, 0] >= SHORTEST_LOSS_S * fs]
        rhythm[~outside((np.arange(seconds) + 0.5) * fs, lost)] = np.equal(shipped("rhythm").classes, "noisy")
    spans = found.unreadable, too_fast, pauses[:, :2], pauses[pauses[:, 2] > 0, :2]
    return Reading(fs, 0, found.peaks, probabilities, conducted, episodes, rhythm, widths, *spans)
