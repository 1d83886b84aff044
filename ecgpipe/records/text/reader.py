"""Read a text file, in whichever way its samples are arranged."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ecgpipe.errors import InputError
from ecgpipe.records.channels import Channel, choose_channels, is_lead_name
from ecgpipe.records.limits import MAX_SAMPLES, check_size
from ecgpipe.records.recording import Options, Recording
from ecgpipe.records.text.arrangements import (
    check_one_lead,
    has_labelled_values,
    has_packed_cells,
    read_labelled_values,
    read_packed_cells,
    read_successive_samples,
    rows_hold_successive_samples,
)
from ecgpipe.records.text.blocks import join_in_time, split_blocks
from ecgpipe.records.text.columns import Columns, check_digit_groups, describe_columns
from ecgpipe.records.text.facts import read_facts
from ecgpipe.records.text.header import is_plain
from ecgpipe.records.text.layout import Layout, as_line, find_layout, read_head
from ecgpipe.records.text.rows import RowReader
from ecgpipe.records.text.table import choose_columns, join_blocks
from ecgpipe.records.text.titles import find_titles


def read_text(path: Path, scratch: Path, options: Options) -> list[Recording]:
    """The recordings in a UTF-8 file. `scratch` is a folder for copies of its parts."""
    head = read_head(path)
    lines = list(map(as_line, head))
    if has_packed_cells(lines):
        return read_packed_cells(path, options)
    if has_labelled_values(lines):
        return [read_labelled_values(path, lines, options)]
    layout = find_layout(head)
    recordings, starts = [], []
    for block, first_line in split_blocks(path, layout, scratch):
        own = layout if block == path else find_layout(read_head(block))
        recordings.append(_read_table(block, own, first_line, options))
        starts.append(read_facts(own.above).start_s)
    return join_in_time(recordings, starts)


def _read_table(path: Path, layout: Layout, first_line: int, options: Options) -> Recording:
    facts = read_facts(layout.above)
    if rows_hold_successive_samples(layout):
        return read_successive_samples(path, layout, facts, options)
    columns = describe_columns(layout, facts, *find_titles(layout, facts))
    chosen = choose_columns(columns, options if columns.lead_column is None else replace(options, lead=None))
    for column in [*chosen, *([columns.clock.column] if columns.clock else [])]:
        check_digit_groups(layout, column)
    rows = path.stat().st_size / np.mean([len(layout.separator.join(row)) + 1 for row in layout.sample])
    if rows * len(chosen) > 2 * MAX_SAMPLES:  # The estimate is rough, so only a clear excess is refused.
        check_size(rows, len(chosen), "It holds about")
    if columns.lead_column is None:
        if columns.clock:
            check_one_lead(layout, columns.clock.column, next(iter(chosen)))
        reader = RowReader(path, layout, columns, list(chosen), first_line)
        return join_blocks(columns, list(chosen.values()), reader, options)
    column, channel = next(iter(chosen.items()))
    reader = RowReader(path, layout, columns, [column, columns.lead_column], first_line)
    return _read_long_table(reader, columns, channel, options)


def _read_long_table(reader: RowReader, columns: Columns, values: Channel, options: Options) -> Recording:
    """A table with a row for each time and lead, whether the leads take turns or follow one another."""
    table = [np.concatenate(parts) for parts in zip(*reader, strict=True)]
    check_size(len(table), 1)
    *times, samples, positions = table
    channels = [
        Channel(name if is_plain(name) else f"signal {number}", values.unit, (name,))
        for number, name in enumerate(reader.leads, 1)
    ]
    if len(channels) == 1:
        name = channels[0].name if is_lead_name(channels[0].name) else values.name
        channels = [replace(values, name=name, aliases=(*values.aliases, *channels[0].aliases))]
    chosen = choose_channels(channels, options.lead)
    first, *others = (np.flatnonzero(positions == i) for i in chosen)
    for rows in others:
        apart = len(rows) != len(first) or any(
            abs(t[rows[0]] - t[first[0]]) > np.ptp(t[first[:2]]) for t in times
        )
        if apart:
            names = ", ".join(channels[i].name for i in chosen)
            raise InputError(f"Its leads do not have rows for the same times. Give --lead one of: {names}.")
    block = [*(column[first] for column in times), *(samples[rows] for rows in (first, *others))]
    return join_blocks(columns, [channels[i] for i in chosen], [block], options)
