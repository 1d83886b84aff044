"""Find the recordings in a folder, among the other files that lie beside them."""

import os
import re
from contextlib import suppress
from pathlib import Path

from ecgpipe.errors import InputError
from ecgpipe.records.channels import fold, millivolts_per, names_an_ecg
from ecgpipe.records.text.header import name_and_unit
from ecgpipe.records.wfdb_files import wfdb_parts

_TEXT_SUFFIXES = {".csv", ".tsv", ".txt", ".asc"}
_OTHER_SUFFIXES = {
    *(".hea", ".dat", ".edf", ".bdf", ".rec", ".xml", ".dcm", ".dicom", ".scp", ".ecg", ".acq"),
    *(".mat", ".npy", ".npz", ".xlsx", ".xlsm", ".xls", ".ods"),
}
_HIDDEN = (".", "~$", "__MACOSX")
_COMPANION_NAME = re.compile(
    r"(readme|licen[cs]e|changelog|manifest|requirements|(sha|md)\d*sums)\b.*|"
    r"records|reference(-v\d)?|notes?|labels|metadata|.*annotations?"
)
_CATALOGUE_COLUMN = re.compile(r"file(.?name.*)?|path|record|label|symbol|class|diagnosis")
_DICOM_MARK = slice(128, 132)
_HEAD_BYTES = 4096


def recordings_in(folder: str | os.PathLike[str]) -> list[Path]:
    """Each recording under `folder` once, in the order of their paths. A WFDB record is given by its header.

    A file that may be a damaged recording is listed, so that reading it gives the cause.
    """
    files = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(_HIDDEN)]
        files += [Path(parent, name) for name in names if not name.startswith(_HIDDEN)]
    files = [file for file in files if file.is_file()]
    parts: set[Path] = set()
    for header in (file for file in files if file.suffix.lower() == ".hea"):
        parts |= {header.with_suffix(".dat"), header.with_suffix(".mat")}
        with suppress(InputError):
            parts |= {header.parent / name for name in wfdb_parts(header)} - {header}
    return sorted(file for file in files if file not in parts and _may_be_a_recording(file))


def _may_be_a_recording(file: Path) -> bool:
    name = Path(file.name.lower().removesuffix(".gz"))
    if _COMPANION_NAME.fullmatch(name.stem):
        return False
    if name.suffix in _OTHER_SUFFIXES:
        return True
    try:
        with file.open("rb") as stream:
            start = stream.read(_HEAD_BYTES)
    except OSError:
        return name.suffix in _TEXT_SUFFIXES
    if name.suffix in _TEXT_SUFFIXES:
        return not _is_a_catalogue(start.decode("utf-8-sig", "replace"))
    return start[_DICOM_MARK] == b"DICM"


def _is_a_catalogue(start: str) -> bool:
    """Whether a table lists files or labelled beats, as a manifest does, and has no column of samples."""
    rows = [
        [cell.strip(' "') for cell in re.split(r"[,;\t]", line)]
        for line in start.splitlines()[:-1] or [start]
    ]
    if any({"file", "patient"} <= set(map(fold, row)) for row in rows):
        return True
    titles = [name_and_unit(cell) for cell in rows[0]]
    has_samples = any(
        millivolts_per(unit) or (names_an_ecg(name) and not fold(name).endswith("id"))
        for name, unit in titles
    )
    has_labels = any(_CATALOGUE_COLUMN.fullmatch(fold(name)) for name, _ in titles)
    last_row_is_words = any(cell[:1].isalpha() for cell in rows[-1])
    return has_labels and last_row_is_words and not has_samples
