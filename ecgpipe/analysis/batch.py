"""Run `predict` over files and folders, and keep one table of every recording."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from joblib import effective_n_jobs

from ecgpipe.analysis.findings import MARKS
from ecgpipe.analysis.folders import TABLE, assign_folders, is_result, set_aside
from ecgpipe.analysis.predict import PAGE, PredictOptions, RecordingOutcome, predict_file
from ecgpipe.output import as_text, write_csv
from ecgpipe.parallel import Workers, one_blas_thread
from ecgpipe.records.folders import recordings_in

_COPIED = (
    "duration_s",
    "unreadable_s",
    "heart_rate_bpm",
    "least_heart_rate_bpm",
    "most_heart_rate_bpm",
    "longest_interval_s",
    "qrs_ms",
    "sdnn_ms",
    "rmssd_ms",
    "verdict",
)
_DIAGNOSES = ("NORM", "MI", "STTC", "CD", "HYP")
COLUMNS = (
    *("file", "recording", "status", "headline", "rhythm"),
    *(f"{kind}_s" for kind in MARKS),
    *("beats", "S_burden", "V_burden"),
    *_COPIED,
    *(f"p_{name}" for name in _DIAGNOSES),
    *("results", "options", "reason"),
)
_FILES_FOR_PROCESSES = 150  # Fewer files are done before the processes would have started.


def _files(paths: Sequence[Path], out: Path) -> tuple[list[Path], list[RecordingOutcome]]:
    """The files to read, without results of an earlier run, and a refusal of each folder that holds none."""
    files, refused, table = [], [], (out / TABLE).resolve()
    for path in paths:
        if not path.is_dir():
            files.append(path)
            continue
        found = [file for file in recordings_in(path) if not is_result(file)]
        files += (found := [file for file in found if file.name != TABLE or file.resolve() != table])
        if not found:
            refused.append(RecordingOutcome(path, error=f"{path}: The folder holds no recordings."))
    return files, refused


def predict_all(
    paths: Sequence[Path], out: Path, options: PredictOptions, jobs: int
) -> Iterator[RecordingOutcome]:
    """The outcomes, in the order of the files."""
    files, refused = _files(paths, out)
    yield from refused
    work = list(assign_folders(files, out).items())
    if len(work) == 1:
        options, jobs = replace(options, jobs=jobs), 1
    jobs = min(effective_n_jobs(jobs), max(len(work), 1))
    processes = len(work) >= _FILES_FOR_PROCESSES
    with one_blas_thread(), Workers(options, jobs, cluster=False, processes=processes) as workers:
        for outcomes in workers.stream(predict_file, work):
            yield from outcomes


def console_line(outcome: RecordingOutcome) -> str:
    name = f"{outcome.file}" + (f", recording {outcome.number}" if outcome.number else "")
    if outcome.error or not outcome.folder:
        return f"Error: {outcome.error}".replace(f"{outcome.file}: ", f"{name}: ", 1)
    summary = outcome.summary
    counts = ", ".join(f"{count:,} {label}" for label, count in summary["class_counts"].items() if count)
    verdict = f"; verdict {summary['verdict']}" if "verdict" in summary else ""
    return f"{name}: {summary['headline']}. Beats: {counts or 'none'}{verdict}. See {outcome.folder / PAGE}"


def table_row(outcome: RecordingOutcome, out: Path, options: PredictOptions) -> dict[str, Any]:
    summary = outcome.summary
    row = {
        "file": str(outcome.file),
        "recording": outcome.number,
        "status": "refused" if outcome.error else "analysed",
        "results": outcome.folder and outcome.folder.relative_to(out).as_posix(),
        "options": " ".join(f"{name}={value}" for name, value in options.given.items()),
        "reason": outcome.error.removeprefix(f"{outcome.file}: ")
        if outcome.error
        else summary["diagnosis_withheld"],
    }
    if not summary:
        return row
    for kind in MARKS:
        own = (each["end_s"] - each["start_s"] for each in summary["findings"] if each["kind"] == kind)
        row[f"{kind}_s"] = round(sum(own), 3)
    return row | {
        "headline": summary["headline"],
        "rhythm": summary["rhythm"] and summary["rhythm"]["label"],
        "beats": sum(summary["class_counts"].values()) - summary["class_counts"]["unreadable"],
        **{f"{label}_burden": own["burden"] for label, own in summary["ectopy"].items()},
        **{name: summary.get(name) for name in _COPIED},
        **{f"p_{name}": value for name, value in (summary["diagnosis"] or {}).items()},
    }


def write_table(out: Path, rows: list[dict[str, Any]]) -> Path | None:
    """Keeps the rows of earlier runs whose results still stand. Returns where a stranger's file was moved to."""
    path, kept, moved = out / TABLE, [], None
    if path.exists():
        with path.open(encoding="utf-8", errors="replace", newline="") as file:
            ours = file.readline().rstrip() == ",".join(COLUMNS)
            earlier = list(csv.DictReader(file, COLUMNS)) if ours else []
        moved = None if ours else set_aside(path)
        files, folders = ({as_text(row[name]) for row in rows} for name in ("file", "results"))
        others = (row for row in earlier if row["file"] not in files and row["results"] not in folders)
        kept = [row for row in others if (out / (row["results"] or "").removeprefix("'")).is_dir()]
    write_csv(path, COLUMNS, ([row.get(name) for name in COLUMNS] for row in [*kept, *rows]))
    return moved
