"""From columns of numbers, whichever file they came from, to a Recording."""

from collections.abc import Iterable, Sequence

import numpy as np

from ecgpipe.errors import InputError
from ecgpipe.records.channels import scale_of
from ecgpipe.records.limits import check_gaps, check_size
from ecgpipe.records.recording import Options, Recording
from ecgpipe.records.samples import blank_missing_marks
from ecgpipe.records.text.cells import SAMPLE_ROWS, Column, Kind
from ecgpipe.records.text.columns import Table, choose_columns
from ecgpipe.records.text.facts import Facts
from ecgpipe.records.text.timing import find_timing, steps_since

_LARGEST_VALUE = np.float64(1e30)
_ROWS_AT_ONCE = 1 << 20


def read_columns(
    titles: list[str], arrays: Sequence[np.ndarray], facts: Facts, options: Options
) -> Recording:
    """Arrays of one length, understood as the columns of a text file with these titles would be."""
    sample = [Column(n, Kind.NUMBER, a[:SAMPLE_ROWS].astype(str).tolist()) for n, a in enumerate(arrays, 1)]
    table = choose_columns(sample, facts, titles, certain=False, options=options)
    check_size(len(arrays[0]), len(table.channels))
    starts = range(0, len(arrays[0]), _ROWS_AT_ONCE)
    blocks = ([arrays[i][start : start + _ROWS_AT_ONCE] for i in table.wanted] for start in starts)
    return join_blocks(table, blocks, options)


def join_blocks(table: Table, blocks: Iterable[list[np.ndarray]], options: Options) -> Recording:
    """Each block holds some rows of the clock's column, if there is one, and then of each channel."""
    channels = list(table.channels.values())
    previous = table.clock.first if table.clock else 0.0
    steps, rows = [np.empty(0, np.float32)], 0
    leads: list[list[np.ndarray]] = [[] for _ in channels]
    for block in blocks:
        rows += len(block[0])
        check_size(rows, len(channels), "It holds over")
        if table.clock:
            more, previous = steps_since(previous, block.pop(0), table.clock)
            steps.append(more)
        for lead, values in zip(leads, block, strict=True):
            lead.append(np.where(np.abs(values) < _LARGEST_VALUE, values, np.nan).astype(np.float32))
    check_size(rows, len(channels))
    steps = [np.concatenate(steps)]  # Here and below, popping frees the memory as soon as it has been used.
    fs, gaps, missing = find_timing(table.clock, steps.pop(), table.facts, options.fs)
    check_gaps(rows, missing.sum(), len(channels))

    # Runs of samples that have a row take turns with runs that were lost.
    runs = np.column_stack([np.diff(gaps, prepend=0, append=rows), [*missing, 0]]).astype(np.int64).ravel()
    present = np.repeat(np.arange(len(runs)) % 2 == 0, runs)
    signal = np.full((len(channels), len(present)), np.nan, np.float32)
    scales = [scale_of(channel, options.unit) for channel in channels]
    for row, scale in zip(signal, scales, strict=True):
        if len(gaps):
            row[present] = np.concatenate(leads.pop(0))
        else:
            np.concatenate(leads.pop(0), out=row)
        blank_missing_marks(row)
        np.multiply(row, scale or 1.0, out=row, dtype=np.float64, casting="same_kind")
    filled = [i for i, row in enumerate(signal) if not np.isnan(np.fmax.reduce(row))]
    if not filled:
        raise InputError("It holds no samples: every value is missing.")
    signal = signal if len(filled) == len(signal) else signal[filled]
    return Recording(signal, float(fs), tuple(channels[i].name for i in filled), all(scales))
