"""The annotated records on which the findings are learned and scored."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ecgpipe.records.fetch import Database
from ecgpipe.records.read import read_recording
from ecgpipe.records.recording import Recording
from ecgpipe.sources.ptbxl import PtbXl

VERSION = "1.0.0"
# Record 201 is left out, because it is the same person as 202.
DS1 = (
    101,
    106,
    108,
    109,
    112,
    114,
    115,
    116,
    118,
    119,
    122,
    124,
    203,
    205,
    207,
    208,
    209,
    215,
    220,
    223,
    230,
)
DS2 = (
    100,
    103,
    105,
    111,
    113,
    117,
    121,
    123,
    200,
    202,
    210,
    212,
    213,
    214,
    219,
    221,
    222,
    228,
    231,
    232,
    233,
    234,
)
PACED = (102, 104, 107, 217)
# The patients of vfdb, in the folds of its cross-validation. 428 to 430 look like one person, so they stay together.
VFDB_FOLDS = ((428, 429, 430), (418, 605), (420, 609), (423, 424, 610), (421, 611, 615), (427,))
VFDB = tuple(sorted(record for fold in VFDB_FOLDS for record in fold))
_SVDB_BELOW, _SVDB_TEST_EVERY = 870, 3
_HANDHELD_BELOW, _HANDHELD_TEST_EVERY = 5000, 4

VENTRICULAR_MARKS = ("(VT", "(VF", "(VFL", "(VFIB")
ATRIAL_MARKS = ("(AFIB", "(AFL")
_NOISE_MARK = "(NOISE"


@dataclass(frozen=True)
class Reference:
    """A recording, and what its database's experts say of it."""

    database: str
    name: str
    recording: Recording
    samples: np.ndarray
    symbols: np.ndarray
    """The annotations: beats and others."""
    marks: list[tuple[float, str]]
    """The time in seconds at which each rhythm starts."""

    @property
    def seconds(self) -> int:
        return int(self.recording.signal.shape[1] / self.recording.fs)

    def during(self, rhythms: Sequence[str]) -> np.ndarray:
        """For each second, whether its middle lies in one of the rhythms. A rhythm goes on during noise."""
        return self._last_mark_among([mark for mark in self.marks if mark[1] != _NOISE_MARK], rhythms)

    @property
    def noisy(self) -> np.ndarray:
        return self._last_mark_among(self.marks, [_NOISE_MARK])

    def _last_mark_among(self, marks: list[tuple[float, str]], rhythms: Sequence[str]) -> np.ndarray:
        among = np.array([False, *(name in rhythms for _, name in marks)])
        return among[np.searchsorted([time for time, _ in marks], np.arange(self.seconds) + 0.5)]


def annotated(database: str, records: Sequence[int]) -> Iterator[Reference]:
    import wfdb

    files = [f"{record}.{extension}" for record in records for extension in ("hea", "dat", "atr")]
    folder = Database(database, VERSION).fetch(files)
    for record in map(str, records):
        recording = read_recording(folder / f"{record}.hea")
        marks = wfdb.read_annotations(folder / record, annotator="atr")
        samples = np.array(marks.sample_indices)
        notes = zip(samples / recording.fs, marks.notes, strict=True)
        rhythms = [(time, note.strip("\0")) for time, note in notes if note and note.startswith("(")]
        yield Reference(database, record, recording, samples, np.array(marks.symbols), rhythms)


def svdb_training_records() -> list[int]:
    numbers = (Path(file).stem for file in Database("svdb", VERSION).files() if file.endswith(".atr"))
    return [
        number for number in sorted(map(int, numbers)) if number < _SVDB_BELOW and number % _SVDB_TEST_EVERY
    ]


def handheld(test: bool, normal_every: int = 1) -> Iterator[tuple[str, str, Recording]]:
    """The name, label (N, A, O or ~) and recording of Challenge 2017's test records, or of the others."""
    database, table = Database("challenge-2017", VERSION), "REFERENCE-v3.csv"
    rows = csv.reader((database.fetch([table]) / table).read_text("utf-8").split())
    labels = {path.rpartition("/")[2]: label for path, label in rows}
    stems = {
        name: f"training/{name[:3]}/{name}"
        for name in labels
        if int(name[1:]) < _HANDHELD_BELOW and (int(name[1:]) % _HANDHELD_TEST_EVERY == 0) == test
    }
    normal = [name for name in stems if labels[name] == "N"]
    for name in set(normal).difference(normal[::normal_every]):
        del stems[name]
    folder = database.fetch(f"{stem}.{extension}" for stem in stems.values() for extension in ("hea", "mat"))
    for name, stem in stems.items():
        yield name, labels[name], read_recording(folder / f"{stem}.hea")


def resting_leads() -> Iterator[tuple[str, Recording]]:
    """The rhythm statement of each test record of PTB-XL, and one of its leads. Every lead has its turn."""
    classes = {
        "fibrillation": ["AFIB"],
        "flutter": ["AFLT"],
        "ectopy": ["PAC", "PVC"],
        "sinus_arrhythmia": ["SARRH"],
    }
    source = PtbXl.model_validate({"kind": "ptb-xl", "classes": classes, "otherwise": "other"})
    catalogue = source.catalogue()
    items = [item for item in catalogue.items if item.split == "test"]
    catalogue.fetch(items)
    for turn, item in enumerate(items):
        recording = catalogue.read(item)
        row = turn % len(recording.leads)
        yield (
            item.labels[0],
            replace(recording, signal=recording.signal[row, None], leads=(recording.leads[row],)),
        )
