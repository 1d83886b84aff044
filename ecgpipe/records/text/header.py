"""What a column's title means, and whether a line above the table is a header at all.

Those lines also hold names and birth dates. Only words that are known here, and the names in a row that is
certainly a header, are passed on.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from ecgpipe.records.channels import (
    ECG_WORDS,
    LEAD_WORDS,
    fold,
    is_lead_name,
    millivolts_per,
    names_an_ecg,
    names_something_else,
)

_PERSONAL_KEY = re.compile(
    r"(\w+ ?)?(name|naam|navn|namn)|nom\w*|patient\w*|paciente|paziente|subject|"
    r".*(birth|geburt|naiss|nac?s?ci).*|dob|имя|姓名|名前|이름"
)
_UNIT_KEY = re.compile(r"units?|einheit|unités?|unidade?|unità|eenheid|enhet|単位|单位|단위")
_TIME_WORDS = re.compile(
    r"^t$|time|zeit|temps|tiempo|tempo|tijd|\btid\b|czas|aika|elapsed|время|时间|時間|시간"
)
_COUNTER_WORDS = re.compile(r"^(n|i|no|nr|#)$|sampl|index|idx|count|seq|frame")
_PLAIN_WORDS = re.compile(
    rf"{ECG_WORDS}|{LEAD_WORDS}|(ch|chan|channel|kanal|col|column|signal|value|wert|sample|voltage|spannung|"
    r"amplitude|data|raw|filtered|clean|adc|count|analog)s?|[a-z]|\d{1,2}"
)
_SECONDS_BY_UNIT = {
    r"s|secs?|seconds?|sek(unden)?|secondes|segundos|с|秒": 1.0,
    r"ms|msecs?|millis|millise[ck]\w*|мс": 1e-3,
    r"[μu\ufffd]s|[μu]secs?|micros|mi[ck]rose[ck]\w*": 1e-6,
    r"ns|nsecs?|nanos|nanose[ck]\w*": 1e-9,
    r"min|mins|minute[sn]?": 60.0,
    r"h|hours?": 3600.0,
}


@lru_cache(maxsize=1024)
def seconds_per(unit: str) -> float | None:
    """The length of a unit such as "ms" or "0.004 sec", or None if it is no unit of time."""
    multiple = re.fullmatch(r"(\d+\.\d+) ?(\D+)", unit)
    count, word = multiple.groups() if multiple else ("1", unit)
    sizes = [size for words, size in _SECONDS_BY_UNIT.items() if re.fullmatch(words, fold(word))]
    return float(count) * sizes[0] if sizes else None


def is_unit(text: str) -> bool:
    """Whether `text` is a unit of voltage or of time."""
    return bool(millivolts_per(text) or seconds_per(text))


def name_and_unit(cell: str) -> tuple[str, str]:
    """Take apart "ECG (mV)", "ecg_uV", "timeMs" or "Zeit in s"."""
    cell = unicodedata.normalize("NFKC", cell).strip(" \t#%")
    brackets = list(re.finditer(r" ?[(\[] ?(?:in )?([^()\[\]]*?) ?[)\]]", cell))
    for bracket in brackets:
        if is_unit(bracket[1]):
            return f"{cell[: bracket.start()]}{cell[bracket.end() :]}".strip(" _"), bracket[1]
    if brackets or re.match(r"[\d.,]+ ?\w+$", cell):  # "10 mV" is a value, not a title.
        return cell, brackets[-1][1] if brackets else ""
    if is_unit(cell):
        return (cell, "") if fold(cell) == "v" else ("", cell)
    suffix = re.fullmatch(r"(.*?)(?:[ _]in[ _]|[ _/.,-]+|(?<=[a-z]{3})(?=[A-Z]))([^\W\d_]+)", cell)
    if suffix and is_unit(suffix[2]):
        is_lead_v = fold(suffix[2]) == "v" and not re.search(r"(ecg_|ekg_|/ ?| in |voltage.)v$", fold(cell))
        if not is_lead_v:
            return suffix[1], suffix[2]
    return cell, ""


def names_time(cell: str) -> bool:
    name, unit = name_and_unit(cell)
    return bool(_TIME_WORDS.search(fold(name)) or (not name and seconds_per(unit)))


def names_a_counter(name: str) -> bool:
    return bool(_COUNTER_WORDS.search(fold(name)))


def is_plain(name: str) -> bool:
    """Whether `name` is made of words that cannot be a person's name or a date."""
    words = re.findall(r"[^\W\d_]+|\d+", fold(name))
    if len(words) == 1 and names_something_else(name):
        return True
    few_numbers = sum(map(str.isdigit, words)) < 3
    return is_lead_name(name) or (few_numbers and all(map(_PLAIN_WORDS.fullmatch, words)))


def stated_unit(cells: Sequence[str]) -> str:
    """The unit of voltage on a line that has a key for it."""
    has_key = any(_UNIT_KEY.fullmatch(fold(cell)) for cell in cells)
    units = {cell for cell in cells if has_key and millivolts_per(cell)}
    return units.pop() if len(units) == 1 else ""


def is_key_and_value(cells: Sequence[str]) -> bool:
    """Whether a row states one thing, as "Lead,II" does, and so is no header."""
    cells = [cell.strip(" #%:=") for cell in cells if cell.strip()]
    if stated_unit(cells):
        return True
    if not 2 <= len(cells) <= 3:
        return False
    key, value = fold(cells[0]), cells[1]
    has_time = any(map(names_time, cells))
    names_lead = not has_time and any(re.fullmatch(LEAD_WORDS, text) for text in (key, fold(value)))
    gives_unit = millivolts_per(value) and len(cells) == 2 and not (names_time(key) or names_a_counter(key))
    gives_rate = re.match(r"[\d.,]+ ?(k?hz|hertz|$)", fold(value))
    is_personal = _PERSONAL_KEY.fullmatch(key) and not has_time and not is_plain(value)
    return bool(names_lead or gives_unit or gives_rate or is_personal)


def heads_a_table(cells: Sequence[str]) -> bool:
    """Whether a row is certainly a header: it names a time, a lead or a voltage."""
    named = [name_and_unit(cell) for cell in cells if cell.strip()]
    has_date = any(re.search(r"\b(19|20)\d\d\b|\d[-./:]\d+[-./:]\d", name) for name, _ in named)
    has_signal = any(millivolts_per(unit) or (names_an_ecg(name) and is_plain(name)) for name, unit in named)
    return (has_signal or any(map(names_time, cells))) and not has_date and not is_key_and_value(cells)
