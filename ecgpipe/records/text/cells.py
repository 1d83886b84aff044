"""What one cell can hold: a number, a clock time or a missing value."""

import re
from itertools import accumulate

import numpy as np

MISSING = ("", "nan", "NaN", "NAN", "NA", "N/A", "n/a", "#N/A", "null", "NULL", "None", "-", "--", "?")
NUMBER = re.compile(r"[-+]?((\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?|[iI]nf(inity)?)")
CLOCK = re.compile(
    r"\[?(?:(?P<year>\d{4})[-/](?P<month>\d\d)[-/](?P<day>\d\d)[T ]+|\d+[-./]\d+[-./]\d+,? +)?"
    r"(?:(?P<hours>\d+):)?(?P<minutes>\d+):(?P<seconds>\d\d)(?:[.,:](?P<fraction>\d+))?"
    r" ?(?:(?P<half>[AaPp])[Mm]|Z|UTC|(?P<sign>[-+])(?P<zone_hours>\d\d):?(?P<zone_minutes>\d\d))?"
    r"(?: \d+/\d+/\d+)?\]?",
    re.ASCII,
)
_SAME_SHAPE = np.arange(256, dtype=np.uint8)
_SAME_SHAPE[ord("0") : ord("9") + 1] = ord("0")


def tidy(data: bytes) -> bytes:
    """Without single quotes, and with plain minus signs."""
    data = data.replace(b"'", b"")
    return data if data.isascii() else data.replace("−".encode(), b"-").replace("\ufeff".encode(), b"")


def to_number(cell: str) -> float:
    """The value of a cell with either decimal mark. NaN if it is missing; ValueError if it is text."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        if cell.strip() in MISSING:
            return np.nan
        if cell.endswith(","):  # A lone column with decimal commas, padded with separators.
            return to_number(cell.rstrip(","))
        raise


def clock_seconds(cells: np.ndarray) -> np.ndarray:
    """Seconds for an array of clock times as bytes. NaN if one is missing; ValueError if it is text.

    Cells with digits in the same places are converted together, as a matrix of characters.
    """
    characters = cells.view(np.uint8).reshape(len(cells), -1)
    shapes = _SAME_SHAPE[characters]
    seconds = np.empty(len(cells))
    left = np.arange(len(cells))
    while len(left):
        same = shapes == shapes[0]
        if same.all():
            seconds[left] = _alike_to_seconds(characters)
            break
        alike = same.all(axis=1)
        seconds[left[alike]] = _alike_to_seconds(characters[alike])
        left, characters, shapes = left[~alike], characters[~alike], shapes[~alike]
    return seconds


def _alike_to_seconds(characters: np.ndarray) -> np.ndarray | float:
    text = characters[0].tobytes().rstrip(b" \0").decode("latin-1")
    match = CLOCK.fullmatch(text, len(text) - len(text.lstrip()))
    if not match:
        if text.strip() in MISSING:
            return np.nan
        raise ValueError("not a clock time")

    def field(name: str) -> np.ndarray:
        digits = (characters[:, i] - np.uint8(ord("0")) for i in range(*match.span(name))[:9])
        *_, value = accumulate(digits, lambda a, b: a * 10 + b, initial=np.zeros(len(characters), np.int32))
        return value

    hours = field("hours")
    if match["half"]:
        hours = hours % 12 + (12 if match["half"] in "Pp" else 0)
    minutes = hours * 60 + field("minutes")
    if match["sign"]:
        minutes -= int(f"{match['sign']}1") * (field("zone_hours") * 60 + field("zone_minutes"))
    seconds = minutes * 60.0 + field("seconds") + field("fraction") / 10 ** len((match["fraction"] or "")[:9])
    if match["year"]:
        months = (field("year") - 1970) * 12 + field("month") - 1
        known, which = (
            (months[:1], 0) if (months == months[0]).all() else np.unique(months, return_inverse=True)
        )
        days = known.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)[which]
        seconds += (days + field("day") - 1) * 86400
    return seconds
