"""Run the shipped models over a recording: its best lead, and another lead wherever that one fails."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from ecgpipe.analysis.episodes import FOLDER, RULES, VENTRICULAR, EpisodeModels
from ecgpipe.analysis.model import Model, load_model
from ecgpipe.beats.hum import leads_without_hum
from ecgpipe.beats.matching import outside
from ecgpipe.beats.pauses import Pause, find_pauses
from ecgpipe.beats.quality import merge_spans
from ecgpipe.beats.too_fast import too_fast_spans
from ecgpipe.features.found import Found, find_beats, find_in_recording
from ecgpipe.features.inputs import Inputs
from ecgpipe.features.qrs_width import qrs_durations
from ecgpipe.features.record_inputs import window_features
from ecgpipe.parallel import Workers
from ecgpipe.records.recording import Recording

_WINDOW_S = 30
_LONGEST_SINGLE_WINDOW_S = 62  # The rhythm model was trained on whole records up to this long.
_PIECE_S = (
    7200  # A long recording is read in pieces, which bounds the memory and lets threads share the work.
)
_CONTEXT_S = 30
_FEWEST_BEATS_FOR_WIDTH = 4
_MOSTLY_VENTRICULAR = 0.75  # Then those beats are the usual ones, as in pacing.

_SHORTEST_LOSS_S = 5
_SAME_BEAT_S = 0.1
_MOST_LOSSES, _MOST_OTHER_LEADS = 500, 3
_USABLE_BELOW = 0.3  # The share of a lost stretch that may be unreadable in the lead that stands in.


@cache
def shipped(name: str) -> Model:
    return load_model(FOLDER / f"{name}.safetensors")


@dataclass(frozen=True)
class Reading:
    """What the models say of the stretch that starts `start_s` into a recording. Samples count from its start."""

    fs: float
    start_s: int
    peaks: np.ndarray
    probabilities: np.ndarray
    """(beats, classes of the beat model); NaN for an unreadable beat."""
    unreadable: np.ndarray
    episodes: np.ndarray
    """(seconds, 2): the probabilities of ventricular tachyarrhythmia and of atrial fibrillation."""
    rhythm: np.ndarray
    """(seconds, classes of the rhythm model), of the window that holds each second."""
    qrs_s: np.ndarray
    """(seconds,): the usual QRS duration in that window, or NaN."""

    def between(self, start_s: int, stop_s: float) -> "Reading":
        """`stop_s` may be infinite, so that the beats in a last part of a second are kept."""
        start, stop = np.rint(np.minimum([start_s * self.fs, stop_s * self.fs], 2.0**62)).astype(np.int64)
        beats = slice(*np.searchsorted(self.peaks, [start, stop]))
        seconds = slice(start_s - self.start_s, int(min(stop_s - self.start_s, len(self.qrs_s))))
        spans = self.unreadable.clip(start, stop)
        return Reading(
            self.fs,
            start_s,
            self.peaks[beats],
            self.probabilities[beats],
            spans[spans[:, 0] < spans[:, 1]],
            self.episodes[seconds],
            self.rhythm[seconds],
            self.qrs_s[seconds],
        )


def _joined(parts: list[Reading], length: int) -> Reading:
    if len(parts) == 1:
        return parts[0]
    names = ("peaks", "probabilities", "unreadable", "episodes", "rhythm", "qrs_s")
    whole = Reading(
        parts[0].fs, 0, *(np.concatenate([getattr(part, name) for part in parts]) for name in names)
    )
    return replace(whole, unreadable=merge_spans(whole.unreadable, length))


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


def _read(found: Found, signal: np.ndarray, start_s: int, models: EpisodeModels) -> Reading:
    """`found` is a stretch of one lead that begins at `start_s`, and `signal` the same stretch of every lead."""
    fs, length, beat_model = found.fs, found.signal.shape[1], shipped("arrhythmia")
    episodes = models.probabilities(found)
    # The beat model compares each beat with the commonest kind, which must not be that of a long tachycardia.
    hidden = np.rint(RULES[VENTRICULAR].spans(episodes[:, 0]) * fs).astype(np.int64)
    calm = (
        replace(found, unreadable=merge_spans(np.vstack([found.unreadable, hidden]), length))
        if len(hidden)
        else found
    )
    probabilities = beat_model.classify(calm, ()).probabilities
    probabilities[found.readable & ~calm.readable] = np.equal(beat_model.classes, "V")

    seconds = len(episodes)
    count = 1 if seconds <= _LONGEST_SINGLE_WINDOW_S else round(seconds / _WINDOW_S)
    edges_s = np.arange(count + 1) * seconds // count
    edges = np.append(np.rint(edges_s[:-1] * fs).astype(np.int64), length)
    windows = np.column_stack([edges[:-1], edges[1:]])
    ventricular = probabilities.argmax(axis=1) == beat_model.classes.index("V")
    leads = found.signal if len(signal) == 1 else leads_without_hum(signal, fs)
    by_window = _rhythm(found, windows), _usual_widths(leads, calm, ventricular, windows)
    rhythm, widths = (values.repeat(np.diff(edges_s), axis=0) for values in by_window)
    start = round(start_s * fs)
    return Reading(
        fs, start_s, found.peaks + start, probabilities, found.unreadable + start, episodes, rhythm, widths
    )


def _with_context(start_s: int, stop_s: float, recording: Recording) -> tuple[int, slice]:
    first_s = max(start_s - _CONTEXT_S, 0)
    stop = min((stop_s + _CONTEXT_S) * recording.fs, recording.signal.shape[1])
    return first_s, slice(round(first_s * recording.fs), round(stop))


def _read_piece(shared: tuple[Found, Recording, EpisodeModels], piece: tuple[int, float]) -> Reading:
    found, recording, models = shared
    first_s, part = _with_context(*piece, recording)
    return _read(found.between(part.start, part.stop), recording.signal[:, part], first_s, models).between(
        *piece
    )


def _stand_in(
    recording: Recording, rows: list[int], start_s: int, stop_s: int, models: EpisodeModels
) -> Reading | None:
    """The same stretch in the first other lead that shows beats throughout it."""
    first_s, part = _with_context(start_s, stop_s, recording)
    start, stop = (round((time - first_s) * recording.fs) for time in (start_s, stop_s))
    for row in rows:
        found = find_beats(
            recording.signal[row, None, part], recording.fs, shipped("arrhythmia").preprocessing
        )
        if found.between(start, stop).unreadable_share < _USABLE_BELOW:
            pauses = find_pauses(found.signal[0], found.fs, found.peaks, found.unreadable)
            if not any(pause.start < stop and pause.stop > start for pause in pauses):
                return _read(found, recording.signal[:, part], first_s, models).between(start_s, stop_s)
    return None


def _mended(
    own: Reading, pauses: list[Pause], recording: Recording, row: int, models: EpisodeModels
) -> tuple[Reading, list[Pause]]:
    """Fills the lead's long unreadable stretches from other leads, and drops the pauses that they do not share."""
    fs, length = recording.fs, recording.signal.shape[1]
    silent = np.array([pause[:2] for pause in pauses], np.int64).reshape(-1, 2)
    lost = np.vstack([own.unreadable[np.diff(own.unreadable)[:, 0] >= _SHORTEST_LOSS_S * fs], silent])
    if not len(lost):
        return own, pauses
    lost = lost[np.argsort(-np.diff(lost)[:, 0], kind="stable")[:_MOST_LOSSES]]
    rows = [other for other in range(len(recording.leads)) if other != row][:_MOST_OTHER_LEADS]
    parts, mended, done_s = [], [], 0
    for start_s, stop_s in merge_spans(np.ceil(lost / fs), len(own.qrs_s)).tolist():
        if other := _stand_in(recording, rows, start_s, stop_s, models):
            # Fibrillation makes a lead unreadable too, so the lost lead keeps its say in that.
            lost_say = own.between(start_s, stop_s).episodes[:, 0]
            other.episodes[:, 0] = np.maximum(other.episodes[:, 0], (other.episodes[:, 0] + lost_say) / 2)
            parts += [own.between(done_s, start_s), other]
            mended.append((round(start_s * fs), round(stop_s * fs)))
            done_s = stop_s
    whole = _joined([*parts, own.between(done_s, np.inf)], length)
    # Two leads place one beat a little apart, so it may fall on both sides of a seam.
    single = np.diff(whole.peaks, prepend=-length) > _SAME_BEAT_S * fs
    shared = outside(silent.sum(axis=1) // 2, mended)
    whole = replace(whole, peaks=whole.peaks[single], probabilities=whole.probabilities[single])
    return whole, [pause for pause, kept in zip(pauses, shared, strict=True) if kept]


def read_leads(
    recording: Recording, models: EpisodeModels, jobs: int
) -> tuple[Reading, list[Pause], np.ndarray, str]:
    """The reading, the pauses, the spans of samples that are too fast to count, and the name of the main lead."""
    found, (lead,) = find_in_recording(recording, shipped("arrhythmia").preprocessing)
    length = recording.signal.shape[1]
    starts = range(0, max(round(length / recording.fs / _PIECE_S), 1) * _PIECE_S, _PIECE_S)
    if len(starts) == 1:
        reading = _read(found, recording.signal, 0, models)
    else:
        with Workers((found, recording, models), jobs, cluster=False) as workers:
            reading = _joined(
                workers.map(_read_piece, zip(starts, [*starts[1:], np.inf], strict=True)), length
            )
    pauses = find_pauses(found.signal[0], found.fs, found.peaks, found.unreadable)
    if len(recording.leads) > 1:
        reading, pauses = _mended(reading, pauses, recording, recording.leads.index(lead), models)
    return reading, pauses, too_fast_spans(found.signal[0], found.fs, found.peaks), lead
