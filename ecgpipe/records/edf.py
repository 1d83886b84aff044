"""EDF and EDF+ files. The patient and recording fields of the header are never looked at."""

import re
import warnings
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from ecgpipe.errors import InputError
from ecgpipe.records.channels import Channel, choose_channels, scale_of, stretch
from ecgpipe.records.limits import check_gaps, check_rate, check_size
from ecgpipe.records.recording import Recording

_BLOCK = 256  # The header is one block, and one more for each signal.
_VALUES_AT_ONCE = 2_000_000
_DAMAGED = "Its EDF header is damaged."


def looks_like_edf(start: bytes) -> bool:
    return start.startswith(b"0       ") and b"\n" not in start[:_BLOCK]


def _data_records(path: Path) -> tuple[np.ndarray, slice | None]:
    """The data records as rows of bytes, and where in a row the annotations are.

    edfio shortens a cut-off file with only a warning, and does not tell when each record starts.
    """
    size = path.stat().st_size
    with path.open("rb") as file:
        fixed = file.read(_BLOCK)
        if not looks_like_edf(fixed):
            raise InputError("It is not an EDF file, although its name says so.")
        try:
            count = int(fixed[252:256]) if size >= _BLOCK else 1
            if size < _BLOCK * (count + 1):
                raise InputError("It is cut off inside its EDF header. Copy or export it again.")
            fields = file.read(_BLOCK * max(count, 0))
            widths = [2 * int(fields[216 * count + 8 * i :][:8]) for i in range(count)]
            claimed, offset = int(fixed[236:244]), int(fixed[184:192])
            seconds = float(fixed[244:252])
        except InputError:
            raise
        except ValueError:
            raise InputError(_DAMAGED) from None
    if not widths or min(widths) <= 0 or offset != _BLOCK * (count + 1) or claimed < -1:
        raise InputError(_DAMAGED)
    present = (size - offset) // sum(widths)
    if present < claimed:
        raise InputError(
            f"It is cut off: it holds {present:,} of the {claimed:,} data records that its header promises. "
            "Copy or export it again."
        )
    if not 0 < seconds < 1e6:
        raise InputError("Its EDF header is damaged, or it holds annotations and no signals.")
    records = claimed if claimed > 0 else present  # A recorder that was not stopped leaves -1.
    check_size(min(records, 1), 1)
    labels = [fields[16 * i : 16 * i + 16].strip() for i in range(count)]
    notes = None
    if b"EDF Annotations" in labels:
        i = labels.index(b"EDF Annotations")
        notes = slice(sum(widths[:i]), sum(widths[: i + 1]))
    return np.asarray(np.memmap(path, np.uint8, "r", offset, (records, sum(widths)))), notes


def _onsets(records: np.ndarray, notes: slice | None) -> np.ndarray:
    """When each data record of a discontinuous file starts, in seconds from the first."""
    stamps = [re.match(rb"[+-]\d+(\.\d*)?(?=\x14)", row[notes].tobytes()) for row in records] if notes else []
    if not stamps or not all(stamps):
        raise InputError("It is a discontinuous EDF+ file, but its data records do not say when they start.")
    seconds = np.array([float(stamp[0]) for stamp in stamps if stamp])
    return seconds - seconds[0]


def _open(path: Path) -> tuple[Any, list[Channel], float]:
    import edfio

    try:
        with warnings.catch_warnings(action="ignore"):
            edf = edfio.read_edf(path, lazy_load_data=True, header_encoding="latin-1")
        channels = [
            Channel(signal.label.strip() or f"signal {i + 1}", signal.physical_dimension.strip())
            for i, signal in enumerate(edf.signals)
        ]
        return edf, channels, edf.data_record_duration
    except (ValueError, ZeroDivisionError):
        raise InputError(_DAMAGED) from None


def _check_calibration(signal: Any) -> None:
    try:
        ranges = [signal.digital_max - signal.digital_min, signal.physical_max - signal.physical_min]
    except ValueError:
        ranges = [0]
    if not (all(ranges) and np.isfinite(ranges).all()):
        raise InputError(f"Its EDF header is damaged: it gives no range of values for {signal.label}.")


def read_edf(path: Path, unit: str | None, lead: str | None) -> Recording:
    """The ECG leads at the rate of the fastest of them. Pauses in an EDF+D file are NaN."""
    records, notes = _data_records(path)
    edf, channels, seconds = _open(path)
    chosen = choose_channels(channels, lead)
    width = max(edf.signals[i].samples_per_data_record for i in chosen)
    fs = width / seconds
    check_rate(fs, "Its header gives")
    check_size(len(records) * width, len(chosen))
    starts = np.arange(len(records)) * width
    if edf.reserved.startswith("EDF+D"):
        onsets = _onsets(records, notes) * fs
        if (np.diff(onsets) < width - 1.5).any():
            raise InputError("It is damaged: its data records overlap in time.")
        check_gaps(len(records) * width, onsets[-1] - starts[-1], len(chosen))
        pauses = np.rint(onsets - starts).astype(np.int64)
        starts += np.maximum.accumulate(pauses)

    signal = np.full((len(chosen), starts[-1] + width), np.nan, np.float32)
    scales = [scale_of(channels[i], unit) for i in chosen]
    step = max(1, _VALUES_AT_ONCE // width)
    edges = np.union1d(
        np.flatnonzero(np.diff(starts) > width) + 1, [*range(0, len(starts), step), len(starts)]
    )
    for row, i, scale in zip(signal, chosen, scales, strict=True):
        source = edf.signals[i]
        _check_calibration(source)
        for first, stop in pairwise(edges.tolist()):
            values = stretch(source.get_data_slice(first * seconds, stop * seconds), (stop - first) * width)
            row[starts[first] : starts[first] + len(values)] = values * (scale or 1.0)
    return Recording(signal, fs, tuple(channels[i].name for i in chosen), all(scales))
