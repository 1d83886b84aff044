"""Read a text file, in whichever way its samples are arranged."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ecgpipe.errors import InputError
from ecgpipe.records.channels import Channel, choose_channels, is_lead_name
from ecgpipe.records.limits import MAX_SAMPLES, check_size
from ecgpipe.records.recording import Options, Recording
from ecgpipe.records.text import arrangements
from ecgpipe.records.text.blocks import join_in_time, split_blocks
from ecgpipe.records.text.columns import Table, check_digit_groups, choose_columns
from ecgpipe.records.text.header import is_plain
from ecgpipe.records.text.layout import Layout, find_layout, read_head
from ecgpipe.records.text.rows import RowReader
from ecgpipe.records.text.table import join_blocks
from ecgpipe.records.text.titles import find_titles


def read_text(path: Path, scratch: Path, options: Options) -> list[Recording]:
    """The recordings in a UTF-8 file. `scratch` is a folder for copies of its parts."""
    head, _ = read_head(path)
    if arrangements.has_packed_cells(head):
        return arrangements.read_packed_cells(path, options)
    if arrangements.has_labelled_values(head):
        return [arrangements.read_labelled_values(path, head, options)]
    recordings, starts = [], []
    for layout in split_blocks(find_layout(path), scratch):
        recordings.append(_read_table(layout, options))
        starts.append(layout.facts.start_s)
    return join_in_time(recordings, starts)


def _read_table(layout: Layout, options: Options) -> Recording:
    columns = layout.columns
    if arrangements.rows_hold_successive_samples(columns):
        return arrangements.read_successive_samples(layout, options)
    table = choose_columns(columns, layout.facts, *find_titles(layout), options)
    for i in table.wanted:
        check_digit_groups(columns[i])
    rows = layout.path.stat().st_size / sum(np.mean([len(cell) + 1 for cell in c.cells]) for c in columns)
    if rows * len(table.channels) > 2 * MAX_SAMPLES:  # The estimate is rough, so it gets a wide margin.
        check_size(rows, len(table.channels), "It holds about")
    if table.lead_column is not None:
        return _read_long_table(RowReader(layout, table), table, options)
    if table.clock:
        arrangements.check_one_lead(columns[table.clock.column], columns[next(iter(table.channels))])
    return join_blocks(table, RowReader(layout, table), options)


def _read_long_table(reader: RowReader, table: Table, options: Options) -> Recording:
    """A table with a row for each time and lead, whether the leads take turns or follow one another."""
    (values,) = table.channels.values()
    columns = [np.concatenate(parts) for parts in zip(*reader, strict=True)]
    check_size(len(columns), 1)
    *times, samples, lead_of_row = columns
    channels = [
        Channel(name if is_plain(name) else f"signal {number}", values.unit, (name,))
        for number, name in enumerate(reader.leads, 1)
    ]
    if len(channels) == 1:
        name = channels[0].name if is_lead_name(channels[0].name) else values.name
        channels = [replace(values, name=name, aliases=(*values.aliases, *channels[0].aliases))]
    chosen = choose_channels(channels, options.lead)
    first, *others = (np.flatnonzero(lead_of_row == i) for i in chosen)
    for rows in others:
        starts_apart = any(abs(t[rows[0]] - t[first[0]]) > np.ptp(t[first[:2]]) for t in times)
        if starts_apart or len(rows) != len(first):
            names = ", ".join(channels[i].name for i in chosen)
            raise InputError(f"Its leads do not have rows for the same times. Give --lead one of: {names}.")
    block = [*(column[first] for column in times), *(samples[rows] for rows in (first, *others))]
    return join_blocks(replace(table, channels={i: channels[i] for i in chosen}), [block], options)
