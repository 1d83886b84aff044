"""What one cell can hold: a number, perhaps with its unit, a clock time or a missing value."""

import re
from dataclasses import dataclass
from enum import Enum

import numpy as np

from ecgpipe.records.channels import millivolts_per
from ecgpipe.records.text.header import is_unit, seconds_per
from ecgpipe.records.text.lines import SPREADSHEET_ERROR, decode

MISSING = ("", "nan", "NaN", "NAN", "NA", "N/A", "n/a", "#N/A", "null", "NULL", "None", "-", "--", "?", "!")
NUMBER = re.compile(r"[-+]?((\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?|[iI]nf(inity)?)")
_UNIT_AFTER_A_NUMBER = re.compile(r"(?<=\d)\s?((?:\ufffd|[^\W\d_])+)(?!\w)")
CLOCK = re.compile(
    r"(?<!\d)\[?(?:(?P<year>\d{4})[-/](?P<month>\d\d)[-/](?P<day>\d\d)[T ]+|\d+[-./]\d+[-./]\d+,? +)?"
    r"(?:(?P<hours>\d+):)?(?P<minutes>\d+):(?P<seconds>\d\d)(?:[.,:](?P<fraction>\d+))?"
    r" ?(?:(?P<half>[AaPp])[Mm]|Z|UTC|(?P<sign>[-+])(?P<zone_hours>\d\d):?(?P<zone_minutes>\d\d))?"
    r"(?: \d+/\d+/\d+)?\]?",
    re.ASCII,
)
SAMPLE_ROWS = 2000
DAY_S = 86400.0
_MOST_DIGITS = 9  # An int32 holds any number of this many digits.
_DIGITS_AS_ZERO = np.arange(256, dtype=np.uint8)
_DIGITS_AS_ZERO[ord("0") : ord("9") + 1] = ord("0")

Kind = Enum("Kind", "EMPTY NUMBER NUMBER_WITH_UNIT CLOCK TEXT")


@dataclass(frozen=True)
class Column:
    number: int
    """Its place as messages give it, counted from 1."""
    kind: Kind
    cells: list[str]
    """Its cells in the first `SAMPLE_ROWS` rows."""
    title: str = ""

    def numbers(self, unit: str = "") -> np.ndarray:
        """Text becomes NaN here. It is reported with its line when all the rows are read."""
        if self.kind is Kind.CLOCK:
            times = [cell if CLOCK.fullmatch(cell) else "" for cell in self.cells]
            return clock_seconds(np.array(times, "S"))
        numbers = []
        for cell in self.cells:
            try:
                numbers.append(to_number(cell, unit))
            except ValueError:
                numbers.append(np.nan)
        return np.array(numbers)

    def resolution(self) -> float:
        """The value of the last decimal that the cells show."""
        decimals = (re.search(r"[.,](\d+)", cell[-22:]) for cell in self.cells[:200])
        return 10.0 ** -max((len(found[1]) for found in decimals if found), default=0)


def kind_of(cell: str) -> Kind:
    cell = cell.strip()
    if is_missing(cell):
        return Kind.EMPTY
    if NUMBER.fullmatch(cell):
        return Kind.NUMBER
    if CLOCK.fullmatch(cell):
        return Kind.CLOCK
    return Kind.NUMBER_WITH_UNIT if NUMBER.fullmatch(without_units(cell)) else Kind.TEXT


def is_missing(cell: str) -> bool:
    return cell in MISSING or bool(SPREADSHEET_ERROR.fullmatch(cell))


def unit_in(cell: str) -> str:
    """The unit of voltage or time that follows a number, as in "0.12 mV"."""
    found = _UNIT_AFTER_A_NUMBER.search(cell)
    return found[1] if found and is_unit(found[1]) else ""


def without_units(text: str) -> str:
    return _UNIT_AFTER_A_NUMBER.sub(lambda found: "" if is_unit(found[1]) else found[0], text)


def to_number(cell: str, unit: str = "") -> float:
    """A cell's value in its column's `unit`, with either decimal mark. NaN if missing; ValueError if text."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        if is_missing(cell.strip()):
            return np.nan
        if cell.endswith(","):  # A spreadsheet pads a lone column of decimal commas with more commas.
            return to_number(cell.rstrip(","), unit)
        for size_of in (millivolts_per, seconds_per):
            if (own := size_of(unit_in(cell))) and (wanted := size_of(unit)):
                return to_number(without_units(cell)) * own / wanted
        raise


def clock_seconds(cells: np.ndarray) -> np.ndarray:
    """Seconds for an array of clock times as bytes. NaN if one is missing; ValueError if it is text.

    Cells with digits in the same places are converted together, as a matrix of characters.
    """
    characters = cells.view(np.uint8).reshape(len(cells), -1)
    shapes = _DIGITS_AS_ZERO[characters]
    if (shapes == shapes[0]).all():  # This is the usual case, and the quickest.
        return _alike_to_seconds(characters)
    shapes = shapes.view(cells.dtype).ravel()
    seconds, is_left = np.empty(len(cells)), np.ones(len(cells), bool)
    while is_left.any():
        alike = shapes == shapes[is_left.argmax()]
        seconds[alike] = _alike_to_seconds(characters.compress(alike, axis=0))
        is_left[alike] = False
    return seconds


def _alike_to_seconds(characters: np.ndarray) -> np.ndarray:
    text = decode(characters[0].tobytes().rstrip(b" \0"))
    match = CLOCK.fullmatch(text, len(text) - len(text.lstrip(" \t")))
    if not match:
        if is_missing(text.strip()):
            return np.full(len(characters), np.nan)
        raise ValueError("not a clock time")

    def field(name: str) -> np.ndarray:
        value = np.zeros(len(characters), np.int32)
        for place in range(*match.span(name))[:_MOST_DIGITS]:
            value = value * 10 + (characters[:, place] - np.uint8(ord("0")))
        return value

    hours = field("hours")
    if match["half"]:
        hours = hours % 12 + (12 if match["half"] in "Pp" else 0)
    minutes = hours * 60 + field("minutes")
    if match["sign"]:
        minutes -= int(f"{match['sign']}1") * (field("zone_hours") * 60 + field("zone_minutes"))
    decimals = min(len(match["fraction"] or ""), _MOST_DIGITS)
    seconds = minutes * 60.0 + field("seconds") + field("fraction") / 10**decimals
    if match["year"]:
        months = (field("year") - 1970) * 12 + field("month") - 1
        # Converting a month to days is slow, so each month is converted once.
        spanned = np.arange(months.min(), months.max() + 1).astype("datetime64[M]")
        first_days = spanned.astype("datetime64[D]").astype(np.int64)
        seconds += (first_days[months - months.min()] + field("day") - 1) * DAY_S
    return seconds
