"""The rows that a study trains on: its real rows, and extra ones made from the same patients."""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from ecgpipe.datasets.rows import (
    LEFT_OUT,
    UNMATCHED,
    Recipe,
    RecordRows,
    Rows,
    Task,
    class_codes,
    label_beats,
    match_symbols,
    record_rows,
    rows_of,
)
from ecgpipe.errors import InputError
from ecgpipe.features.augment import replays
from ecgpipe.features.dominant import RATE
from ecgpipe.features.found import Found, find_beats
from ecgpipe.features.noisy import with_noise
from ecgpipe.features.scripts import ATRIAL, NORMAL, RHYTHMS, VENTRICULAR
from ecgpipe.records.recording import Recording

Augment = Literal["leads", "rhythms", "noise", "excerpts", "thinning"]
View = tuple[Found, np.ndarray]
"""A signal with its beats, and the class number of each."""

_KINDS = {**dict.fromkeys("NLR", NORMAL), **dict.fromkeys("AaJS", ATRIAL), **dict.fromkeys("VE", VENTRICULAR)}
_REPLAYED_AS = {NORMAL: "N", ATRIAL: "A", VENTRICULAR: "V"}
_LONG_REPLAY_BEATS, _SHORT_REPLAY_BEATS = 90, (14, 35)
# One excerpt is cut for every so many seconds of a lead, and takes one of these lengths.
_NOISY_EVERY_S, _NOISY_S = 300, (30, 60, 120)
_SHORT_EVERY_S, _SHORT_S = 120, (8, 10, 15, 30)
_EDGE_FROM_PEAK_S, _EDGES_AT_BEATS = (-0.06, 0.14), 0.7
_CUT_OFF_WITHIN_S = 0.1
# An ordinary beat is on time and has the dominant shape. These are the ranges of its inputs.
_ORDINARY = {"rr_before": (-0.06, np.inf), "rr_to_slow": (-0.2, np.inf), "qrs_distance": (-np.inf, -2.5)}
_ORDINARY_KEPT = 0.1


@dataclass(frozen=True)
class Augmentation:
    recipe: Recipe
    kinds: tuple[Augment, ...] = ()
    noise: dict[str, Recording] = field(default_factory=dict)
    """Real noise by its name in nstdb, if `kinds` has "noise"."""


def _training_codes(task: Task, found: Found, start: int = 0) -> np.ndarray:
    """`found` begins at sample `start` of the task's recording.

    No class stands for artefact, so a false detection trains as N, which raises no alarm. So does a
    ventricular beat that the edge cuts off, since a normal one would look as odd.
    """
    if isinstance(task.label, int):
        return label_beats(task, found)[0]
    symbols, _ = match_symbols(found.peaks + start, found.fs, task.label)
    to_edge = np.minimum(found.peaks, found.signal.shape[1] - 1 - found.peaks) / found.fs
    codes = class_codes(task.symbol_codes, symbols)
    cut_off = (to_edge < _CUT_OFF_WITHIN_S) & (codes == task.symbol_codes.get("V"))
    codes[(codes == UNMATCHED) | cut_off] = task.symbol_codes.get("N", LEFT_OUT)
    return codes


def _simulated_rhythms(task: Task, found: Found, rng: np.random.Generator) -> Iterator[View]:
    if isinstance(task.label, int):
        return
    symbols, _ = match_symbols(found.peaks, found.fs, task.label)
    kinds = np.array([_KINDS.get(symbol, -1) for symbol in np.where(found.readable, symbols, "").tolist()])
    wanted = [
        (rhythm, count)
        for rhythm in RHYTHMS
        for count in (_LONG_REPLAY_BEATS, rng.choice(_SHORT_REPLAY_BEATS))
    ]
    for replay in replays(found.signal, found.fs, found.peaks, kinds, wanted, rng):
        spliced = Found(replay.signal, RATE, replay.peaks, np.empty((0, 2), np.int64))
        yield spliced, class_codes(task.symbol_codes, np.array([_REPLAYED_AS[kind] for kind in replay.kinds]))


