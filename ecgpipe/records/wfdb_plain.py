"""The commonest kind of WFDB record: one signal file in format 16 or 212, with every field stated.

Importing wfdb takes as long as analysing a hundred short records, so it is left for the other kinds.
The classes' fields have the names of wfdb's own.
"""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ecgpipe.errors import InputError

DEFAULT_GAIN = 200
_NUMBER, _COUNT = r"\d{1,9}(?:\.\d+)?", r"-?\d{1,9}"
_RECORD_LINE = re.compile(
    rf"[-\w]+ (?P<signals>\d{{1,3}}) (?P<fs>{_NUMBER}) (?P<frames>[1-9]\d{{0,11}})(?: [\d:.]+(?: [\d/]+)?)?"
)
_SIGNAL_LINE = re.compile(
    rf"(?P<file>[-\w]+\.\w+) (?P<format>16|212)(?:x1)?(?:\+(?P<offset>\d{{1,9}}))? "
    rf"(?P<gain>{_NUMBER})(?:\((?P<baseline>{_COUNT})\))?(?:/(?P<units>[a-zA-Z]+))? "
    rf"\d+ (?P<zero>{_COUNT}) {_COUNT} (?P<checksum>{_COUNT}) 0 (?P<name>\w[ -~]*)"
)
_MISSING = {"16": -(2**15), "212": -(2**11)}


@dataclass(frozen=True)
class PlainSignal:
    name: str
    file_name: str
    format: str
    byte_offset: int
    adc_gain: float
    baseline: int
    units: str
    checksum: int
    samples_per_frame: int = 1
    skew: int = 0


@dataclass(frozen=True)
class PlainHeader:
    fs: float
    n_frames: int
    signals: tuple[PlainSignal, ...]


def _signal(line: re.Match[str]) -> PlainSignal:
    return PlainSignal(
        name=line["name"],
        file_name=line["file"],
        format=line["format"],
        byte_offset=int(line["offset"] or 0),
        adc_gain=float(line["gain"]) or DEFAULT_GAIN,
        baseline=int(line["baseline"] or line["zero"]),
        units=line["units"] or "mV",
        checksum=int(line["checksum"]),
    )


def plain_header(text: bytes) -> PlainHeader | None:
    """None if the header is of another kind, or is damaged."""
    lines = [line.strip() for line in text.splitlines()]
    lines = [line for line in lines if line and not line.startswith(b"#")]
    if len(lines) < 2 or not all(map(bytes.isascii, lines)):
        return None
    record = _RECORD_LINE.fullmatch(lines[0].decode())
    if not record or int(record["signals"]) != len(lines) - 1:
        return None
    signals = tuple(_signal(found) for line in lines[1:] if (found := _SIGNAL_LINE.fullmatch(line.decode())))
    layouts = {(signal.file_name, signal.format, signal.byte_offset) for signal in signals}
    if len(signals) != len(lines) - 1 or len(layouts) > 1:
        return None
    return PlainHeader(float(record["fs"]), int(record["frames"]), signals)


def _bytes(file: Path, offset: int, count: int) -> bytes:
    with file.open("rb") as stream:
        stream.seek(offset)
        data = stream.read(count)
    if len(data) < count:
        raise InputError(f"{file.name} is cut off. Copy or download it again.")
    return data


def _digital(file: Path, signal: PlainSignal, start: int, stop: int) -> np.ndarray:
    """The file's numbers from `start` up to `stop`, counted over all its signals."""
    if signal.format == "16":
        return np.frombuffer(_bytes(file, signal.byte_offset + 2 * start, 2 * (stop - start)), "<i2")
    # Three bytes hold two numbers. The middle one holds the four highest bits of each.
    first, end = start // 2 * 3, (stop * 3 + 1) // 2
    data = _bytes(file, signal.byte_offset + first, end - first)
    low, shared, next_low = np.frombuffer(data + bytes(-len(data) % 3), np.uint8).reshape(-1, 3).T
    high = shared.astype(np.int16)
    pairs = np.column_stack([(high << 12) >> 4 | low, (high << 8) >> 12 << 8 | next_low])
    return pairs.ravel()[start % 2 :][: stop - start]


def plain_values(path: Path, header: PlainHeader, wanted: list[int], start: int, stop: int) -> np.ndarray:
    """float64 (wanted signals, frames), in each signal's own unit. `path` is the header's."""
    count, first = len(header.signals), header.signals[0]
    frames = _digital(path.with_name(first.file_name), first, start * count, stop * count).reshape(-1, count)
    digital = frames.T[wanted]
    values = digital - np.array([[header.signals[i].baseline] for i in wanted], np.float64)
    values /= [[header.signals[i].adc_gain] for i in wanted]
    values[digital == _MISSING[first.format]] = np.nan
    return values
