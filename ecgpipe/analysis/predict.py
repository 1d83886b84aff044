"""What `ecgpipe predict` writes for one file."""

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ecgpipe.analysis.analyse import analyse_recording
from ecgpipe.analysis.episodes import FOLDER
from ecgpipe.analysis.findings import rhythm_marks
from ecgpipe.analysis.folders import after_refusal, claim, stamp
from ecgpipe.analysis.headline import holds_no_ecg
from ecgpipe.analysis.model import UNREADABLE, Model
from ecgpipe.analysis.result import Analysis
from ecgpipe.analysis.viewer import write_viewer
from ecgpipe.console import describe
from ecgpipe.errors import InputError
from ecgpipe.output import write_csv, write_text
from ecgpipe.records.annotations import write_annotations
from ecgpipe.records.messages import about
from ecgpipe.records.read import read_recordings
from ecgpipe.records.recording import Recording

PAGE = "report.html"
_FAILURES = (InputError, OSError, MemoryError)
_ROWS_AT_ONCE = 1 << 14


@dataclass(frozen=True)
class PredictOptions:
    model: Model | None = None
    fs: float | None = None
    lead: str | None = None
    unit: str | None = None
    jobs: int = 1
    """Threads for one long recording. No result depends on it."""

    @cached_property
    def given(self) -> dict[str, Any]:
        model = self.model and self.model.identity["sha256"][:12]
        named = {"model": model, "fs": self.fs, "lead": self.lead, "unit": self.unit}
        return {name: value for name, value in named.items() if value is not None}


@dataclass(frozen=True)
class RecordingOutcome:
    """What became of one recording."""

    file: Path
    number: int | None = None
    """Its place in a file that holds several, from 1."""
    folder: Path | None = None
    summary: dict[str, Any] = field(default_factory=dict)
    error: str | None = None
    note: str | None = None
    """What became of the file's earlier results."""


@cache
def _shipped_models() -> str:
    """A digest that changes when an upgrade brings other models."""
    return hashlib.sha256(b"".join(map(Path.read_bytes, sorted(FOLDER.glob("*.safetensors"))))).hexdigest()


def _rows(columns: dict[str, np.ndarray]) -> Iterator[tuple[Any, ...]]:
    for start in range(0, len(columns["sample"]), _ROWS_AT_ONCE):
        parts = (column[start : start + _ROWS_AT_ONCE] for column in columns.values())
        yield from zip(
            *(np.where(part == part, part.astype(object), "").tolist() for part in parts), strict=True
        )


def write_results(folder: Path, analysis: Analysis, title: str) -> None:
    columns, recording = analysis.columns, analysis.recording
    write_csv(folder / "beats.csv", list(columns), _rows(columns))
    write_text(folder / "summary.json", json.dumps(analysis.summary, indent=2, ensure_ascii=False) + "\n")
    readable = columns["label"] != UNREADABLE
    write_annotations(
        folder / f"{re.sub(r'[^A-Za-z0-9_-]', '_', folder.name)}.ann",  # WFDB allows no other characters.
        columns["sample"][readable],
        columns["label"][readable],
        recording.fs,
        analysis.unreadable,
        rhythm_marks(analysis.summary["findings"], recording.fs, recording.signal.shape[1]),
    )
    write_viewer(folder / PAGE, analysis, title)


def _analysed(recording: Recording, options: PredictOptions) -> Analysis:
    analysis = analyse_recording(recording, options.model, options.lead is not None, options.jobs)
    if holds_no_ecg(analysis.summary):
        raise InputError("It holds no ECG that can be read: no clear heartbeats were found.")
    return analysis


def predict_file(options: PredictOptions, job: tuple[Path, Path]) -> list[RecordingOutcome]:
    """An outcome for each recording in the file. `job` is the file and its folder. A failure is an outcome too."""
    (file, folder), outcomes, note = job, [], None
    settings = {**options.given, "shipped": _shipped_models()}
    try:
        recordings = read_recordings(file, options.fs, options.unit, options.lead, leave_on_disk=True)
        with about(file):  # A signal that was left on disk is read here for the first time.
            own_stamp = stamp(file, recordings, settings)
    except _FAILURES as error:
        recordings, outcomes = [], [RecordingOutcome(file, error=describe(error))]
        own_stamp = stamp(file, [], settings)
    several = len(recordings) > 1
    for number, recording in enumerate(recordings, 1):
        own, place = (folder / str(number), number) if several else (folder, None)
        try:
            with about(file):
                analysis = _analysed(recording, options)
            note = claim(folder, own_stamp) or note
            write_results(own, analysis, file.name + f", recording {number}" * several)
            outcomes.append(RecordingOutcome(file, place, own, analysis.summary))
        except _FAILURES as error:
            outcomes.append(RecordingOutcome(file, place, error=describe(error)))
    if all(outcome.error for outcome in outcomes):
        note = note or after_refusal(folder, own_stamp)
    return [replace(outcomes[0], note=note), *outcomes[1:]]
