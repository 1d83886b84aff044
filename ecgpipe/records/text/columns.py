"""Decide what each column of the table is: a clock, a channel, or nothing of use."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise, zip_longest

import numpy as np

from ecgpipe.errors import InputError
from ecgpipe.records.channels import (
    ECG_WORDS,
    LEAD_WORDS,
    Channel,
    choose_channels,
    fold,
    is_lead_name,
    millivolts_per,
    names_an_ecg,
    names_something_else,
    scale_of,
)
from ecgpipe.records.limits import MAX_LEADS
from ecgpipe.records.recording import Options
from ecgpipe.records.text import header
from ecgpipe.records.text.cells import Column, Kind, unit_in, without_units
from ecgpipe.records.text.facts import RATE_KEY, Facts
from ecgpipe.records.text.timing import GIVE_THE_RATE, Clock

_LEAD_COLUMN = re.compile(rf"({LEAD_WORDS}|ch|chan|channel|kanal)([ _]?(name|id|no|nr|number))?")
_LEAD_NUMBER = re.compile(r"\d\d?")
_STARTS_AS_A_NUMBER = re.compile(r"[-(]?\d")
_PASSED_OVER = (
    " Column {} was passed over, as it has text beside its digits: write plain numbers, with no brackets or "
    "thousands separator."
)
_NEARLY_ALL, _MOST, _SOME = 0.99, 0.8, 0.2  # These are shares of a column's rows.
_NEARLY_ALL_CELLS = 0.95
_UNEVEN_STEP = 0.1  # A step is uneven if it is this far from the usual one, as a share of it.


@dataclass(frozen=True)
class Table:
    """The columns that are to be read, and what they hold."""

    channels: dict[int, Channel]
    clock: Clock | None
    lead_column: int | None
    """In a table with a row for each time and lead, the column that says which lead."""
    units: dict[int, str]
    width: int
    """The most cells that a row may fill."""
    facts: Facts

    @property
    def wanted(self) -> list[int]:
        """The clock's column comes first, and the column that names the lead comes last."""
        clock_column = self.clock.column if self.clock else None
        return [i for i in (clock_column, *self.channels, self.lead_column) if i is not None]


