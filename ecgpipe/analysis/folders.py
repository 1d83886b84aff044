"""Give each input file a folder of results, without overwriting what an earlier run wrote."""

import hashlib
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from ecgpipe.output import write_text
from ecgpipe.records.recording import Recording
from ecgpipe.records.wfdb_files import header_of

TABLE = "recordings.csv"
_EARLIER = "earlier"
_STAMP = (
    ".input"  # Its three lines are digests of the input's path, of that file, and of the options and signals.
)
_SAMPLES_AT_ONCE = 1 << 20
_COMPRESSED = (".gz", ".bz2", ".xz")


def is_result(file: Path) -> bool:
    return any((folder / _STAMP).is_file() for folder in file.parents[:3])


def _source(file: Path) -> Path:
    """A WFDB record is the same input by any of its names."""
    return header if file.name and (header := header_of(file)).is_file() else file


def _owner(source: Path) -> str:
    return hashlib.sha256(os.fsencode(source.resolve())).hexdigest()


def _stamp_of(folder: Path) -> list[str]:
    return (
        (folder / _STAMP).read_text("utf-8", "replace").split("\n") if (folder / _STAMP).is_file() else [""]
    )


def assign_folders(files: Sequence[Path], out: Path) -> dict[Path, Path]:
    """DIR/<stem>, or <stem>-2 and so on where that belongs to another. A file that is named twice counts once."""
    present = sorted(out.iterdir()) if out.is_dir() else []
    taken = {path.name.casefold() for path in present} | {TABLE, _EARLIER}
    owned = {_stamp_of(folder)[0]: folder for folder in present}
    folders, seen = {}, set()
    for file in files:
        if (owner := _owner(_source(file))) in seen:
            continue
        seen.add(owner)
        plain = file.with_suffix("") if file.suffix.lower() in _COMPRESSED else file
        stem = (plain.stem if file.is_file() else file.name).strip(". ") or "recording"
        names = (stem + (f"-{number}" if number > 1 else "") for number in count(1))
        folders[file] = owned.get(owner) or out / next(name for name in names if name.casefold() not in taken)
        taken.add(folders[file].name.casefold())
    return folders


def stamp(file: Path, recordings: list[Recording], options: dict[str, Any]) -> list[str]:
    source, content = _source(file), ""
    with suppress(OSError):  # Reading the file gave the cause.
        if source.is_file():
            with source.open("rb") as data:
                content = hashlib.file_digest(data, "sha256").hexdigest()
    read = hashlib.sha256(json.dumps(options).encode())
    for signal in (recording.signal for recording in recordings):
        for start in range(0, signal.shape[1], _SAMPLES_AT_ONCE):
            read.update(np.ascontiguousarray(signal[:, start : start + _SAMPLES_AT_ONCE]).data)
    return [_owner(source), content, read.hexdigest()]


def set_aside(path: Path) -> Path:
    """Moves a result into the folder `earlier` beside it, under a name that is free there."""
    (path.parent / _EARLIER).mkdir(exist_ok=True)
    names = (path.parent / _EARLIER / f"{number}-{path.name}" for number in count(1))
    return path.rename(next(name for name in names if not name.exists()))


def claim(folder: Path, new_stamp: list[str]) -> str | None:
    """Makes the folder ready for results with this stamp. Returns a note if other results had to be moved."""
    note = None
    if folder.exists() and _stamp_of(folder) != new_stamp:
        note = f"The results of other options or an older input were moved to {set_aside(folder)}."
    if not folder.exists():
        folder.mkdir(parents=True)
        write_text(folder / _STAMP, "\n".join(new_stamp))
    return note


def after_refusal(folder: Path, new_stamp: list[str]) -> str | None:
    """A note on a refused file's earlier results. A mistyped option leaves them true, and a changed file does not."""
    if not folder.exists():
        return None
    if _stamp_of(folder)[:2] == new_stamp[:2]:
        return f"The results of an earlier run are still in {folder}."
    return f"The results of an older input were moved to {set_aside(folder)}."
