"""What the lines above the table state: the rate, the unit, the start and the channels."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

from ecgpipe.errors import InputError
from ecgpipe.records.channels import LEAD_WORDS, fold, is_lead_name, millivolts_per
from ecgpipe.records.limits import LOWEST_RATE
from ecgpipe.records.text.cells import DAY_S
from ecgpipe.records.text.header import is_key_and_value, seconds_per, stated_unit

RATE_KEY = re.compile(
    r"sampl\w*[ _.-]*(rate|fre[qk]\w*|hastighet)|samples? ?(per|/) ?s\w*|"
    r"\b(fs|sr|sfreq|srate|sps)\b|^\W*rate\b|"
    r"(abtast|mess|bemonsterings)-?(rate|frequen\w*)|"
    r"(fr[eé][cq]u\w*|taux|taxa|tasa) (d.|de |di )([ée]chantillonnage|muestreo|campionamento|amostragem)|"
    r"частота (дискретизации|выборки)|サンプ(ル|リング)(レート|周波数)|(采样|取樣|採樣)[速频頻]?率"
)
_INTERVAL_KEY = re.compile(r"sampl\w*[ _]*(interval|period)|abtastintervall?|^\W*(interval|dt|delta[ _]?t)\b")
_OTHER_FREQUENCY = re.compile(r"filt|pass|notch|mains|line|netz|cut|band|\b[hl]pf?\b|heart|herz|cardi|puls")
_HERTZ = r"(?P<kilo>k)?(hz|hertz|hercios|herts|гц|герц|赫兹|赫茲|ヘルツ|헤르츠)(?![a-z])"
_AMOUNT = r"(?<![a-z\d.])(?P<amount>\d+(?:[ ,.]\d{3}(?!\d))?(?:[.,]\d+)?(?:e[-+]?\d+)?)"
RATES_AGREE_WITHIN = 0.02
_LOW_FILTERS_HZ, _USUAL_FILTER_HZ = 100, 150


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
    channels: list[str] = field(default_factory=list)
    """The titles in a list of channels. They are those of the last columns, as times may come first."""
    start_s: float | None = None
    """When the samples start, which only serves to place the blocks of one file."""


def _amount(text: str, at_least: float = 0.0) -> float:
    """A number with either decimal mark. 1,000 and 1.000 mean a thousand if 1 would be below `at_least`."""
    whole, *rest = re.split(r"[.,]", text.replace(" ", ""))
    if "." not in text and set(rest) == {whole}:  # The rate is repeated for each lead, as in 360,360.
        return float(whole)
    value = float(f"{whole}{''.join(rest[:-1])}.{rest[-1]}") if rest else float(whole)
    return value * 1000 if value < at_least and len(rest) == 1 and len(rest[0]) == 3 else value


def _stated_rate(line: str) -> float | None:
    if (key := RATE_KEY.search(line)) and not _OTHER_FREQUENCY.search(line[: key.start()]):
        after = re.match(rf"[^\d]{{0,30}}?{_AMOUNT}", line[key.end() :])
        if found := after or re.search(rf"{_AMOUNT} ?$", line[: key.start()]):
            kilo = bool(re.search(r"\d ?khz|[(\[]khz", line))
            return _amount(found["amount"]) * 1000 if kilo else _amount(found["amount"], at_least=LOWEST_RATE)
    if _INTERVAL_KEY.search(line) or re.search(r"sec/sample", line):
        found = re.search(_AMOUNT, line)
        units = [size for word in re.findall(r"[^\W\d_]+", line) if (size := seconds_per(word))]
        if found and units and _amount(found["amount"]):
            return 1 / (_amount(found["amount"]) * units[0])
    return None


def _settings(lines: Sequence[str]) -> dict[str, list[str]]:
    """The values of LabChart's lines, each of which has a key, an equals sign and a cell for each channel."""
    found = (re.match(r'"?(\w+)="?([\t,;])(.*)', line) for line in lines)
    return {m[1].casefold(): [cell.strip(' "') for cell in m[3].split(m[2])] for m in found if m}


def listed_channels(lines: Sequence[str]) -> list[str]:
    """AcqKnowledge's list: a line that counts the channels, then a line for each name and each unit."""
    lines = [line.strip(' \t,;"') for line in lines]
    for first, line in enumerate(lines, 1):
        if found := re.fullmatch(r"(\d{1,3}) channels?", line):
            listed = lines[first : first + 2 * int(found[1])]
            return [f"{name} ({unit})" for name, unit in zip(listed[::2], listed[1::2], strict=False)]
    return []


def _titled_channels(settings: dict[str, list[str]]) -> list[str]:
    """LabChart's channels. Each is in the unit of its range, unless it has been converted to another."""
    rows = (settings.get(key, []) for key in ("channeltitle", "unitname", "range"))
    return [
        f"{name} ({unit.strip('*') or span.rpartition(' ')[2]})"
        for name, unit, span in zip_longest(*rows, fillvalue="")
        if name
    ]


def read_facts(lines: Sequence[str]) -> Facts:
    settings = _settings(lines)
    facts = Facts(channels=listed_channels(lines) or _titled_channels(settings))
    with suppress(KeyError, ValueError):
        facts.start_s = float(settings["exceldatetime"][0].replace(",", ".")) * DAY_S
    rates: dict[float, int] = {}
    frequencies = set()
    for number, line in enumerate(lines, 1):
        if (described := _json_in(line)) is not None:
            rates |= dict.fromkeys(_read_json(described, facts), number)
            continue
        text = fold(line[:300])
        if re.match(r"\W*(name|nom)", text):  # In "Name,Jo Doe Sr.,1970", "Sr" is no sampling rate.
            continue
        if rate := _stated_rate(text):
            rates[rate] = number
        elif (found := re.search(rf"{_AMOUNT} ?{_HERTZ}", text)) and not _OTHER_FREQUENCY.search(text):
            frequencies.add(_amount(found["amount"]) * 1000 if found["kilo"] else _amount(found["amount"], 2))
        pair = [part.strip(' "#%') for part in re.split(r"[,;\t|:=]", line) if part.strip(' "#%')]
        pair = pair if len(pair) > 1 else line.strip(" #%").split(maxsplit=1)
        if unit := stated_unit(pair):
            facts.unit = unit
        elif len(pair) == 2 and millivolts_per(pair[1]) and is_key_and_value(pair):
            facts.unit = pair[1]
        elif any(re.fullmatch(LEAD_WORDS, fold(part)) for part in pair[:2]):
            facts.lead = next(filter(is_lead_name, pair[:2]), facts.lead)
    if rates and max(rates) > (1 + RATES_AGREE_WITHIN) * min(rates):
        where = " and ".join(map(str, sorted(set(rates.values()))))
        raise InputError(f"It states different sampling rates (line {where}). Keep only that of the ECG.")
    frequencies = {hertz for hertz in frequencies if hertz > _LOW_FILTERS_HZ and hertz != _USUAL_FILTER_HZ}
    if rates or len(frequencies) == 1:
        facts.fs, facts.fs_is_certain = next(iter(rates or frequencies)), bool(rates)
    return facts


def _json_in(line: str) -> dict[str, Any] | None:
    """The object on a line. A spreadsheet that saved the file has doubled its quotes."""
    text = line.lstrip('#%/ "').rstrip(' \t,;"')
    if text.startswith("{"):
        with suppress(ValueError, RecursionError):
            return json.loads(text.replace('""', '"') if text.startswith('{""') else text)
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
