"""Files in which each start of the recorder repeats the lines above the table, as LabChart's do."""

import mmap
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from ecgpipe.records.limits import MAX_PADDING, check_size
from ecgpipe.records.recording import Recording
from ecgpipe.records.text.facts import read_facts
from ecgpipe.records.text.layout import Layout, find_layout
from ecgpipe.records.text.lines import is_comment

_CLOCK_ERROR_S = 0.05  # A block may seem to start this long before the end of the last.


def split_blocks(whole: Layout, scratch: Path) -> Iterator[Layout]:
    """The layout of each block in turn. If there are several, each is copied to a file in `scratch`."""
    above = [line for line in whole.above if line.strip() and not is_comment(line)]
    states_rate = [bool(read_facts([line]).fs) for line in above]
    # Each block opens as the first does, except that it may state another rate.
    opening = re.split(r"\d", above[0])[0] if any(states_rate[:1]) else "".join(above[:1])
    can_repeat = any(states_rate) and any(map(str.isalpha, opening))
    with whole.path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        repeat = re.compile(b"[\r\n]" + re.escape(opening.encode()))
        starts = [found.start() + 1 for found in repeat.finditer(data, whole.offset)] if can_repeat else []
        if not starts:
            yield whole
            return
        lines = 0
        for start, stop in pairwise([0, *starts, len(data)]):
            (scratch / "block").write_bytes(data[start:stop])
            yield find_layout(scratch / "block", lines)
            lines += len(data[start:stop].splitlines())


def join_in_time(blocks: list[Recording], starts_s: Sequence[float | None]) -> list[Recording]:
    """One recording with NaN in the pauses, if the blocks are alike and say when they start."""
    known = np.array([start for start in starts_s if start is not None])
    if len(known) < max(2, len(blocks)) or len({(b.fs, b.leads, b.in_millivolts) for b in blocks}) > 1:
        return blocks
    fs, lengths = blocks[0].fs, np.array([block.signal.shape[1] for block in blocks])
    pauses = np.rint(np.diff(known) * fs - lengths[:-1])
    if not (pauses.min() >= -_CLOCK_ERROR_S * fs and pauses.sum() <= MAX_PADDING):
        return blocks
    starts = np.cumsum([0, *(lengths[:-1] + pauses.clip(0))]).astype(np.int64)
    check_size(starts[-1] + lengths[-1], len(blocks[0].leads))
    signal = np.full((len(blocks[0].leads), starts[-1] + lengths[-1]), np.nan, np.float32)
    for block, start, length in zip(blocks, starts, lengths, strict=True):
        signal[:, start : start + length] = block.signal
    return [replace(blocks[0], signal=signal)]
