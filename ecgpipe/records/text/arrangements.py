"""Text that has no row for each sample: samples packed in a cell, labelled values, or several to a row."""

import re
from array import array
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ecgpipe.errors import InputError
from ecgpipe.records.channels import fold
from ecgpipe.records.limits import MAX_WHOLE_BYTES, check_bytes
from ecgpipe.records.recording import Options, Recording
from ecgpipe.records.text.cells import CLOCK, DAY_S, Column, Kind, clock_seconds, to_number, unit_in
from ecgpipe.records.text.facts import RATE_KEY, Facts, read_facts
from ecgpipe.records.text.header import names_time
from ecgpipe.records.text.layout import Layout
from ecgpipe.records.text.lines import decode, faulty_line, is_blank, is_comment, split
from ecgpipe.records.text.table import read_columns

_VALUE = r"(?:[-+\d.eE]++|nan|NaN|null)"
# A cell that starts with a hundred numbers: in quotes or brackets, or else between semicolons or tabs.
_PACKED = re.compile(
    rf'(?:"\[?|\[) *(?P<enclosed>(?:{_VALUE}[ ,;]++){{100}}[^\]"]*+)(?P<closing>\]?"|\]|$)'
    rf"|(?<=[;\t])(?P<bare>(?:{_VALUE}[ ,]++){{100}}[^;\t]*+)"
)
_RATE_TITLE = re.compile(rf"{RATE_KEY.pattern}|^frequency$")
_IN_PLACE_OF_SAMPLES = "\0"
_LABELLED = re.compile(
    r"(?<![\w:])([^\W\d]\w*+(?: \w++)?) ?[:=] *([-+]?\d[\d.]*+(?:[eE][-+]?\d+)?(?: ?[mµu]?V\b)?)"
)
_FEWEST_ROWS = 50
_USUAL_LABEL = 0.5  # A label counts if it comes this often, as a share of the commonest one.
# One way to read the rows is smoother if its squared steps sum to under this share of the other's.
_SMOOTHER_BY, _LEADS_SMOOTHER_BY = 0.6, 0.25


def _numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    check_bytes(path.stat().st_size, MAX_WHOLE_BYTES, "text that has no row for each sample")
    with path.open("rb") as file:
        lines = (decode(line) for data in file for line in data.splitlines())
        for number, line in enumerate(lines, 1):
            if not is_blank(line) and not is_comment(line):
                yield number, line


def _numbers(cells: list[str], line: int, unit: str = "") -> list[float]:
    try:
        return [to_number(cell, unit) for cell in cells]
    except ValueError:
        raise faulty_line(line) from None


def has_packed_cells(lines: list[str]) -> bool:
    return any(map(_PACKED.search, lines))


def read_packed_cells(path: Path, options: Options) -> list[Recording]:
    """A recording for each row, with a cell for each lead, as Withings and Fitbit export them."""
    above: list[str] = []
    recordings: list[Recording] = []
    for number, line in _numbered_lines(path):
        packed = list(_PACKED.finditer(line))
        if not packed and not recordings:
            above.append(line)
        elif any(cell["closing"] == "" for cell in packed):
            raise faulty_line(number, is_cut=True)
        elif packed:
            lists = (re.findall(r"[^ ,;]+", cell["enclosed"] or cell["bare"]) for cell in packed)
            leads = [np.array(_numbers(values, number)) for values in lists]
            if len(set(map(len, leads))) > 1:
                raise InputError(f"The lists of samples in line {number:,} differ in length.")
            titles, facts = _describe_row(above, _PACKED.sub(_IN_PLACE_OF_SAMPLES, line))
            recordings.append(read_columns(titles, leads, facts, options))
        elif line not in above and _fields_in(line) >= _fields_in("".join(above[-1:])) > 2:
            # A footer would have fewer fields than the header.
            raise InputError(f"Line {number:,} holds no samples. Delete it.")
    if not recordings:
        raise InputError("It holds no samples.")
    return recordings


def _fields_in(line: str) -> int:
    return len(re.split(r"[,;\t]", line))


def _describe_row(above: list[str], row: str) -> tuple[list[str], Facts]:
    """The titles of a row's packed cells, and what its other cells and the lines above it state."""
    header = max(above, key=_fields_in, default="")
    separator = max(",;\t", key=header.count)
    cells = list(zip(split(header, separator), split(row, separator), strict=False))
    rates = [f"fs: {cell}" for title, cell in cells if _RATE_TITLE.search(fold(title))]
    units = [f"unit: {cell}" for title, cell in cells if fold(title) == "unit"]
    facts = read_facts([*(line for line in above if line != header), *rates, *units])
    if "wearposition" in fold(header):  # Only Withings has this column, and its samples are in µV.
        facts.unit = facts.unit or "µV"
    return [title for title, cell in cells if _IN_PLACE_OF_SAMPLES in cell], facts


