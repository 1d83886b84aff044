"""EDF, EDF+ and BDF files. The patient and recording fields of the header are never looked at."""

import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ecgpipe.errors import InputError
from ecgpipe.records.channels import Channel, choose_channels, scale_of
from ecgpipe.records.limits import check_gaps, check_rate, check_size
from ecgpipe.records.messages import failing_as
from ecgpipe.records.on_disk import LONG_FROM, on_disk
from ecgpipe.records.recording import Options, Recording
from ecgpipe.records.samples import stretch

_BLOCK = 256  # The header is one block, and one more for each signal.
_BYTES_AT_ONCE = 8_000_000
_EDF_MARK, _BDF_MARK = b"0       ", b"\xffBIOSEMI"
# The fields of the first block that say how the file is laid out.
_HEADER_BYTES, _VARIANT, _RECORDS = slice(184, 192), slice(192, 197), slice(236, 244)
_RECORD_SECONDS, _SIGNALS = slice(244, 252), slice(252, 256)
# The other blocks hold each field for every signal in turn.
_LABEL_BYTES, _BYTES_BEFORE_SAMPLE_COUNT, _SAMPLE_COUNT_BYTES = 16, 216, 8
_LONGEST_RECORD_S = 1e6
_ONSET_ROUNDING = 1.5  # In samples.
_DAMAGED = "Its EDF header is damaged."


def looks_like_edf(start: bytes) -> bool:
    return start.startswith((_EDF_MARK, _BDF_MARK)) and b"\n" not in start[:_BLOCK]


def _header_and_records(path: Path) -> tuple[bytes, np.ndarray, slice | None]:
    """The header, the data records as rows of bytes, and where in a row the annotations are.

    edfio shortens a cut-off file with only a warning, and does not tell when each record starts.
    """
    size = path.stat().st_size
    with path.open("rb") as file, failing_as(_DAMAGED):
        fixed = file.read(_BLOCK)
        if not looks_like_edf(fixed):
            raise InputError("It is not an EDF file, although its name says so.")
        count = int(fixed[_SIGNALS]) if size >= _BLOCK else 1
        if size < _BLOCK * (count + 1):
            raise InputError("It is cut off inside its EDF header. Copy or export it again.")
        fields = file.read(_BLOCK * max(count, 0))
        samples = np.frombuffer(fields, f"S{_SAMPLE_COUNT_BYTES}", count, _BYTES_BEFORE_SAMPLE_COUNT * count)
        widths = [int(text) * (3 if fixed.startswith(_BDF_MARK) else 2) for text in samples]
        claimed, offset = int(fixed[_RECORDS]), int(fixed[_HEADER_BYTES])
        seconds = float(fixed[_RECORD_SECONDS])
    if not widths or min(widths) <= 0 or offset != _BLOCK * (count + 1) or claimed < -1:
        raise InputError(_DAMAGED)
    # A recorder that was not stopped leaves a count of -1, or the last count that it saved.
    present = (size - offset) // sum(widths)
    if present < claimed:
        raise InputError(
            f"It is cut off: it holds {present:,} of the {claimed:,} data records that its header promises. "
            "Copy or export it again."
        )
    if not 0 < seconds < _LONGEST_RECORD_S:
        raise InputError("Its EDF header is damaged, or it holds annotations and no signals.")
    check_size(min(present, 1), 1)
    labels = [label.strip() for label in np.frombuffer(fields, f"S{_LABEL_BYTES}", count)]
    first = next((i for i, label in enumerate(labels) if re.fullmatch(b"[EB]DF Annotations", label)), None)
    notes = None if first is None else slice(sum(widths[:first]), sum(widths[: first + 1]))
    return fixed + fields, np.asarray(np.memmap(path, np.uint8, "r", offset, (present, sum(widths)))), notes


