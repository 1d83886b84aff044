"""Decide what each column of the table is: a clock, a channel, or nothing of use."""

import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ecgpipe.errors import InputError
from ecgpipe.records.channels import (
    ECG_WORDS,
    LEAD_WORDS,
    Channel,
    fold,
    is_lead_name,
    millivolts_per,
    names_an_ecg,
    names_something_else,
)
from ecgpipe.records.limits import MAX_LEADS
from ecgpipe.records.text import header
from ecgpipe.records.text.cells import clock_seconds, to_number, unit_in, without_units
from ecgpipe.records.text.facts import RATE_KEY, Facts
from ecgpipe.records.text.layout import Kind, Layout

_LEAD_COLUMN = re.compile(rf"({LEAD_WORDS}|ch|chan|channel|kanal)([ _]?(name|id|no|nr|number))?")
_LEAD_NUMBER = re.compile(r"\d\d?")
_NEARLY_ALL, _MOST, _SOME = 0.99, 0.8, 0.2  # Shares of the steps from one row to the next.
_NEARLY_ALL_CELLS = 0.95
_UNEVEN_STEP = 0.1  # A step is uneven if it is this far from the usual one, as a share of it.


@dataclass(frozen=True)
class Clock:
    column: int
    seconds: float | None
    """The length of its unit, if the file states one."""
    is_text: bool = False
    """Whether it holds times like 12:00:00.004."""
    is_counter: bool = False
    resolution: float = 0.0
    """The value of the last digit, in the column's own unit."""


@dataclass(frozen=True)
class Columns:
    channels: dict[int, Channel]
    clock: Clock | None
    lead_column: int | None
    """In a table with a row for each time and lead, the column that says which lead."""
    units: dict[int, str]
    width: int
    """The most cells that a row may fill."""
    fs: float | None
    fs_is_certain: bool
    hint: str
    """A sentence for messages, if a column that looks needed holds text."""


def _values(cells: list[str], kind: Kind, unit: str) -> np.ndarray:
    values = []
    if kind is Kind.CLOCK:
        with suppress(ValueError):
            values = clock_seconds(np.array([cell for cell in cells if ":" in cell], "S")).tolist()
    else:
        for cell in cells:
            try:
                values.append(to_number(cell, unit))
            except ValueError:
                continue  # Reported with its line when the rows are read.
    return np.array(values)[np.isfinite(values)]


def _resolution(cells: list[str]) -> float:
    decimals = [len(found[1]) for cell in cells[:200] if (found := re.search(r"[.,](\d+)\D*", cell[-22:]))]
    return 10.0 ** -max(decimals, default=0)