def check_digit_groups(column: Column) -> None:
    """Refuse a column in which 1,234 or 1.234 may be a whole number, to judge by its other values."""
    cells = [without_units(cell) for cell in column.cells if cell]
    rarer, commoner = sorted(([cell for cell in cells if mark in cell] for mark in ",."), key=len)
    among_wholes = len(commoner) < _NEARLY_ALL_CELLS * len(cells) and any(
        re.fullmatch(r"[-+]?\d{2,3}", cell) for cell in cells
    )
    suspects = rarer or (commoner if among_wholes else [])
    if suspects and all(re.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", cell) for cell in suspects):
        raise InputError(
            f"In column {column.number}, the mark in a value like {suspects[0]} may separate thousands or "
            "decimals. Save the file without thousands separators."
        )


def _unit_in_cells(column: Column, following: Column | None) -> str:
    """The unit after each number, in its own cell or in the following column."""
    if column.kind is Kind.NUMBER_WITH_UNIT:
        return next(filter(None, map(unit_in, column.cells)), "")
    if not (following and following.kind is Kind.TEXT and all(map(header.is_unit, following.cells))):
        return ""
    unit, *others = set(following.cells)
    if others:
        raise InputError(
            f"Column {following.number} gives different units. Convert the values to one of them."
        )
    may_be_a_beat = unit == "V" and following.title and not header.stated_unit([following.title, unit])
    return "" if may_be_a_beat else unit


def _names_the_lead(column: Column) -> bool:
    """Whether a column says which lead each row is of, by its title, its words, or their taking turns."""
    cells, is_text = list(filter(None, column.cells)), column.kind is Kind.TEXT
    keys = list(dict.fromkeys(cells))
    if len(keys) > MAX_LEADS or len(cells) < max(_MOST * len(column.cells), 2 * len(keys)):
        return False
    take_turns = cells[len(keys) :] == cells[: -len(keys)]
    if _LEAD_COLUMN.fullmatch(fold(column.title)):
        follow_one_another = sum(a != b for a, b in pairwise(cells)) < len(keys)
        return is_text or take_turns or (follow_one_another and all(map(_LEAD_NUMBER.fullmatch, keys)))
    words = (key for key in keys if key != "V")  # V is also a kind of beat, and a unit.
    names_leads = (is_lead_name(word) or re.fullmatch(ECG_WORDS, fold(word)) for word in words)
    return is_text and (any(names_leads) or (take_turns and len(keys) > 1))


def choose_columns(
    columns: list[Column], facts: Facts, titles: list[str], certain: bool, options: Options
) -> Table:
    """`certain` says that the titles cannot be a person's name, so that they may be shown."""
    columns = [replace(c, title=titles[i]) if i < len(titles) else c for i, c in enumerate(columns)]
    naming = (i for i, column in enumerate(columns) if len(columns) > 1 and _names_the_lead(column))
    lead_column = next(naming, None)
    channels: dict[int, Channel] = {}
    units: dict[int, str] = {}
    clocks: dict[Clock, tuple[float, ...]] = {}
    for i, (column, following) in enumerate(zip_longest(columns, columns[1:])):
        kind, title = column.kind, column.title
        if i == lead_column or kind is Kind.TEXT or (kind is Kind.EMPTY and not title and len(columns) > 1):
            continue
        name, unit = header.name_and_unit(title)
        if not header.is_unit(unit):
            unit = _unit_in_cells(column, following) or unit
        units[i] = unit or facts.unit
        values = column.numbers(units[i])
        values = values[np.isfinite(values)]
        steps = np.diff(values)
        rises = len(steps) > 0 and (steps >= 0).mean() > _NEARLY_ALL and (steps > 0).mean() > _SOME
        counts = len(steps) > 0 and (steps == 1).mean() > _MOST
        is_signal = names_an_ecg(name) or millivolts_per(unit)
        may_be_time = len(columns) > 1 and (rises or not is_signal)
        is_time = kind is Kind.CLOCK or (
            may_be_time and bool(header.names_time(title) or (rises and header.seconds_per(unit)))
        )
        may_tick = header.names_a_counter(name) if is_signal else counts or not names_something_else(name)
        if is_time or (rises and may_tick):
            if steps.any():
                is_text = kind is Kind.CLOCK
                seconds = 1.0 if is_text else header.seconds_per(unit)
                clock = Clock(i, values[0], seconds, is_text, counts and not seconds, column.resolution())
                usual = np.median(steps)
                unevenness = round(float((np.abs(steps - usual) >= _UNEVEN_STEP * usual).mean()), 1)
                # The best clock is called a time, has a unit, is even and holds numbers, in that order.
                clocks[clock] = (not is_time, seconds is None, unevenness, is_text)
        elif RATE_KEY.search(name.casefold()) and len(values) and not steps.any():
            facts = replace(facts, fs=facts.fs or float(values[0]), fs_is_certain=True)
        else:
            varies = len(np.unique(values)) > 2 and not counts and not rises
            channels[i] = _channel(name, units[i], facts, i, certain, varies)
    signals = sum(channel.varies_like_a_signal for channel in channels.values())
    if facts.lead and not titles and signals > 1:
        raise InputError(
            "It names one lead, but has several columns of values. Add a header row that names them."
        )
    if lead_column is not None and not channels and columns[lead_column].kind is Kind.NUMBER:
        channels[lead_column] = Channel(titles[lead_column], facts.unit)  # It is a signal that starts flat.
        lead_column = None
    if lead_column is not None and signals > 1 and len(set(columns[lead_column].cells)) == 1:
        lead_column = None  # It names the device, and each lead has a column of its own.
    texts = (column for i, column in enumerate(columns) if column.kind is Kind.TEXT and i != lead_column)
    mixed = [column.number for column in texts if any(map(_STARTS_AS_A_NUMBER.match, column.cells))]
    hint = _PASSED_OVER.format(mixed[0]) if mixed else ""
    if not channels:
        raise InputError(f"It has no column of signal values.{hint}")
    if lead_column is None:
        chosen = _choose(channels, options.lead, options.unit)
    else:  # All leads are in the likeliest column, and --lead chooses among its rows later.
        chosen = dict(list(_choose(channels, None, options.unit).items())[:1])
    if not (clocks or facts.fs or options.fs):
        raise InputError(f"It states no sampling rate and has no column of times.{hint} {GIVE_THE_RATE}")
    best = min(clocks, key=lambda clock: clocks[clock], default=None)
    return Table(chosen, best, lead_column, units, max(len(columns), len(titles)), facts)


def _choose(channels: dict[int, Channel], lead: str | None, unit: str | None) -> dict[int, Channel]:
    offered = list(channels.items())
    chosen = dict(offered[i] for i in choose_channels(list(channels.values()), lead))
    if len(chosen) > MAX_LEADS and not any(names_an_ecg(channel.name) for channel in chosen.values()):
        raise InputError(
            f"It has {len(chosen):,} columns of values, so each row may be a beat or a recording. Put the samples "
            "in a column, one to a row, or choose a column with --lead."
        )
    for channel in chosen.values():
        scale_of(channel, unit)  # This refuses a wrong --unit before a large file is read.
    return chosen


def _channel(name: str, unit: str, facts: Facts, column: int, certain: bool, varies: bool) -> Channel:
    aliases = (name, f"column {column + 1}")
    if sensor := facts.sensors.get(name):
        return Channel(f"{sensor} {name}", unit, (*aliases, sensor), varies)
    if not (name and (certain or header.is_plain(name))):
        name = facts.lead or ("ECG" if names_an_ecg(name) else f"column {column + 1}")
    return Channel(name, unit, aliases, varies)
