"""What a channel's name and unit say: whether it is an ECG, which lead, and on what scale."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from ecgpipe.errors import InputError

# The µ of a Windows code page is not UTF-8, so it arrives as the replacement character.
_MICRO = "μ|u|mc|mi[ck]ro|\ufffd+"
_VOLTS = re.compile(rf"(?:({_MICRO})|(k|m|n|p|kilo|mill?i|nano|pico|))[ -]?(?:v|volts?|volti|voltios?)")
_MILLIVOLTS_BY_PREFIX = {"k": 1e6, "": 1e3, "m": 1.0, "n": 1e-6, "p": 1e-9}
_OTHER_UNITS = re.compile(
    r"mmhg|cmh2o|k?pa|%|bpm|1/min|°c|degc|[mμ]?g|m/s.*|deg/s|[kμu]?ohms?|[μu]s|microsiemens?|l/min|m?s|hz"
)

ECG_WORDS = r"ecg|ekg|экг|心电图?|心電図|심전도|ele[ck]tro[ck]ardiogra\w*"
LEAD_WORDS = (
    r"leads?|ableitung|d[eé]rivation|derivaci[oó]n|derivazione|deriva[cç][aã]o|afleiding|avledning|"
    r"afledning|odprowadzenie|svod|kytkentä|отведение|誘導|导联|導程|유도"
)
_LEAD_NAME = re.compile(
    r"(ml|d)?(i{1,3})|d[1-4]|-?av[rlf]|(mod)?m?v\d{1,2}r?(v\d)?|mcl\d?|(cm|cc|cs|ml)\d|v[xyz]?|(ll|la)(ra|la)"
)
_NOT_ECG = re.compile(
    r"resp\w*|breath\w*|atmung|thor\w*|abdo?\w*|chest ?belt|\w*flow|snore|(eeg|eog|emg|eda)(bit)?|gsr|"
    r"[ps]cg|ppg|"
    r"pleth\w*|s[ap]o|(et)?co|pulse?|hr|hrv|heart ?rate|herzfrequenz|bpm|rri?|ibi|[an]?bp|art|cvp|pap|icp|"
    r"pressure|temp\w*|acc\w*|gyro\w*|mag|pos(ition)?|light|lux|batt\w*|status|quality|marker|marks?|events?|"
    r"trig\w*|annotations?|labels?|class|peaks?|n?seq\w*|counter|index|idx|digital|leads? ?off|rssi|"
    r"packet|id|patient|subject|photic|flash|stim\w*|sync|rsp"
)
_SCALP_SITE = re.compile(r"(fp|[fcpto])[\dz] ?[-:]|[cpo]z$|fpz|(loc|roc|chin|leg)\b")
_EEG = re.compile(r"\beeg|\b(fp[12z]|[fcpo]z)\b")
# These say where an ECG's electrodes are, or which amplifier it is plugged into, as in "EEG EKG1-REF".
_PLACE_OF_AN_ECG = re.compile(r"thor[a-z]*|abdo?[a-z]*|eeg|emg|eog")
# How likely a channel is to be an ECG lead.
_OTHER, _DOUBTFUL, _UNKNOWN, _VOLTAGE, _NAMED = range(5)


@dataclass(frozen=True)
class Channel:
    name: str
    unit: str = ""
    aliases: tuple[str, ...] = ()
    """Other names that --lead may use. They are never shown, as they may hold a person's name."""
    varies_like_a_signal: bool = True
    """False for a column whose values are those of a counter, a switch or a constant."""


def fold(text: str) -> str:
    """The form in which names are compared: one case, one kind of µ, no outer spaces."""
    return unicodedata.normalize("NFKC", text).casefold().strip()


@lru_cache(maxsize=1024)
def millivolts_per(unit: str) -> float | None:
    """The size of `unit` in mV, or None if it is no unit of voltage."""
    match = _VOLTS.fullmatch(fold(unit))
    if not match:
        return {"мв": 1.0, "мкв": 1e-3}.get(fold(unit))
    return 1e-3 if match[1] else _MILLIVOLTS_BY_PREFIX[match[2][:1]]


@lru_cache(maxsize=1024)
def _lead_key(name: str) -> str:
    bare = re.sub(rf"{ECG_WORDS}|{LEAD_WORDS}|第|[\s_.:()]|(?<=\w)-", "", fold(name))
    if re.search(LEAD_WORDS, fold(name)):
        bare = {"1": "i", "2": "ii", "3": "iii"}.get(bare, bare)
    return re.sub(r"^d(?=i{1,3}$)", "", bare) or "ecg"


