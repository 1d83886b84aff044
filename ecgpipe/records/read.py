"""Read a user's recording, whatever its format."""

import os
from dataclasses import replace
from pathlib import Path

from ecgpipe.errors import InputError
from ecgpipe.records.channels import Channel, check_same_rate, find_lead, scale_of
from ecgpipe.records.edf import looks_like_edf, read_edf
from ecgpipe.records.folders import recordings_in
from ecgpipe.records.limits import check_rate
from ecgpipe.records.messages import about
from ecgpipe.records.recording import Recording
from ecgpipe.records.text.reader import read_text
from ecgpipe.records.wfdb_files import header_of, read_wfdb, wfdb_parts

__all__ = ["files_of", "find_lead", "read_recording", "read_recordings", "recordings_in"]

_OTHER_FORMATS = {
    (b"%PDF",): "a PDF",
    (b"PK\x03\x04",): "a ZIP archive or a spreadsheet",
    (b"\xd0\xcf\x11\xe0",): "a spreadsheet",
    (b"\x1f\x8b",): "a gzip archive",
    (b"\x89PNG", b"\xff\xd8\xff"): "an image",
    (b"\xffBIOSEMI",): "a BDF file",
    (b"\x89HDF", b"MATLAB"): "an HDF5 or MATLAB file",
    (b"<?xml", b"<!DOCTYPE", b"<!doctype", b"<html"): "XML or HTML",
    (b'{"', b"{\n", b"{\r", b"[{", b"[\n", b"[\r"): "JSON",
    (b"\xff\xfe", b"\xfe\xff"): "UTF-16 text",
}
_FORMATS = "ecgpipe reads WFDB, EDF, and delimited text in UTF-8 (in a spreadsheet, save as CSV UTF-8)."


def _is_wfdb(path: Path) -> bool:
    return path.suffix.lower() == ".hea" or (bool(path.name) and header_of(path).is_file())


def files_of(path: str | os.PathLike[str]) -> list[Path]:
    """Every file that `read_recording(path)` depends on: itself, or a WFDB record's headers and signals."""
    path = Path(path)
    if not _is_wfdb(path):
        return [path]
    header = header_of(path)
    parts = [header.parent / name for name in wfdb_parts(header)]
    inner = [part.parent / name for part in parts if part.suffix == ".hea" for name in wfdb_parts(part)]
    return list(dict.fromkeys([header, *parts, *inner]))


def read_recording(
    path: str | os.PathLike[str],
    fs: float | None = None,
    unit: str | None = None,
    lead: str | None = None,
    default_unit: str | None = None,
) -> Recording:
    """The ECG leads of a file, the likeliest first, or just the channel called `lead`.

    `fs` (Hz) and `unit` (such as "uV") supply what the file does not state. One that contradicts the file
    raises InputError, as does any file that cannot be read with certainty. `default_unit` is the unit of a
    file that states none, and is passed over for a file that does.
    """
    recordings = read_recordings(path, fs, unit, lead, default_unit)
    if len(recordings) > 1:
        raise InputError(
            f"{path}: It holds {len(recordings):,} recordings, where one is needed. Save each to a file of "
            "its own. `ecgpipe predict` and `read_recordings` read them all."
        )
    return recordings[0]


def read_recordings(
    path: str | os.PathLike[str],
    fs: float | None = None,
    unit: str | None = None,
    lead: str | None = None,
    default_unit: str | None = None,
) -> list[Recording]:
    """As `read_recording`, for a file that may hold several recordings. They come in the file's order."""
    path = Path(path)
    with about(path):
        if fs is not None:
            check_rate(fs, "--fs gives")
        scale_of(Channel(""), unit)
        default_scale = scale_of(Channel(""), default_unit)
        if _is_wfdb(path):
            recording = read_wfdb(path, lead, unit)
        elif _is_edf(path):
            recording = read_edf(path, unit, lead)
        else:
            recording = read_text(path, fs, unit, lead)
        check_same_rate(recording.fs, fs)
        if default_scale and not recording.in_millivolts:
            recording = replace(recording, signal=recording.signal * default_scale, in_millivolts=True)
        return [recording]


def _is_edf(path: Path) -> bool:
    """Tell EDF from text by the first bytes, and refuse what is neither."""
    if path.is_dir():
        raise InputError("It is a folder. Name the recordings in it.")
    if path.exists() and not path.is_file():
        raise InputError("It is a pipe or a device. Save the recording to a file first.")
    with path.open("rb") as file:
        start = file.read(4096)
    if not start:
        raise InputError("It is empty.")
    for signatures, kind in _OTHER_FORMATS.items():
        if start.startswith(signatures):
            raise InputError(f"It is {kind}. {_FORMATS}")
    if looks_like_edf(start) or path.suffix.lower() == ".edf":
        return True
    if min(start) < ord("\t"):
        if path.suffix.lower() == ".dat":
            raise InputError(
                f"A WFDB signal file needs its header beside it, and {path.stem}.hea is missing."
            )
        raise InputError(f"It is a binary file of an unknown format. {_FORMATS}")
    return False
