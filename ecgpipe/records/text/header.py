"""What the lines above the table say: the rate, the unit and the columns' names.

These lines also hold names and birth dates. Only words that are known here, and the names in a row that is
certainly a header, are passed on.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ecgpipe.errors import InputError
from ecgpipe.records.channels import ECG_WORDS, LEAD_WORDS, fold, is_lead_name, millivolts_per, names_an_ecg

RATE_KEY = re.compile(
    r"sampl\w*[ _.-]*(rate|freq\w*)|samples? ?(per|/) ?s\w*|\b(fs|sr|sfreq|srate|sps)\b|^\W*rate\b|"
    r"(abtast|mess|sample)-?(rate|frequenz)|[ée]chantillonnage|muestreo|mostreig|campionamento|amostragem|"
    r"bemonstering|sampl\w*(frekvens|hastighet)|próbkowania|vzorkov|näytteenotto|örnekleme|"
    r"дискретизации|выборки|サンプ(ル|リング)|采样|取樣|採樣|샘플"
)
_INTERVAL_KEY = re.compile(r"sampl\w*[ _]*(interval|period)|abtastintervall?|^\W*(interval|dt|delta[ _]?t)\b")
_OTHER_FREQUENCY = re.compile(r"filt|pass|notch|mains|line|netz|cut|band|\b[hl]pf?\b|heart|herz|cardi|puls")
_HERTZ = r"(?P<kilo>k)?(hz|hertz|hercios|herts|гц|герц|赫兹|赫茲|ヘルツ|헤르츠)(?![a-z])"
_AMOUNT = r"(?<![\w.])(?P<amount>\d+(?:[ ,.]\d{3})?(?:[.,]\d+)?(?:e[-+]?\d+)?)"
_PERSONAL_KEY = re.compile(
    r"(\w+ ?)?(name|naam|navn|namn)|nom\w*|patient\w*|paciente|paziente|subject|.*(birth|geburt|naiss|nac?s?ci).*|"
    r"dob|имя|姓名|名前|이름"
)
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
    r"[μu]s|[μu]secs?|micros|mi[ck]rose[ck]\w*": 1e-6,
    r"ns|nsecs?|nanos|nanose[ck]\w*": 1e-9,
    r"min|mins|minute[sn]?": 60.0,
    r"h|hours?": 3600.0,
}


def seconds_per(unit: str) -> float | None:
    return next((size for words, size in _SECONDS_BY_UNIT.items() if re.fullmatch(words, fold(unit))), None)


def name_and_unit(cell: str) -> tuple[str, str]:
    """Take apart "ECG (mV)", "ecg_uV", "timeMs" or "Zeit in s"."""
    cell = cell.strip(" \t#%")
    if bracket := re.search(r"[(\[]([^()\[\]]*)[)\]]", cell):
        inside = re.sub(r"^in ", "", bracket[1].strip())
        if not is_lead_name(inside):
            return f"{cell[: bracket.start()]}{cell[bracket.end() :]}".strip(" _"), inside
    suffix = re.fullmatch(r"(.*?)(?:^|[ _]in[ _]|[ _/.,-]+|(?<=[a-z]{3})(?=[A-Z]))([^\W\d_]+)", cell)
    if suffix and (millivolts_per(suffix[2]) or seconds_per(suffix[2])):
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
    few_numbers = sum(map(str.isdigit, words)) < 3
    return is_lead_name(name) or (few_numbers and all(map(_PLAIN_WORDS.fullmatch, words)))


def is_key_and_value(cells: Sequence[str]) -> bool:
    cells = [cell.strip(" #%:=") for cell in cells if cell.strip()]
    if not 2 <= len(cells) <= 3:
        return False
    key, value = fold(cells[0]), cells[1]
    names_lead = re.fullmatch(LEAD_WORDS, key) and len(cells) == 2
    gives_unit = millivolts_per(value) and len(cells) == 2 and not (names_time(key) or names_a_counter(key))
    gives_rate = re.match(r"[\d.,]+ ?(k?hz|hertz|$)", fold(value))
    is_personal = _PERSONAL_KEY.fullmatch(key) and not any(map(names_time, cells)) and not is_plain(value)
    return bool(names_lead or gives_unit or gives_rate or is_personal)


def heads_a_table(cells: Sequence[str]) -> bool:
    """Whether a row is certainly a header: it names a time, a lead or a voltage."""
    named = [name_and_unit(cell) for cell in cells if cell.strip()]
    return not is_key_and_value(cells) and (
        any(millivolts_per(unit) or (names_an_ecg(name) and is_plain(name)) for name, unit in named)
        or (any(map(names_time, cells)) and not any(re.search(r"\d[-./:]\d", cell) for cell in cells))
    )


def says_one_lead(lines: Sequence[str]) -> bool:
    return bool(read_facts(lines).lead)


@dataclass
class Facts:
    fs: float | None = None
    fs_is_certain: bool = True
    """False when the rate is a frequency in hertz under a key in a language that is not known here."""
    unit: str = ""
    lead: str = ""
    columns: list[str] = field(default_factory=list)
    sensors: dict[str, str] = field(default_factory=dict)
    """The kind of sensor on each of `columns` that has one."""


def _amount(text: str, at_least: float = 0.0) -> float:
    """A number with either decimal mark. If that makes 1,000 or 1.000 too small, the mark groups digits."""
    whole, *rest = re.split(r"[.,]", text.replace(" ", ""))
    value = float(f"{whole}{''.join(rest[:-1])}.{rest[-1]}") if rest else float(whole)
    return value * 1000 if value < at_least and len(rest) == 1 and len(rest[0]) == 3 else value


def _stated_rate(line: str) -> float | None:
    if (key := RATE_KEY.search(line)) and not _OTHER_FREQUENCY.search(line[: key.start()]):
        after = re.match(rf"[^\d]{{0,30}}?{_AMOUNT}", line[key.end() :])
        if found := after or re.search(rf"{_AMOUNT} ?$", line[: key.start()]):
            kilo = bool(re.search(r"\d ?khz|[(\[]khz", line))
            return _amount(found["amount"]) * 1000 if kilo else _amount(found["amount"], at_least=20)
    if _INTERVAL_KEY.search(line) or re.search(r"sec/sample", line):
        found = re.search(_AMOUNT, line)
        units = [size for word in re.findall(r"[^\W\d_]+", line) if (size := seconds_per(word))]
        if found and units and _amount(found["amount"]):
            return 1 / (_amount(found["amount"]) * units[0])
    return None


def read_facts(lines: Sequence[str]) -> Facts:
    facts = Facts()
    rates: dict[float, int] = {}
    frequencies = set()
    for number, line in enumerate(lines, 1):
        if (described := _json_in(line)) is not None:
            rates |= dict.fromkeys(_read_json(described, facts), number)
            continue
        text = fold(line[:300])
        if rate := _stated_rate(text):
            rates[rate] = number
        elif (found := re.search(rf"{_AMOUNT} ?{_HERTZ}", text)) and not _OTHER_FREQUENCY.search(text):
            frequencies.add(_amount(found["amount"]) * 1000 if found["kilo"] else _amount(found["amount"], 2))
        pair = [part.strip(' "#%') for part in re.split(r"[,;\t|:=]", line) if part.strip(' "#%')]
        pair = pair if len(pair) > 1 else line.strip(" #%").split(maxsplit=1)
        if len(pair) == 2 and millivolts_per(pair[1]) and is_key_and_value(pair):
            facts.unit = pair[1]
        elif len(pair) == 2 and re.fullmatch(LEAD_WORDS, fold(pair[0])) and is_lead_name(pair[1]):
            facts.lead = pair[1]
    if rates and max(rates) > 1.02 * min(rates):
        where = " and ".join(map(str, sorted(set(rates.values()))))
        raise InputError(f"It states different sampling rates (line {where}). Keep only that of the ECG.")
    frequencies = {hertz for hertz in frequencies if hertz > 100 and hertz != 150}  # Those are usual filters.
    if rates or len(frequencies) == 1:
        facts.fs, facts.fs_is_certain = next(iter(rates or frequencies)), bool(rates)
    return facts


def _json_in(line: str) -> Any:
    text = line.lstrip('#%/ "').rstrip(' \t,;"')
    try:
        return (
            json.loads(text.replace('""', '"') if text.startswith('{""') else text)
            if text[:1] == "{"
            else None
        )
    except (ValueError, RecursionError):
        return None


def _read_json(described: dict[str, Any], facts: Facts) -> list[float]:
    """Take the columns, sensors and unit of each device that is described, and return their rates."""
    rates = []
    for device in [described, *(value for value in described.values() if isinstance(value, dict))]:
        lists = {fold(k).rstrip("s"): list(map(str, v)) for k, v in device.items() if isinstance(v, list)}
        facts.columns += lists.get("column", [])
        facts.sensors |= dict(zip(lists.get("label", []), lists.get("sensor", []), strict=False))
        for key, value in device.items():
            if isinstance(value, int | float | str):
                rates.append(_stated_rate(fold(f"{key}: {value}")))
                if fold(key) in ("unit", "units") and millivolts_per(str(value)):
                    facts.unit = str(value)
    return [rate for rate in rates if rate]
