"""Read a user's recording, whatever its format."""

import os
import tempfile
from dataclasses import replace
from pathlib import Path

from ecgpipe.errors import InputError
from ecgpipe.records.channels import Channel, check_same_rate, find_lead, scale_of
from ecgpipe.records.folders import recordings_in
from ecgpipe.records.formats import read_file
from ecgpipe.records.limits import check_rate
from ecgpipe.records.messages import about
from ecgpipe.records.recording import Options, Recording
from ecgpipe.records.wfdb_files import header_of, read_wfdb, wfdb_parts

__all__ = ["files_of", "find_lead", "read_recording", "read_recordings", "recordings_in"]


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
    leave_on_disk: bool = False,
) -> list[Recording]:
    """As `read_recording`, for a file that may hold several recordings. They come in the file's order.

    With `leave_on_disk`, the signal of a long WFDB or EDF recording may be an `OnDisk`.
    """
    path = Path(path)
    with about(path):
        if fs is not None:
            check_rate(fs, "--fs gives")
        scale_of(Channel(""), unit)
        default_scale = scale_of(Channel(""), default_unit)
        if _is_wfdb(path):
            recordings = [read_wfdb(path, lead, unit, leave_on_disk)]
        else:
            with tempfile.TemporaryDirectory(prefix="ecgpipe-", ignore_cleanup_errors=True) as scratch:
                recordings = read_file(path, Path(scratch), Options(fs, unit, lead, leave_on_disk))
                if any(Path(scratch).iterdir()):  # What was unpacked there is about to be deleted.
                    recordings = [recording.in_memory() for recording in recordings]
        for recording in recordings:
            check_same_rate(recording.fs, fs)
        return [
            replace(recording, signal=recording.signal[:, :] * default_scale, in_millivolts=True)
            if default_scale and not recording.in_millivolts
            else recording
            for recording in recordings
        ]