def _onsets(records: np.ndarray, notes: slice | None) -> np.ndarray:
    """When each data record of a discontinuous file starts, in seconds from the first."""
    stamps = [re.match(rb"[+-]\d+(\.\d*)?(?=\x14)", row[notes].tobytes()) for row in records] if notes else []
    if not stamps or not all(stamps):
        raise InputError("It is a discontinuous EDF+ file, but its data records do not say when they start.")
    seconds = np.array([float(stamp[0]) for stamp in stamps if stamp])
    return seconds - seconds[0]


def _decode(header: bytes, records: np.ndarray) -> Any:
    """Some of the records as a file of their own, because edfio loads a BDF file whole."""
    import edfio

    read = edfio.read_bdf if header.startswith(_BDF_MARK) else edfio.read_edf
    with failing_as(_DAMAGED):
        return read(header + records.tobytes(), header_encoding="latin-1")


def _channel(signal: Any, number: int) -> Channel:
    unit = signal.physical_dimension.encode("latin-1").decode("utf-8", "replace")
    return Channel(signal.label.strip(" \0") or f"signal {number}", unit.strip(" \0"))


def _check_calibration(signal: Any) -> None:
    try:
        ranges = [signal.digital_max - signal.digital_min, signal.physical_max - signal.physical_min]
    except ValueError:
        ranges = [0]
    if not (all(ranges) and np.isfinite(ranges).all()):
        raise InputError(f"Its EDF header is damaged: it gives no range of values for {signal.label}.")


def read_edf(path: Path, options: Options) -> Recording:
    """The ECG leads at the rate of the fastest of them. Pauses in an EDF+D file are NaN."""
    header, records, notes = _header_and_records(path)
    edf = _decode(header, records[:1])
    channels = [_channel(signal, number) for number, signal in enumerate(edf.signals, 1)]
    chosen = choose_channels(channels, options.lead)
    for i in chosen:
        _check_calibration(edf.signals[i])
    width = max(edf.signals[i].samples_per_data_record for i in chosen)
    fs = width / edf.data_record_duration
    check_rate(fs, "Its header gives")
    check_size(len(records) * width, len(chosen))
    starts = np.arange(len(records)) * width
    if header[_VARIANT].endswith(b"DF+D"):
        onsets = _onsets(records, notes) * fs
        if (np.diff(onsets) < width - _ONSET_ROUNDING).any():
            raise InputError("It is damaged: its data records overlap in time.")
        check_gaps(len(records) * width, onsets[-1] - starts[-1], len(chosen))
        starts += np.maximum.accumulate(np.rint(onsets - starts).astype(np.int64))

    scales = [scale_of(channels[i], options.unit) for i in chosen]
    step = max(1, _BYTES_AT_ONCE // records.shape[1])

    def read(start: int, stop: int) -> np.ndarray:
        first, end = np.searchsorted(starts, [start - width + 1, stop])
        offset = min(start, starts[first])
        signal = np.full((len(chosen), max(stop, starts[end - 1] + width) - offset), np.nan, np.float32)
        for at in range(first, end, step):
            places = starts[at : min(at + step, end)] - offset
            # The file is mapped afresh, so that the pages that were read do not add up in memory.
            # One more record is decoded, since a slower lead is interpolated towards it.
            own = _header_and_records(path)[1][at : at + len(places) + 1]
            sources = _decode(header, own).signals
            for row, i, scale in zip(signal, chosen, scales, strict=True):
                with failing_as(_DAMAGED):
                    values = stretch(sources[i].data, len(own) * width).reshape(-1, width)[: len(places)]
                    sliding_window_view(row, width, writeable=True)[places] = values * (scale or 1.0)
        return signal[:, start - offset : stop - offset]

    length = int(starts[-1] + width)
    # A stretch can be read only in whole records, so a file of huge records is read once.
    stays = options.leave_on_disk and len(chosen) * length >= LONG_FROM and step > 1
    signal = on_disk((len(chosen), length), read) if stays else read(0, length)
    return Recording(signal, fs, tuple(channels[i].name for i in chosen), all(scales))