def check_digit_groups(layout: Layout, column: int) -> None:
    """Refuse a column in which 1,234 or 1.234 may be a whole number, to judge by its other values."""
    cells = [without_units(row[column]) for row in layout.sample if row[column]]
    rarer, commoner = sorted(([cell for cell in cells if mark in cell] for mark in ",."), key=len)
    among_wholes = len(commoner) < _NEARLY_ALL_CELLS * len(cells) and any(
        re.fullmatch(r"[-+]?\d{2,3}", cell) for cell in cells
    )
    suspects = rarer or (commoner if among_wholes else [])
    if suspects and all(re.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", cell) for cell in suspects):
        raise InputError(
            f"In column {column + 1}, the mark in a value like {suspects[0]} may separate thousands or "
            "decimals. Save the file without thousands separators."
        )


def _unit_in_cells(layout: Layout, column: int, titles: list[str]) -> str:
    """The unit that is typed after each of a column's numbers, in the same cell or in the next."""
    if layout.kinds[column] is Kind.NUMBER_WITH_UNIT:
        return next(filter(None, (unit_in(row[column]) for row in layout.sample)), "")
    if layout.kinds[column + 1 : column + 2] != [Kind.TEXT]:
        return ""
    beside = {row[column + 1] for row in layout.sample}
    if not all(millivolts_per(cell) or header.seconds_per(cell) for cell in beside):
        return ""
    title = "".join(titles[column + 1 : column + 2])
    if beside == {"V"} and title and not header.stated_unit([title, "V"]):  # It may be a kind of beat.
        return ""
    if len(beside) > 1:
        raise InputError(f"Column {column + 2} gives different units. Convert the values to one of them.")
    return beside.pop()


def _names_the_lead(title: str, cells: list[str], kind: Kind) -> bool:
    """Whether a column says which lead each row is of, by its title, its words, or their taking turns."""
    rows, cells = len(cells), list(filter(None, cells))
    keys = list(dict.fromkeys(cells))
    if len(keys) > MAX_LEADS or len(cells) < max(_MOST * rows, 2 * len(keys)):
        return False
    take_turns = cells[len(keys) :] == cells[: -len(keys)]
    if _LEAD_COLUMN.fullmatch(fold(title)):
        follow_one_another = sum(a != b for a, b in pairwise(cells)) < len(keys)
        return (
            kind is Kind.TEXT or take_turns or (follow_one_another and all(map(_LEAD_NUMBER.fullmatch, keys)))
        )
    if kind is not Kind.TEXT:
        return False
    # V is also a kind of beat, and a unit.
    names_leads = any(
        (is_lead_name(key) or re.fullmatch(ECG_WORDS, fold(key))) and key != "V" for key in keys
    )
    return names_leads or (take_turns and len(keys) > 1)


def describe_columns(layout: Layout, facts: Facts, titles: list[str], certain: bool) -> Columns:
    channels: dict[int, Channel] = {}
    units: dict[int, str] = {}
    lead_column, hint = None, ""
    clocks: list[tuple[tuple[float, ...], Clock]] = []
    for column, kind in enumerate(layout.kinds):
        title = titles[column] if column < len(titles) else ""
        cells = [row[column] for row in layout.sample]
        if lead_column is None and len(layout.kinds) > 1 and _names_the_lead(title, cells, kind):
            lead_column = column
            continue
        if kind is Kind.TEXT and any(re.match(r"[-(]?\d", cell) for cell in cells):
            hint = hint or (
                f" Column {column + 1} was passed over, as it has text beside its digits: write plain "
                "numbers, with no brackets or thousands separator."
            )
        if kind is Kind.TEXT or (kind is Kind.EMPTY and not title and len(layout.kinds) > 1):
            continue
        name, unit = header.name_and_unit(title)
        if not (millivolts_per(unit) or header.seconds_per(unit)):
            unit = _unit_in_cells(layout, column, titles) or unit
        units[column] = unit or facts.unit
        values = _values(cells, kind, units[column])
        steps = np.diff(values)
        rises = len(steps) > 0 and (steps >= 0).mean() > _NEARLY_ALL and (steps > 0).mean() > _SOME
        counts = len(steps) > 0 and (steps == 1).mean() > _MOST
        is_signal = names_an_ecg(name) or millivolts_per(unit)
        is_other = names_something_else(name)
        may_be_time = len(layout.kinds) > 1 and (rises or not is_signal)
        is_time = kind is Kind.CLOCK or (
            may_be_time and bool(header.names_time(title) or (rises and header.seconds_per(unit)))
        )
        if is_time or (rises and (header.names_a_counter(name) if is_signal else counts or not is_other)):
            seconds = 1.0 if kind is Kind.CLOCK else header.seconds_per(unit)
            clock = Clock(column, seconds, kind is Kind.CLOCK, counts and not seconds, _resolution(cells))
            if steps.any():
                usual = np.median(steps)
                unevenness = round(float((np.abs(steps - usual) >= _UNEVEN_STEP * usual).mean()), 1)
                clocks.append(((not is_time, seconds is None, unevenness, clock.is_text), clock))
        elif RATE_KEY.search(name.casefold()) and len(values) and not steps.any():
            facts.fs, facts.fs_is_certain = facts.fs or float(values[0]), True
        else:
            varies = len(np.unique(values)) > 2 and not counts and not rises
            channels[column] = _channel(name, units[column], facts, column, certain, varies)
    signals = sum(channel.varies_like_a_signal for channel in channels.values())
    if facts.lead and not titles and signals > 1:
        raise InputError(
            "It names one lead, but has several columns of values. Add a header row that names them."
        )
    if lead_column is not None and not channels and layout.kinds[lead_column] is Kind.NUMBER:
        channels[lead_column] = Channel(titles[lead_column], facts.unit)  # It is a signal that starts flat.
        lead_column = None
    if lead_column is not None and signals > 1 and len({row[lead_column] for row in layout.sample}) == 1:
        lead_column = None  # It names the device, and each lead has a column of its own.
    best = min(clocks, key=lambda entry: entry[0])[1] if clocks else None
    width = max(len(layout.kinds), len(titles))
    return Columns(channels, best, lead_column, units, width, facts.fs, facts.fs_is_certain, hint)


def _channel(name: str, unit: str, facts: Facts, column: int, certain: bool, varies: bool) -> Channel:
    aliases = (name, f"column {column + 1}")
    if sensor := facts.sensors.get(name):
        return Channel(f"{sensor} {name}", unit, (*aliases, sensor), varies)
    if not (name and (certain or header.is_plain(name))):
        name = facts.lead or ("ECG" if names_an_ecg(name) else f"column {column + 1}")
    return Channel(name, unit, aliases, varies)
