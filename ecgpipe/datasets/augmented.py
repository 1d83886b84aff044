"""The rows that a study trains on: its real rows, and extra ones made from the same patients."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from ecgpipe.datasets.rows import (
    LEFT_OUT,
    Recipe,
    RecordRows,
    Task,
    class_codes,
    label_beats,
    match_symbols,
    record_rows,
    rows_of,
)
from ecgpipe.features.augment import replays
from ecgpipe.features.dominant import RATE
from ecgpipe.features.found import Found, find_beats
from ecgpipe.features.scripts import ATRIAL, NORMAL, VENTRICULAR
from ecgpipe.records.recording import Recording

Augment = Literal["leads", "rhythms", "noise"]

_KINDS = {**dict.fromkeys("NLR", NORMAL), **dict.fromkeys("AaJS", ATRIAL), **dict.fromkeys("VE", VENTRICULAR)}
_REPLAYED_AS = {NORMAL: "N", ATRIAL: "A", VENTRICULAR: "V"}
_REPLAYS = 16


@dataclass(frozen=True)
class Augmentation:
    recipe: Recipe
    kinds: tuple[Augment, ...] = ()
    noise: dict[str, Recording] = field(default_factory=dict)
    """Real noise by its name in nstdb, if `kinds` has "noise"."""


def _simulated_rhythms(
    task: Task, found: Found, rng: np.random.Generator
) -> Iterator[tuple[Found, np.ndarray]]:
    if isinstance(task.label, int):
        return
    symbols, _ = match_symbols(found.peaks, found.fs, task.label)
    kinds = np.array([_KINDS.get(symbol, -1) for symbol in np.where(found.readable, symbols, "")])
    for replay in replays(found.signal, found.fs, found.peaks, kinds, _REPLAYS, rng):
        spliced = replace(
            found, signal=replay.signal, fs=RATE, peaks=replay.peaks, unreadable=np.empty((0, 2))
        )
        yield spliced, class_codes(task.symbol_codes, np.array([_REPLAYED_AS[kind] for kind in replay.kinds]))


def _views(
    settings: Augmentation, task: Task, recording: Recording, own: Found, own_leads: tuple[str, ...]
) -> Iterator[tuple[Found, np.ndarray]]:
    """Further views of a record, each with its beats' class numbers."""
    rng = np.random.default_rng(zlib.crc32(task.record.encode()))
    leads = [own]
    if "leads" in settings.kinds:
        others = np.delete(recording.signal, recording.leads.index(own_leads[0]), axis=0)
        leads += [find_beats(lead[None], recording.fs, settings.recipe.preprocessing) for lead in others]
    for found in leads:
        if found is not own:
            yield found, label_beats(task, found)[0]
        if "rhythms" in settings.kinds:
            yield from _simulated_rhythms(task, found, rng)


def training_rows(settings: Augmentation, task: Task) -> RecordRows:
    result, found = record_rows(settings.recipe, task)
    if found is None or isinstance(task.recording, str) or not (settings.kinds and task.may_train):
        return result
    recipe = replace(settings.recipe, with_raw="raw" in settings.recipe.preprocessing.representation)
    extra = (
        rows_of(recipe, view, np.where((codes >= 0) & view.readable, codes, LEFT_OUT))
        for view, codes in _views(settings, task, task.recording, found, result.leads)
    )
    return replace(result, augmented=[rows for rows in extra if rows])