def _spans(found: Found, every_s: float, lengths_s: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Rows of (start, stop). Most edges lie in or near a QRS complex, where a cut does most harm."""
    samples, peaks = found.signal.shape[1], found.peaks
    count = int(samples / found.fs / every_s + rng.random()) if len(peaks) else 0
    lengths = np.minimum(rng.choice(lengths_s, count) * found.fs, samples)
    spans = rng.uniform(0, samples - lengths)[:, None] + lengths[:, None] * [0, 1]
    margins = rng.uniform(*_EDGE_FROM_PEAK_S, spans.shape) * found.fs * [-1, 1]
    at_beats = peaks.take(np.searchsorted(peaks, spans), mode="clip") + margins
    return np.where(rng.random(spans.shape) < _EDGES_AT_BEATS, at_beats, spans).clip(0, samples).astype(int)


def _excerpts(
    settings: Augmentation, task: Task, found: Found, noisy: bool, rng: np.random.Generator
) -> Iterator[View]:
    """Each goes through the detector again, which errs in noise and at edges as it does for users."""
    every_s, lengths_s = (_NOISY_EVERY_S, _NOISY_S) if noisy else (_SHORT_EVERY_S, _SHORT_S)
    for start, stop in _spans(found, every_s, lengths_s, rng):
        if start >= stop or not (part := found.between(start, stop)).readable.any():
            continue
        signal = with_noise(part.signal, part.fs, part.peaks, settings.noise, rng) if noisy else part.signal
        with suppress(InputError):  # Noise may bury one of several leads.
            view = find_beats(signal, part.fs, settings.recipe.preprocessing)
            yield view, _training_codes(task, view, start)


def _views(
    settings: Augmentation, task: Task, leads: list[Found], rng: np.random.Generator
) -> Iterator[View]:
    """The first of `leads` is the study's own."""
    for found in leads:
        if found is not leads[0]:
            yield found, _training_codes(task, found)
        if "rhythms" in settings.kinds:
            yield from _simulated_rhythms(task, found, rng)
        if "noise" in settings.kinds:
            yield from _excerpts(settings, task, found, True, rng)
        if "excerpts" in settings.kinds:
            yield from _excerpts(settings, task, found, False, rng)


def _survives_thinning(rows: Rows, rng: np.random.Generator) -> np.ndarray:
    """The choice reads the inputs and never the label, so each class keeps its probability for any input."""
    ordinary = np.ones(len(rows.codes), bool)
    for name, (lowest, highest) in _ORDINARY.items():
        values = rows.features[:, [each.partition(" ")[0] == name for each in rows.names]]
        ordinary &= values.size > 0 and ((lowest < values) & (values < highest)).all(axis=1)
    return ~ordinary | (rng.random(len(ordinary)) < _ORDINARY_KEPT)


def _only(rows: Rows, kept: np.ndarray) -> Rows:
    raw = None if rows.raw is None else rows.raw[kept]
    return Rows(rows.samples[kept], rows.codes[kept], rows.features[kept], rows.names, raw)


def training_rows(settings: Augmentation, task: Task) -> RecordRows:
    result, found = record_rows(settings.recipe, task)
    if found is None or isinstance(task.recording, str) or not (settings.kinds and task.may_train):
        return result
    rng = np.random.default_rng(zlib.crc32(task.record.encode()))
    preprocessing, recording, leads = settings.recipe.preprocessing, task.recording, [found]
    if "leads" in settings.kinds:
        others = np.delete(recording.signal, recording.leads.index(result.leads[0]), axis=0)
        leads += [find_beats(lead[None], recording.fs, preprocessing) for lead in others]
    recipe = replace(settings.recipe, with_raw="raw" in preprocessing.representation)
    extra = [
        rows
        for view, codes in _views(settings, task, leads, rng)
        if (rows := rows_of(recipe, view, np.where(view.readable, codes, LEFT_OUT)))
    ]
    if "thinning" in settings.kinds and result.rows:
        result = replace(result, rows=replace(result.rows, trains=_survives_thinning(result.rows, rng)))
        extra = [_only(rows, kept) for rows in extra if (kept := _survives_thinning(rows, rng)).any()]
    return replace(result, augmented=extra)
