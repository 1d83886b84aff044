"""Turn one recording into labelled beats."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ecgpipe.beats.matching import DetectorScore, match_beats, outside, score_detections
from ecgpipe.features.augment import replays
from ecgpipe.features.beat_inputs import beat_features, raw_values
from ecgpipe.features.dominant import RATE
from ecgpipe.features.found import Found, find_beats
from ecgpipe.features.preprocessing import Preprocessing
from ecgpipe.features.scripts import ATRIAL, NORMAL, VENTRICULAR
from ecgpipe.records.recording import ReferenceBeats

FALSE_DETECTION, LEFT_OUT = -1, -2
_KINDS = {**dict.fromkeys("NLR", NORMAL), **dict.fromkeys("AaJS", ATRIAL), **dict.fromkeys("VE", VENTRICULAR)}
_REPLAYED_AS = {NORMAL: "N", ATRIAL: "A", VENTRICULAR: "V"}
_REPLAYS = 16


@dataclass(frozen=True)
class Recipe:
    """What is the same for every record of a study."""

    preprocessing: Preprocessing
    symbol_codes: dict[str, int]
    beats_per_record: int | None = None
    replay_rhythms: bool = False


@dataclass(frozen=True)
class Task:
    record: str
    signal: np.ndarray
    fs: float
    label: int | ReferenceBeats
    other_leads: np.ndarray | None = None
    """Leads to train on as if each were the study's own. None turns all augmentation off."""


@dataclass(frozen=True)
class Cut:
    samples: np.ndarray
    codes: np.ndarray
    """Class numbers, or FALSE_DETECTION."""
    features: np.ndarray
    names: list[str]
    raw: np.ndarray | None


@dataclass(frozen=True)
class Segmented:
    beats: Cut | None
    augmented: list[Cut]
    missed: np.ndarray
    """Shape (beats, 2): the sample and class number of each reference beat that was not detected."""
    detector: DetectorScore
    readable: bool


def spread(rows: np.ndarray, most: int) -> np.ndarray:
    """At most `most` of the rows, evenly spaced."""
    return (
        rows if len(rows) <= most else rows[((np.arange(most) + 0.5) * len(rows) / max(most, 1)).astype(int)]
    )


def match_symbols(peaks: np.ndarray, fs: float, reference: ReferenceBeats) -> tuple[np.ndarray, np.ndarray]:
    """Each detection's symbol ("" if false, "~" if not scored), and which reference beats were missed."""
    partner = match_beats(peaks, reference.samples, fs)
    symbols = np.append(reference.symbols, "")[partner]
    episodes = reference.unscored + np.array([0, 1])
    symbols[~outside(peaks, episodes)] = "~"
    missed = outside(reference.samples, episodes)
    missed[partner[partner >= 0]] = False
    return symbols, missed


def class_codes(symbol_codes: dict[str, int], symbols: np.ndarray) -> np.ndarray:
    known = {"": FALSE_DETECTION, **symbol_codes}
    return np.array([known.get(symbol, LEFT_OUT) for symbol in symbols], np.int64)


def _cut(recipe: Recipe, found: Found, codes: np.ndarray, keep: np.ndarray, with_raw: bool) -> Cut | None:
    rows = np.flatnonzero(keep)
    if not len(rows):
        return None
    rows = spread(rows, recipe.beats_per_record or len(rows))
    inputs, names = beat_features(found, recipe.preprocessing)
    beats = raw_values(found, recipe.preprocessing.window_s, rows) if with_raw else None
    return Cut(found.peaks[rows], codes[rows], inputs[rows], names, beats)


def _views(recipe: Recipe, task: Task, own: Found) -> Iterator[tuple[Found, np.ndarray]]:
    """Further views of a record, each with its beats' class numbers."""
    rng = np.random.default_rng(zlib.crc32(task.record.encode()))
    others: list[np.ndarray] = [] if task.other_leads is None else list(task.other_leads)
    for found in [own, *(find_beats(lead[None], task.fs, recipe.preprocessing) for lead in others)]:
        if isinstance(task.label, int):
            if found is not own:
                yield found, np.full(len(found.peaks), task.label)
            continue
        symbols, _ = match_symbols(found.peaks, found.fs, task.label)
        if found is not own:
            yield found, class_codes(recipe.symbol_codes, symbols)
        if recipe.replay_rhythms:
            kinds = np.array([_KINDS.get(symbol, -1) for symbol in np.where(found.readable, symbols, "")])
            for replay in replays(found.signal, found.fs, found.peaks, kinds, _REPLAYS, rng):
                spliced = replace(
                    found, signal=replay.signal, fs=RATE, peaks=replay.peaks, unreadable=np.empty((0, 2))
                )
                yield (
                    spliced,
                    class_codes(recipe.symbol_codes, np.array([_REPLAYED_AS[kind] for kind in replay.kinds])),
                )


def segment(recipe: Recipe, task: Task) -> Segmented:
    found = find_beats(task.signal, task.fs, recipe.preprocessing)
    missed, detector = np.empty((0, 2), np.int64), DetectorScore()
    if isinstance(task.label, int):
        codes = np.full(len(found.peaks), task.label)
        # Noise says nothing of a record's class, but a record that is all noise must still be scored.
        keep = found.readable if found.readable.any() else codes >= 0
    else:
        symbols, unseen = match_symbols(found.peaks, found.fs, task.label)
        codes = class_codes(recipe.symbol_codes, symbols)
        keep = codes != LEFT_OUT
        missed = np.column_stack(
            [task.label.samples[unseen], class_codes(recipe.symbol_codes, task.label.symbols[unseen])]
        )
        missed, detector = missed[missed[:, 1] >= 0], score_detections(found.peaks, task.label, task.fs)
        if recipe.beats_per_record:
            missed = spread(missed, round(len(missed) * recipe.beats_per_record / max(keep.sum(), 1)))

    augmented = []
    if task.other_leads is not None:
        with_raw = "raw" in recipe.preprocessing.representation
        for view, labels in _views(recipe, task, found):
            if extra := _cut(recipe, view, labels, (labels >= 0) & view.readable, with_raw):
                augmented.append(extra)
    return Segmented(
        _cut(recipe, found, codes, keep, True), augmented, missed, detector, bool(found.readable.any())
    )
