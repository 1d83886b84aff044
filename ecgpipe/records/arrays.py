"""MATLAB and NumPy files: named arrays, of which some hold samples and others say what those are."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ecgpipe.errors import InputError
from ecgpipe.records.channels import find_lead, fold, millivolts_per, names_an_ecg
from ecgpipe.records.limits import MAX_LEADS, MAX_WHOLE_BYTES, check_bytes, check_deflated
from ecgpipe.records.messages import failing_as
from ecgpipe.records.recording import Options, Recording
from ecgpipe.records.text.facts import RATE_KEY, Facts
from ecgpipe.records.text.header import name_and_unit, seconds_per
from ecgpipe.records.text.table import read_columns

_SHORTEST_SHARE = 0.05  # Of the largest array. Something as short as `ecg_peaks` has a value for each beat.
_MATLAB_5_TO_7, _BYTES_BEFORE_A_VARIABLE, _ZLIB_MARK = 1, 136, b"\x78"
_FEWEST_SAMPLES = 100
_RATE_NAME = re.compile(rf"{RATE_KEY.pattern}|^(fs|sr|freq|frequency|hz)$|(^|_)fs(_|$)")
_LEAD_NAMES = re.compile(r"(lead|channel|ch|sig|signal)s?_?(names?|labels?)?|labels?|names")
_UNIT_NAMES = re.compile(r"units?")


def read_matlab(path: Path, options: Options) -> Recording:
    from scipy.io import matlab

    size = path.stat().st_size
    check_bytes(size, MAX_WHOLE_BYTES, "MATLAB files")
    with failing_as("It is a MATLAB file that is cut off or damaged."), path.open("rb") as file:
        version, _ = matlab.matfile_version(file)
        if version > _MATLAB_5_TO_7:
            raise InputError("It is a MATLAB 7.3 file. In MATLAB, save it again with the option '-v7'.")
        if version == _MATLAB_5_TO_7:
            stored = (own.getvalue()[_BYTES_BEFORE_A_VARIABLE:] for _, own in matlab.varmats_from_mat(file))
            check_deflated((data for data in stored if data.startswith(_ZLIB_MARK)), size)
        variables = dict(_fields(matlab.loadmat(file, simplify_cells=True)))
    return _read_variables(variables, options)


def read_numpy(path: Path, options: Options) -> Recording:
    """An .npy file is mapped and not loaded. The caller has checked what an .npz file unpacks to."""
    with failing_as(
        "It is a NumPy file that is cut off or damaged, or that holds Python objects, which are not safe to "
        "load. Save arrays of numbers with np.save or np.savez."
    ):
        loaded = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            variables = dict(_fields({"": loaded}))
        else:
            with loaded:
                variables = dict(_fields(loaded))
    return _read_variables(variables, options)


def _fields(variables: Mapping[str, Any], owner: str = "") -> Iterator[tuple[str, np.ndarray]]:
    """Each array with its name. The fields of a structure are named as in `ecg.data`."""
    for name, value in variables.items():
        if isinstance(value, np.ndarray) and value.dtype.names:
            value = {field: value[field] for field in value.dtype.names}
        if isinstance(value, dict):
            yield from _fields(value, f"{owner}{name}." if name else owner)
        elif not name.startswith("__") and not isinstance(value, list):
            yield owner + name, np.squeeze(value)


def _named(variables: dict[str, np.ndarray], pattern: re.Pattern[str] | str) -> Iterator[np.ndarray]:
    return (array for name, array in variables.items() if re.fullmatch(pattern, fold(name).split(".")[-1]))


def _texts(variables: dict[str, np.ndarray], pattern: re.Pattern[str] | str, count: int) -> list[str]:
    """A text for each of `count` channels, from the first variable with such a name that has as many."""
    for array in _named(variables, pattern):
        if array.size == count and all(isinstance(item, str) for item in array.flat):
            return [item.strip() for item in array.flat]
    return []


def _stated_rate(variables: dict[str, np.ndarray]) -> float | None:
    numbers = {
        name: array for name, array in variables.items() if array.size == 1 and array.dtype.kind in "iuf"
    }
    rates = {float(array) for name, array in numbers.items() if _RATE_NAME.search(fold(name).split(".")[-1])}
    # AcqKnowledge's export gives the time between samples, and its unit.
    for interval, unit in zip(_named(numbers, "isi"), _texts(variables, "isi_units", 1), strict=False):
        if interval > 0 and (seconds := seconds_per(unit)):
            rates.add(1 / (float(interval) * seconds))
    if len(rates) > 1:
        raise InputError("It states different sampling rates. Save it with only that of the ECG.")
    return rates.pop() if rates else None


def _signals(variables: dict[str, np.ndarray], lead: str | None) -> dict[str, np.ndarray]:
    """The arrays that are as long as the ECG, each with a row for each channel."""
    long = {name: a for name, a in variables.items() if a.dtype.kind in "iuf" and a.size >= _FEWEST_SAMPLES}
    if not long:
        raise InputError("It holds no array of samples.")
    names = list(long)
    asked = None if lead is None else find_lead(names, lead)
    main = max(long.values(), key=np.size)
    if asked is not None:
        main = long[names[asked]]
    else:
        shortest = _SHORTEST_SHARE * max(main.shape)
        named = [array for name, array in long.items() if names_an_ecg(name) and max(array.shape) > shortest]
        main = max(named, key=np.size, default=main)
    if main.ndim > 2 or main.size > MAX_LEADS * max(main.shape):
        raise InputError(
            f"Its array of shape {main.shape} may hold many recordings or beats. Save each recording to a file "
            f"of its own, as samples by at most {MAX_LEADS} leads."
        )
    length = max(main.shape)
    return {
        name: np.atleast_2d(array if array.shape[-1] == length else array.T)
        for name, array in long.items()
        if array.ndim <= 2 and max(array.shape) == length and array.size <= MAX_LEADS * length
    }


def _read_variables(variables: dict[str, np.ndarray], options: Options) -> Recording:
    signals = _signals(variables, options.lead)
    titles: list[str] = []
    for name, rows in signals.items():
        bare, unit = name_and_unit(name.replace(".", " "))
        numbered = [f"{bare} {i + 1}" if names_an_ecg(bare) else "" for i in range(len(rows))]
        names = [bare] if len(rows) == 1 and len(signals) > 1 else _texts(variables, _LEAD_NAMES, len(rows))
        names = names or ([bare] if len(rows) == 1 else numbered)
        units = (len(rows) > 1 and _texts(variables, _UNIT_NAMES, len(rows))) or [unit] * len(rows)
        titles += [f"{name} ({unit})" if unit else name for name, unit in zip(names, units, strict=True)]
    unit = next(filter(millivolts_per, _texts(variables, _UNIT_NAMES, 1)), "")
    columns = [row for rows in signals.values() for row in rows]
    return read_columns(titles, columns, Facts(_stated_rate(variables), unit=unit), options)
