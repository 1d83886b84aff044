"""What one cell can hold: a number, perhaps with its unit, a clock time or a missing value."""

import re
from itertools import accumulate

import numpy as np

from ecgpipe.records.channels import millivolts_per
from ecgpipe.records.text.header import seconds_per

MISSING = ("", "nan", "NaN", "NAN", "NA", "N/A", "n/a", "#N/A", "null", "NULL", "None", "-", "--", "?", "!")
# Such as #DIV/0!, #WERT!, #NAME?, #N/D and Err:502, in any language.
SPREADSHEET_ERROR = re.compile(r"#[¡¿]?[A-ZÀ-ÞА-Я/0]{2,}[!?]|#(N/[ADBV]|NV|NB|Н/Д)\b|Err:\d+")
NUMBER = re.compile(r"[-+]?((\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?|[iI]nf(inity)?)")
_UNIT_AFTER_A_NUMBER = re.compile(r"(?<=\d)\s?((?:\ufffd|[^\W\d_])+)(?!\w)")
CLOCK = re.compile(
    r"(?<!\d)\[?(?:(?P<year>\d{4})[-/](?P<month>\d\d)[-/](?P<day>\d\d)[T ]+|\d+[-./]\d+[-./]\d+,? +)?"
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


def is_missing(cell: str) -> bool:
    return cell in MISSING or bool(SPREADSHEET_ERROR.fullmatch(cell))


def unit_in(cell: str) -> str:
    """The unit of voltage or time that follows a number, as in "0.12 mV"."""
    found = _UNIT_AFTER_A_NUMBER.search(cell)
    return found[1] if found and (millivolts_per(found[1]) or seconds_per(found[1])) else ""


def without_units(text: str) -> str:
    return _UNIT_AFTER_A_NUMBER.sub(lambda found: "" if unit_in(f"0{found[1]}") else found[0], text)


def to_number(cell: str, unit: str = "") -> float:
    """A cell's value in its column's `unit`, with either decimal mark. NaN if missing; ValueError if text."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        if is_missing(cell.strip()):
            return np.nan
        if cell.endswith(","):  # A lone column with decimal commas, padded with separators.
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
        if is_missing(text.strip()):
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
