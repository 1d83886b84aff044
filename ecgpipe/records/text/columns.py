"""Decide what each column of the table is: a clock, a channel, or nothing of use."""

import re
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from ecgpipe.errors import InputError
from ecgpipe.records.channels import Channel, millivolts_per, names_an_ecg, names_something_else
from ecgpipe.records.text import header
from ecgpipe.records.text.cells import clock_seconds, to_number
from ecgpipe.records.text.facts import RATE_KEY, Facts, read_facts
from ecgpipe.records.text.layout import Kind, Layout, is_blank, split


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
    width: int
    """The most cells that a row may fill."""
    fs: float | None
    fs_is_certain: bool
    hint: str
    """A sentence for messages, if a column that looks needed holds text."""


def _header_cells(line: str, separator: str) -> list[str]:
    line = re.sub(r"^[#%/]+ *", "", line)
    if separator == " " and '"' not in line:
        if re.search(r"\S(  +|\t)\S", line):
            return re.split(r"  +|\t", line.strip())
        return re.findall(r"(?:(?i:lead|elapsed|sample) )?\S+(?: [(\[][^)\]]*[)\]])?", line)
    cells = [cell.strip() for cell in split(line, separator)]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _is_unit(cell: str) -> bool:
    unit = cell.strip("()[] ")
    return bool(millivolts_per(unit) or header.seconds_per(unit) or re.match(r"(hh?:)?mm?:ss", unit))


def _titles(layout: Layout) -> tuple[list[str], bool]:
    """Each column's title, with its unit from a row of units, and whether they are certainly titles."""
    rows = [_header_cells(line, layout.separator) for line in layout.above if not is_blank(line)][-3:]
    rows = [row for row in rows if any(re.search(r"\w", cell) for cell in row)]
    width = len(layout.kinds)
    units: list[str] = []
    if len(rows) > 1 and any(map(_is_unit, rows[-1])) and len(rows[-2]) >= max(len(rows[-1]), width):
        is_fact = header.is_key_and_value(rows[-1]) and not header.heads_a_table(rows[-2])
        if not is_fact and not header.is_key_and_value(rows[-2]):
            units = [cell.strip("()[]- ") for cell in rows.pop()]
    for row in reversed(rows):
        certain = header.heads_a_table(row)
        if certain and len(row) > 1 and layout.separator == "," and len(row) < width:
            _refuse_split_numbers(layout, len(row))
        fits = len(row) == width or (
            certain and len(row) > 1 and (len(row) > width or layout.separator != " ")
        )
        if fits and (certain or (row is rows[-1] and not header.is_key_and_value(row))):
            titles = [
                f"{header.name_and_unit(title)[0]} ({unit})" if unit else title
                for title, unit in zip(row, units, strict=False)
            ]
            return titles + row[len(titles) :], certain and len(row) > 1
    return [], False


def _refuse_split_numbers(layout: Layout, named: int) -> None:
    if all(kind is Kind.NUMBER for kind in layout.kinds[named:]):
        raise InputError(
            f"Its header names {named} columns, but line {len(layout.above) + 1} has {len(layout.kinds)}. If "
            "its numbers have decimal commas, save it with semicolons between the columns."
        )


def _values(cells: list[str], kind: Kind) -> np.ndarray:
    values = []
    if kind is Kind.CLOCK:
        with suppress(ValueError):
            values = clock_seconds(np.array([cell for cell in cells if ":" in cell], "S")).tolist()
    else:
        for cell in cells:
            try:
                values.append(to_number(cell))
            except ValueError:
                continue  # Reported with its line when the rows are read.
    return np.array(values)[np.isfinite(values)]


def _resolution(cells: list[str]) -> float:
    decimals = [len(found[1]) for cell in cells[:200] if (found := re.search(r"[.,](\d+)\D*", cell[-22:]))]
    return 10.0 ** -max(decimals, default=0)


def check_digit_groups(layout: Layout, column: int) -> None:
    """Refuse a column in which 1,234 or 1.234 may be a whole number, as most of its neighbours are."""
    cells = [row[column] for row in layout.sample if row[column]]
    marked = [cell for cell in cells if "," in cell or "." in cell]
    large_wholes = any(re.fullmatch(r"[-+]?\d{2,3}", cell) for cell in cells)
    if (
        0 < len(marked) < 0.95 * len(cells)
        and large_wholes
        and all(re.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", cell) for cell in marked)
    ):
        raise InputError(
            f"In column {column + 1}, a value like {marked[0]} stands among whole numbers, so its mark "
            "may separate thousands or decimals. Save the file without thousands separators."
        )


def describe_columns(layout: Layout) -> Columns:
    facts = read_facts(layout.above)
    described = len(facts.columns) >= len(layout.kinds)
    titles, certain = (facts.columns, True) if described else _titles(layout)
    channels: dict[int, Channel] = {}
    hint = ""
    clocks: list[tuple[tuple[float, ...], Clock]] = []
    for column, kind in enumerate(layout.kinds):
        title = titles[column] if column < len(titles) else ""
        name, unit = header.name_and_unit(title)
        cells = [row[column] for row in layout.sample]
        if kind is Kind.TEXT and any(re.match(r"[-(]?\d", cell) for cell in cells[:50]):
            hint = hint or (
                f" Column {column + 1} was passed over, as it has text beside its digits: write plain "
                "numbers, with no unit, brackets or thousands separator."
            )
        if kind is Kind.TEXT or (kind is Kind.EMPTY and not title and len(layout.kinds) > 1):
            continue
        values = _values(cells, kind)
        steps = np.diff(values)
        rises = len(steps) > 0 and (steps >= 0).mean() > 0.99 and (steps > 0).mean() > 0.2
        counts = len(steps) > 0 and (steps == 1).mean() > 0.8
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
                unevenness = round(float((np.abs(steps - usual) >= 0.1 * usual).mean()), 1)
                clocks.append(((not is_time, seconds is None, unevenness, clock.is_text), clock))
        elif RATE_KEY.search(name.casefold()) and len(values) and not steps.any():
            facts.fs, facts.fs_is_certain = facts.fs or float(values[0]), True
        else:
            varies = len(np.unique(values)) > 2 and not counts and not rises
            channels[column] = _channel(name, unit or facts.unit, facts, column, certain, varies)
    if facts.lead and not titles and sum(channel.varies_like_a_signal for channel in channels.values()) > 1:
        raise InputError(
            "It names one lead, but has several columns of values. Add a header row that names them."
        )
    clock_ = min(clocks, key=lambda entry: entry[0])[1] if clocks else None
    return Columns(channels, clock_, max(len(layout.kinds), len(titles)), facts.fs, facts.fs_is_certain, hint)


def _channel(name: str, unit: str, facts: Facts, column: int, certain: bool, varies: bool) -> Channel:
    aliases = (name, f"column {column + 1}")
    if sensor := facts.sensors.get(name):
        return Channel(f"{sensor} {name}", unit, (*aliases, sensor), varies)
    if not (name and (certain or header.is_plain(name))):
        name = facts.lead or ("ECG" if names_an_ecg(name) else f"column {column + 1}")
    return Channel(name, unit, aliases, varies)