def _is_labelled(line: str) -> bool:
    """Whether a line holds labelled values, and no other numbers but the time that it arrived."""
    stamp = CLOCK.match(line)
    rest, labelled = _LABELLED.subn("", line[stamp.end() if stamp else 0 :])
    return labelled > 0 and not re.search(r"\d", rest)


def has_labelled_values(lines: list[str]) -> bool:
    """Whether lines are like "ECG:501", as a microcontroller prints them."""
    with_digits = [line for line in lines if re.search(r"\d", line)][-_FEWEST_ROWS:]
    return sum(map(_is_labelled, with_digits)) > _FEWEST_ROWS / 2


def read_labelled_values(path: Path, head: list[str], options: Options) -> Recording:
    """A line with no value, such as the "!" that is printed for a loose electrode, is a missing sample."""
    counts = Counter(label for line in head for label, _ in _LABELLED.findall(line))
    labels = [label for label, count in counts.items() if count >= _USUAL_LABEL * max(counts.values())]
    columns = {label: array("d") for label in labels}
    units: dict[str, str] = {}
    above: list[str] = []
    stamps: list[str] = []
    for number, line in _numbered_lines(path):
        found = _LABELLED.findall(line)
        values = {label: cell for label, cell in found if label in columns}
        if not (values or stamps):
            above.append(line)
            continue
        if not found and not any(map(names_time, labels)):  # Where times are printed, they show the gap.
            values = dict.fromkeys(labels, "")
        for label, cell in values.items():
            columns[label].extend(_numbers([cell], number, units.setdefault(label, unit_in(cell))))
        if labels[0] in values:
            stamps.append(stamp[0] if (stamp := CLOCK.match(line)) else "")
    lengths = [len(column) for column in columns.values()]
    if max(lengths) - min(lengths) > 1:  # A log may start or end between two labels of one sample.
        raise InputError("Its labels do not all have the same number of values. Keep only the ECG's lines.")
    titles = [f"{label} ({units[label]})" if units.get(label) else label for label in labels]
    arrays = [np.array(column)[: min(lengths)] for column in columns.values()]
    if any(stamps[: min(lengths)]):
        times = clock_seconds(np.array(stamps[: min(lengths)], "S"))
        times[np.isfinite(times)] = np.unwrap(times[np.isfinite(times)], period=DAY_S)
        titles, arrays = [*titles, "time (s)"], [*arrays, times]
    return read_columns(titles, arrays, read_facts(above), options)


def _runs_across(columns: list[Column]) -> bool:
    """Whether the values are smoother across the rows than down the columns. Those of leads never are."""
    if len(columns) < 2:
        return False
    values = np.column_stack([column.numbers() for column in columns])
    values = values[np.isfinite(values).all(axis=1)]
    if len(values) < _FEWEST_ROWS:
        return False
    with np.errstate(all="ignore"):
        across = np.diff(values.ravel(), append=values[-1, -1]).reshape(values.shape)
        return (across**2).sum(axis=0).max() < _SMOOTHER_BY * (np.diff(values, axis=0) ** 2).sum(axis=0).min()


def rows_hold_successive_samples(columns: list[Column]) -> bool:
    """Such rows are refused if they have another column, since a time there could be that of any sample."""
    numeric = [column for column in columns if column.kind is Kind.NUMBER]
    if _runs_across(numeric):
        if len(numeric) == len(columns):
            return True
    elif not _runs_across(numeric[1:]):
        return False
    raise InputError(
        "Each row holds several successive samples beside other columns. Put the samples in one column."
    )


def check_one_lead(times: Column, values: Column) -> None:
    """Refuse a column whose rows take turns between several leads, if nothing names those leads."""
    turns = Counter(Counter(times.cells).values()).most_common(1)[0][0]
    if not 1 < turns < len(times.cells) / _FEWEST_ROWS:
        return
    signal = values.numbers()
    with np.errstate(all="ignore"):
        by_row, by_time = (np.nansum((signal[lag:] - signal[:-lag]) ** 2) for lag in (1, turns))
    if by_time < _LEADS_SMOOTHER_BY * by_row:
        raise InputError(
            f"Each of its times has {turns} rows, which seem to be of different leads. Add a column called "
            "'lead' that names them, or give each lead a column."
        )


def read_successive_samples(layout: Layout, options: Options) -> Recording:
    samples = array("d")
    for number, line in _numbered_lines(layout.path):
        if number > len(layout.above):
            cells = split(line, layout.separator)[: len(layout.columns)]
            samples.extend(_numbers(cells, layout.first_line + number))
    return read_columns([""], [np.array(samples)], layout.facts, options)
