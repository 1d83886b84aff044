"""What `ecgpipe predict` writes for one recording."""

import hashlib
import os
import re
from collections import defaultdict
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from ecgpipe.analysis.model import UNREADABLE, Model, Prediction
from ecgpipe.analysis.result import Analysis
from ecgpipe.analysis.viewer import write_viewer
from ecgpipe.errors import InputError
from ecgpipe.features.rhythm import clean_intervals
from ecgpipe.output import write_csv, write_json, write_text
from ecgpipe.records.annotations import write_annotations
from ecgpipe.records.messages import about
from ecgpipe.records.read import files_of, read_recording

_OWNER = ".input"


def folder_for(file: Path, out: Path) -> Path:
    """DIR/<stem>, or <stem>-2 and so on where that holds anything but earlier results for this same file."""
    source = files_of(file)[0].resolve()
    owner = hashlib.sha256(os.fsencode(source)).hexdigest()
    stem = file.stem if file.is_file() else file.name
    for number in count(1):
        folder = out / ((stem.strip(". ") or "recording") + (f"-{number}" if number > 1 else ""))
        if (folder / _OWNER).is_file() and (folder / _OWNER).read_text() == owner:
            break
        if not folder.exists():
            write_text(folder / _OWNER, owner)
            break
    return folder


def summarise(analysis: Prediction, model: Model) -> dict[str, Any]:
    found, labels = analysis.found, analysis.labels
    seconds = np.diff(found.peaks)[clean_intervals(found.peaks, found.unreadable)] / found.fs
    duration = found.signal.shape[1] / found.fs
    summary = {
        "duration_s": round(duration, 3),
        "sampling_rate_hz": round(found.fs, 3),
        "leads": analysis.leads,
        "heart_rate_bpm": round(60 / seconds.mean(), 1) if len(seconds) else None,
        "class_counts": {name: (labels == name).sum() for name in (*model.classes, UNREADABLE)},
        "unreadable_s": round(found.unreadable_share * duration, 3),
        "model": model.identity,
    }
    if model.labels_records:
        pooled = analysis.probabilities[found.readable].mean(axis=0)
        summary["verdict"] = model.classes[pooled.argmax()]
        summary["verdict_probabilities"] = dict(zip(model.classes, pooled.round(4), strict=True))
    return summary


def predict_file(
    model: Model, file: Path, out: Path, fs: float | None, lead: str | None, unit: str | None
) -> tuple[Path, dict[str, Any]]:
    """Returns the folder that was written, and the summary."""
    recording = read_recording(file, fs, unit, lead)
    with about(file):
        analysis = model.apply(recording, lead_chosen=lead is not None)
        if not analysis.found.readable.any():
            raise InputError("It holds no ECG that can be read: no clear heartbeats were found.")
    folder = folder_for(file, out)
    found, labels, summary = analysis.found, analysis.labels, summarise(analysis, model)
    columns = analysis.columns()
    cells = (np.where(column == column, column.astype(object), "").tolist() for column in columns.values())
    write_csv(folder / "beats.csv", list(columns), zip(*cells, strict=True))
    write_json(folder / "summary.json", summary, digits=12)
    record = re.sub(r"[^A-Za-z0-9_-]", "_", folder.name)  # All that WFDB allows in a name.
    readable = found.readable
    write_annotations(
        folder / f"{record}.ann", found.peaks[readable], labels[readable], found.fs, found.unreadable
    )
    lead = analysis.leads[model.preprocessing.detection_row]
    shown = defaultdict(lambda: None, summary, findings=[])
    result = Analysis(recording, lead, model.classes, columns, found.unreadable, shown)
    write_viewer(folder / "report.html", result, file.name)
    return folder, summary