def find_lead(leads: Sequence[str], name: str) -> int | None:
    """The position of `name` in `leads`. Case does not count, and "Lead I" and "ECG I" are "I"."""
    for key in (str, fold, _lead_key):
        keys = [key(lead) for lead in leads]
        if key(name) in keys:
            return keys.index(key(name))
    return None


def is_lead_name(name: str) -> bool:
    """Whether all of `name` is a standard lead, such as "Ableitung I" or "aVF"."""
    return bool(_LEAD_NAME.fullmatch(_lead_key(name)))


def names_an_ecg(name: str) -> bool:
    return bool(re.search(f"{ECG_WORDS}|(?<![a-z])({LEAD_WORDS})(?![a-hj-z])", fold(name))) or is_lead_name(
        name
    )


def names_something_else(name: str) -> bool:
    words = re.findall(r"[^\W\d_]+", fold(name))
    return bool(_SCALP_SITE.match(fold(name))) or any(
        _NOT_ECG.fullmatch(word) for word in [*words, *map(" ".join, pairwise(words))]
    )


@lru_cache(maxsize=1024)
def _evidence(channel: Channel) -> int:
    if _OTHER_UNITS.fullmatch(fold(channel.unit)):
        return _OTHER
    name = fold(channel.name)
    if re.search(ECG_WORDS, name):
        return _DOUBTFUL if names_something_else(_PLACE_OF_AN_ECG.sub("", name)) else _NAMED
    if names_something_else(name):
        return _OTHER
    # DI is lead I in French, and a digital input elsewhere.
    if names_an_ecg(channel.name) and (channel.varies_like_a_signal or name != "di"):
        return _NAMED
    if not channel.varies_like_a_signal:
        return _DOUBTFUL
    return _VOLTAGE if millivolts_per(channel.unit) else _UNKNOWN


def choose_channels(channels: Sequence[Channel], lead: str | None) -> list[int]:
    """The channel called `lead`, or else all that may be ECG leads, the likeliest first."""
    names = [channel.name for channel in channels]
    if not names:
        raise InputError("It holds no signals.")
    if lead is not None:
        known = [*enumerate(names), *((i, alias) for i, c in enumerate(channels) for alias in c.aliases)]
        found = find_lead([name for _, name in known], lead)
        if found is None:
            raise InputError(f"It has no lead '{lead}'. Give --lead one of: {', '.join(names)}.")
        return [known[found][0]]
    evidence = [_evidence(channel) for channel in channels]
    best = evidence.index(max(evidence))
    # An EEG's spare inputs hold flashes and switches more often than a heart.
    if evidence[best] == _OTHER or (evidence[best] < _NAMED and any(map(_EEG.search, map(fold, names)))):
        raise InputError(
            f"None of its channels is an ECG. If one is, name it with --lead: {', '.join(names)}."
        )
    # Beside a named lead, a voltage of unknown name is a lead too, unless the file records other things.
    least = _VOLTAGE if evidence[best] == _NAMED and _OTHER not in evidence else evidence[best]
    has_volts = [millivolts_per(channel.unit) is not None for channel in channels]
    chosen = [i for i in range(len(names)) if evidence[i] >= least and has_volts[i] == has_volts[best]]
    return sorted(chosen, key=lambda i: -evidence[i])


def scale_of(channel: Channel, unit: str | None) -> float | None:
    """What turns the channel's values into mV, from its own unit or the user's. None if neither says."""
    stated = millivolts_per(channel.unit)
    if unit is None:
        return stated
    given = millivolts_per(unit)
    if given is None:
        raise InputError(f"--unit must be V, mV, uV or nV, not '{unit}'.")
    if stated is not None and stated != given:
        raise InputError(f"It gives its values in {channel.unit}, but --unit says {unit}. Leave --unit out.")
    return given


def check_same_rate(stated: float, given: float | None) -> None:
    """Refuse an --fs that is not the file's own rate, to within the rounding of a nominal rate."""
    if given is not None and abs(given - stated) > 0.01 * stated:
        raise InputError(f"It is sampled at {stated:.6g} Hz, but --fs says {given:g}. Leave --fs out.")
