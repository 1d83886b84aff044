"""WFDB records: signals, reference beats and the files that make up a record."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ecgpipe.errors import InputError
from ecgpipe.records.annotations import BEAT_CODES, ends_properly, write_annotations
from ecgpipe.records.channels import Channel, choose_channels, scale_of
from ecgpipe.records.limits import check_gaps, check_rate, check_size
from ecgpipe.records.messages import about, failing_as
from ecgpipe.records.on_disk import LONG_FROM, on_disk
from ecgpipe.records.recording import Recording, ReferenceBeats
from ecgpipe.records.samples import stretch
from ecgpipe.records.wfdb_header import read_header, standard_form
from ecgpipe.records.wfdb_plain import DEFAULT_GAIN, PlainHeader, plain_values

__all__ = ["header_of", "read_reference_beats", "read_wfdb", "wfdb_parts", "write_annotations"]

_ABSENT = "~"  # The name of a gap between segments, and of the signal file of a layout header.
_BITS = {
    "8": 8,
    "80": 8,
    "16": 16,
    "61": 16,
    "160": 16,
    "24": 24,
    "32": 32,
    "212": 12,
    "310": 32 / 3,
    "311": 32 / 3,
}
_VALUES_AT_ONCE = 4_000_000


def header_of(path: str | os.PathLike[str]) -> Path:
    """The header of the record at `path`, which may lack an extension or end in .hea or .dat."""
    path = Path(path).absolute()
    if path.suffix.lower() == ".hea":
        return path
    if path.suffix.lower() in (".dat", ".mat"):
        return path.with_suffix(".hea")
    return path.with_name(f"{path.name}.hea")


def wfdb_parts(header_path: str | os.PathLike[str]) -> list[str]:
    """The signal files or segment headers that this one header names, relative to its folder."""
    with about(Path(header_path)):
        header = read_header(header_of(header_path))
    if hasattr(header, "segments"):
        names = [f"{segment.name}.hea" for segment in header.segments if segment.name != _ABSENT]
    else:
        names = [signal.file_name for signal in header.signals if signal.file_name != _ABSENT]
    return list(dict.fromkeys(names))


def _channels(header: Any) -> list[Channel]:
    return [Channel(s.name or f"signal {i + 1}", s.units or "") for i, s in enumerate(header.signals)]


def _layout(path: Path, header: Any) -> Any:
    """The header that lists the record's signals: its own, or that of its first segment."""
    if not hasattr(header, "segments"):
        return header
    names = [segment.name for segment in header.segments if segment.name != _ABSENT]
    if not names:
        raise InputError("It holds no signals.")
    return _segment_header(path.with_name(f"{names[0]}.hea"))


def _segment_header(path: Path) -> Any:
    header = read_header(path)
    if hasattr(header, "segments"):
        raise InputError(f"The segment {path.name} has segments of its own, which WFDB does not allow.")
    return header


def _frames_on_disk(path: Path, header: Any, wanted: list[int]) -> int:
    """The segment's length, after checking that its signal files are as long as the header says."""
    lengths = []
    for name in {header.signals[i].file_name for i in wanted}:
        signals = [signal for signal in header.signals if signal.file_name == name]
        size = (path.parent / name).stat().st_size
        if size == 0:
            raise InputError(f"The signal file {name} is empty.")
        if signals[0].format in _BITS:  # The others are compressed.
            bits = _BITS[signals[0].format] * sum(signal.samples_per_frame or 1 for signal in signals)
            frames = int(max(size - (signals[0].byte_offset or 0), 0) * 8 / bits + 1e-6)
            if frames < (header.n_frames or 0):
                raise InputError(
                    f"{name} is cut off: it holds {frames:,} of the {header.n_frames:,} samples that its "
                    "header promises. Copy or download it again."
                )
            lengths.append(frames)
    return header.n_frames or min(lengths, default=0)


