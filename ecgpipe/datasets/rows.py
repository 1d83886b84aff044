"""Turn one recording into labelled rows of model inputs. Training and `evaluate` both do it here."""

import hashlib
from dataclasses import dataclass, field, replace

import numpy as np

from ecgpipe.beats.matching import DetectorScore, match_beats, outside, score_detections
from ecgpipe.errors import InputError
from ecgpipe.features.columns import spread
from ecgpipe.features.found import Found, find_in_recording
from ecgpipe.features.inputs import Inputs
from ecgpipe.features.preprocessing import Preprocessing
from ecgpipe.records.recording import Recording, ReferenceBeats

# In place of a class number: a detection with no reference beat, and one that is not scored.
UNMATCHED, LEFT_OUT = -1, -2
_MATCH_WINDOW_S = 0.15


@dataclass(frozen=True)
class Recipe:
    """What is the same for every record of a study."""

    preprocessing: Preprocessing
    beats_per_record: int | None = None
    keeps_noise: bool = False
    """Whether a record in which no beat is readable still gives rows, as a class of noisy records needs."""
    with_raw: bool = True


@dataclass(frozen=True)
class Task:
    record: str
    label: int | ReferenceBeats
    """The record's class number, or the annotators' beats."""
    symbol_codes: dict[str, int]
    recording: Recording | str
    """Or the reason why the file cannot be read."""
    lead_chosen: bool = False
    may_train: bool = False


@dataclass(frozen=True)
class Rows:
    samples: np.ndarray
    codes: np.ndarray
    """Class numbers, or UNMATCHED."""
    features: np.ndarray
    names: list[str]
    raw: np.ndarray | None
    trains: np.ndarray | bool = True
    """Which rows learners are given. Scores cover them all."""


@dataclass(frozen=True)
class RecordRows:
    rows: Rows | None
    missed: np.ndarray
    """Shape (n, 2): the sample and class number of each reference beat, or of a record, that has no row."""
    detector: DetectorScore = field(default_factory=DetectorScore)
    leads: tuple[str, ...] = ()
    problem: str = ""
    """Why the record is set aside, if it is."""
    signal_digest: bytes = b""
    augmented: list[Rows] = field(default_factory=list)


def annotated_part(reference: ReferenceBeats, fs: float) -> ReferenceBeats:
    """Annotations may start late and stop hours early. A beat found out there is no false detection."""
    reach = int(_MATCH_WINDOW_S * fs) + 1
    ends = [
        [-reach, reference.samples[0] - reach],
        [reference.samples[-1] + reach, np.iinfo(np.int64).max - 1],
    ]
    return replace(reference, unscored=np.concatenate([reference.unscored.reshape(-1, 2), ends]))


def match_symbols(peaks: np.ndarray, fs: float, reference: ReferenceBeats) -> tuple[np.ndarray, np.ndarray]:
    """Each detection's symbol ("" if false, "~" if not scored), and which reference beats were missed."""
    partner = match_beats(peaks, reference.samples, fs, _MATCH_WINDOW_S)
    symbols = np.append(reference.symbols, "")[partner]
    episodes = annotated_part(reference, fs).unscored + np.array([0, 1])
    symbols[~outside(peaks, episodes)] = "~"
    missed = outside(reference.samples, episodes)
    missed[partner[partner >= 0]] = False
    return symbols, missed


def class_codes(symbol_codes: dict[str, int], symbols: np.ndarray) -> np.ndarray:
    known = {"": UNMATCHED, **symbol_codes}
    return np.array([known.get(symbol, LEFT_OUT) for symbol in symbols.tolist()], np.int64)


def rows_of(recipe: Recipe, found: Found, codes: np.ndarray) -> Rows | None:
    """`codes` has one for each of the found beats. Those that are LEFT_OUT give no row."""
    chosen = np.flatnonzero(codes != LEFT_OUT)
    if not len(chosen):
        return None
    inputs = Inputs.of(found, recipe.preprocessing)
    if recipe.preprocessing.classifies == "records":
        samples, codes, chosen = np.zeros(1, np.int64), codes[chosen[:1]], np.zeros(1, int)
    else:
        chosen = spread(chosen, recipe.beats_per_record or len(chosen))
        samples, codes = found.peaks[chosen], codes[chosen]
    raw = inputs.raw(chosen) if recipe.with_raw else None
    return Rows(samples, codes, inputs.features[chosen], inputs.feature_names, raw)


def label_beats(task: Task, found: Found) -> tuple[np.ndarray, np.ndarray]:
    """Each found beat's code, and the missed reference beats. As in `predict`, an unreadable beat is missed."""
    if isinstance(task.label, int):
        return np.where(found.telling, task.label, LEFT_OUT), np.empty((0, 2), np.int64)
    symbols, unseen = match_symbols(found.peaks[found.readable], found.fs, task.label)
    codes = np.full(len(found.peaks), LEFT_OUT)
    codes[found.readable] = class_codes(task.symbol_codes, symbols)
    return codes, _reference_rows(task, task.label, unseen)


def _reference_rows(task: Task, reference: ReferenceBeats, which: np.ndarray | slice) -> np.ndarray:
    rows = np.column_stack(
        [reference.samples[which], class_codes(task.symbol_codes, reference.symbols[which])]
    )
    return rows[rows[:, 1] >= 0]


def _set_aside(recipe: Recipe, task: Task, problem: str) -> RecordRows:
    """The record gives no inputs, but its labels stay, so that it counts against the scores."""
    if isinstance(task.label, int):
        return RecordRows(None, np.array([[0, task.label]]), problem=problem)
    missed = _reference_rows(task, task.label, slice(None))
    return RecordRows(None, spread(missed, recipe.beats_per_record or len(missed)), problem=problem)


def record_rows(recipe: Recipe, task: Task) -> tuple[RecordRows, Found | None]:
    if isinstance(task.recording, str):
        return _set_aside(recipe, task, task.recording), None
    try:
        found, leads = find_in_recording(task.recording, recipe.preprocessing, task.lead_chosen)
    except InputError as error:
        return _set_aside(recipe, task, str(error)), None
    if not (len(found.peaks) if recipe.keeps_noise else found.readable.any()):
        return _set_aside(
            recipe, task, "It holds no ECG that can be read: no clear heartbeats were found."
        ), None

    codes, missed = label_beats(task, found)
    detector = DetectorScore()
    if isinstance(task.label, ReferenceBeats):
        detector = score_detections(found.peaks, annotated_part(task.label, found.fs), found.fs)
        if recipe.beats_per_record:
            kept = max((codes != LEFT_OUT).sum(), recipe.beats_per_record)
            missed = spread(missed, round(len(missed) * recipe.beats_per_record / kept))
    digest = hashlib.sha256(np.ascontiguousarray(task.recording.signal).data).digest()
    return RecordRows(rows_of(recipe, found, codes), missed, detector, leads, "", digest), found