def _blocks(path: Path, header: Any, wanted: list[int], frames: int) -> Iterator[tuple[int, int, Any]]:
    """The first frame, the end and the values of each block of the `wanted` signals."""
    step = max(1, _VALUES_AT_ONCE // sum(signal.samples_per_frame or 1 for signal in header.signals))
    edges = [(start, min(start + step, frames)) for start in range(0, frames, step)]
    if isinstance(header, PlainHeader):
        yield from ((*edge, plain_values(path, header, wanted, *edge)) for edge in edges)
        return
    import wfdb

    with standard_form(path, {header.signals[i].file_name for i in wanted}) as source:
        for start, stop in edges:
            with failing_as(f"The signals of {path.name} are cut off, damaged or in an unknown format."):
                block = wfdb.read_record(source, layout="expanded", start=start, stop=stop, channels=wanted)
            yield start, stop, block.signals.values


def _checked_blocks(
    path: Path, header: Any, wanted: list[int], frames: int
) -> Iterator[tuple[int, int, Any]]:
    """As `_blocks`. After the last one, it raises InputError if a checksum is wrong."""
    if not all(1e-20 < abs(header.signals[i].adc_gain or DEFAULT_GAIN) < 1e20 for i in wanted):
        raise InputError(f"{path.name} is damaged: it gives an impossible gain.")
    sums = dict.fromkeys(wanted, 0.0)
    for start, stop, block in _blocks(path, header, wanted, frames):
        for i, values in zip(wanted, block, strict=True):
            signal = header.signals[i]
            baseline = (signal.adc_zero or 0) if signal.baseline is None else signal.baseline
            sums[i] += np.rint(values.sum() * (signal.adc_gain or DEFAULT_GAIN)) + baseline * len(values)
        yield start, stop, block
    for i, total in sums.items():
        signal = header.signals[i]
        # Many writers put 0 for no checksum. Missing samples and skew leave the stored sum unknown.
        known = signal.checksum and header.n_frames == frames and not signal.skew and np.isfinite(total)
        if known and (total - signal.checksum) % 65536:
            raise InputError(
                f"{signal.file_name} is damaged: lead {_channels(header)[i].name} does not match the checksum "
                f"in {path.name}. Copy it again or, if it was edited on purpose, set that checksum to 0."
            )


def _read_segment(
    path: Path, header: Any, wanted: dict[int, np.ndarray], frames: int, unit: str | None
) -> None:
    """Fill each row of `wanted` from the signal that is its key."""
    channels = _channels(header)
    for start, stop, block in _checked_blocks(path, header, list(wanted), frames):
        for (i, row), values in zip(wanted.items(), block, strict=True):
            per_frame = len(row) // frames
            values = stretch(values, (stop - start) * per_frame)
            row[start * per_frame : stop * per_frame] = values * (scale_of(channels[i], unit) or 1.0)


def _left_on_disk(path: Path, header: PlainHeader, wanted: list[int], unit: str | None) -> np.ndarray:
    for _ in _checked_blocks(path, header, wanted, header.n_frames):
        pass
    scales = [[scale_of(_channels(header)[i], unit) or 1.0] for i in wanted]
    shape = len(wanted), header.n_frames
    return on_disk(shape, lambda start, stop: plain_values(path, header, wanted, start, stop) * scales)


def _samples_per_frame(layout: Any, chosen: list[int]) -> int:
    return max(layout.signals[i].samples_per_frame or 1 for i in chosen)


def read_wfdb(
    path: str | os.PathLike[str],
    lead: str | None = None,
    unit: str | None = None,
    leave_on_disk: bool = False,
) -> Recording:
    """The ECG leads of a record, or the channel called `lead`, at the rate of the fastest of them."""
    with about(Path(path)):
        path = header_of(path)
        header = read_header(path)
        layout = _layout(path, header)
        channels = _channels(layout)
        chosen = choose_channels(channels, lead)
        names = [channels[i].name for i in chosen]
        per_frame = _samples_per_frame(layout, chosen)
        check_rate(header.fs * per_frame, "Its header gives")
        if layout is header:
            check_size((header.n_frames or 1) * per_frame, len(chosen), "Its header claims")
            frames = _frames_on_disk(path, header, chosen)
        else:
            frames = sum(segment.n_frames for segment in header.segments)
            absent = sum(segment.n_frames for segment in header.segments if segment.name == _ABSENT)
            check_gaps((frames - absent) * per_frame, absent * per_frame, len(chosen))
        check_size(frames * per_frame, len(chosen), "Its header claims")
        if leave_on_disk and isinstance(header, PlainHeader) and frames * len(chosen) >= LONG_FROM:
            signal = _left_on_disk(path, header, chosen, unit)
        else:
            signal = np.full((len(chosen), frames * per_frame), np.nan, np.float32)
            if layout is header:
                _read_segment(path, header, dict(zip(chosen, signal, strict=True)), frames, unit)
            else:
                _read_segments(path, header, dict(zip(chosen, names, strict=True)), signal, unit)
        in_millivolts = all(scale_of(channels[i], unit) for i in chosen)
        return Recording(signal, float(header.fs * per_frame), tuple(names), in_millivolts)


def _read_segments(
    path: Path, header: Any, leads: dict[int, str], signal: np.ndarray, unit: str | None
) -> None:
    """Lay the segments end to end. Gaps, and leads that a segment lacks, stay NaN."""
    per_frame = signal.shape[1] // sum(segment.n_frames for segment in header.segments)
    same_layout = header.segments[0].n_frames > 0
    stop = 0
    for segment in header.segments:
        start, stop = stop, stop + segment.n_frames * per_frame
        if segment.name == _ABSENT or start == stop:
            continue
        part_path = path.with_name(f"{segment.name}.hea")
        part = _segment_header(part_path)
        names = [channel.name for channel in _channels(part)]
        wanted = {
            i if same_layout and names[i : i + 1] == [name] else names.index(name): row[start:stop]
            for (i, name), row in zip(leads.items(), signal, strict=True)
            if name in names
        }
        if wanted:
            if part.fs != header.fs or _frames_on_disk(part_path, part, list(wanted)) < segment.n_frames:
                raise InputError(
                    f"The segment {part_path.name} has another rate or length than {path.name} says."
                )
            _read_segment(part_path, part, wanted, segment.n_frames, unit)


def read_reference_beats(path: str | os.PathLike[str], extension: str = "atr") -> ReferenceBeats:
    """The beats in a record's annotation file, as sample numbers in what `read_wfdb` returns."""
    import wfdb

    with about(Path(path)):
        path = header_of(path)
        header = read_header(path)
        layout = _layout(path, header)
        fs = header.fs * _samples_per_frame(layout, choose_channels(_channels(layout), None))
        file = path.with_suffix(f".{extension}")
        if not ends_properly(file.read_bytes()):
            raise InputError(
                f"{file.name} is cut off, or is no WFDB annotation file. Copy or download it again."
            )
        with failing_as(f"{file.name} is damaged, or is no WFDB annotation file."):
            marks = wfdb.read_annotations(path.with_suffix(""), annotator=extension)
    order = np.argsort(marks.sample, kind="stable")
    samples = np.rint(marks.sample[order] * (fs / (marks.fs or header.fs))).astype(np.int64)
    symbols = np.array(marks.symbol, dtype=str)[order]
    last = round(header.n_frames * fs / header.fs) - 1 if header.n_frames else samples.max(initial=0)
    is_beat = np.isin(symbols, list(BEAT_CODES))
    return ReferenceBeats(samples[is_beat], symbols[is_beat].astype("U1"), _flutter(samples, symbols, last))


def _flutter(samples: np.ndarray, symbols: np.ndarray, last: int) -> np.ndarray:
    """The spans from each [ to its ]. An episode may be under way at either end of the record."""
    episodes: list[tuple[int, int]] = []
    start = None
    for i in np.flatnonzero((symbols == "[") | (symbols == "]")):
        if symbols[i] == "[":
            start = samples[i] if start is None else start
        elif start is not None or not episodes:
            episodes.append((start or 0, samples[i]))
            start = None
    if start is not None:
        episodes.append((start, last))
    return np.array(episodes, np.int64).reshape(-1, 2)
