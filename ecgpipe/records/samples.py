"""Turn the values that a reader found into the rows of a Recording."""

from collections.abc import Sequence

import numpy as np

from ecgpipe.records.channels import Channel, scale_of
from ecgpipe.records.limits import check_rate, check_size
from ecgpipe.records.recording import Recording

_MISSING_MARKS = (-999, -9999, 9999, -32767, -32768, 32767, -99999, 99999, -999999, 999999, -(2**31))
_LEAST_JUMP_TO_A_MARK = 900  # A steep QRS complex in µV can reach -999 in a step of several hundred.


def stretch(values: np.ndarray, length: int) -> np.ndarray:
    """A slower lead at a faster one's `length`, by linear interpolation."""
    if len(values) == length:
        return values
    return np.interp(np.arange(length) * (len(values) / length), np.arange(len(values)), values)


def blank_missing_marks(values: np.ndarray) -> None:
    """Put NaN for a number such as -9999, if the signal jumps to it and does not just pass through it."""
    lowest, highest = np.fmin.reduce(values), np.fmax.reduce(values)
    for mark in (mark for mark in _MISSING_MARKS if lowest <= mark <= highest):
        is_mark = values == mark
        edges = np.flatnonzero(is_mark[1:] != is_mark[:-1])
        jumps = np.nan_to_num(np.abs(values[edges + 1] - values[edges]), nan=np.inf)
        if len(jumps) and np.quantile(jumps, 0.5, method="lower") > max(abs(mark) / 2, _LEAST_JUMP_TO_A_MARK):
            values[is_mark] = np.nan


def assemble(
    channels: Sequence[Channel], values: Sequence[np.ndarray], rates: Sequence[float], unit: str | None
) -> Recording:
    """Channels that start together, in mV and at the rate of the fastest. A shorter one ends in NaN."""
    fs = max(rates)
    for rate in (fs, *(rate for rate in rates if not rate > 0)):
        check_rate(rate, "It states")
    lengths = [round(len(lead) * fs / rate) for lead, rate in zip(values, rates, strict=True)]
    check_size(max(lengths), len(channels))
    scales = [scale_of(channel, unit) for channel in channels]
    signal = np.full((len(channels), max(lengths)), np.nan, np.float32)
    for row, lead, length, scale in zip(signal, values, lengths, scales, strict=True):
        with np.errstate(over="ignore", invalid="ignore"):
            row[:length] = stretch(lead, length) * (scale or 1.0)
        row[np.isinf(row)] = np.nan
    return Recording(signal, float(fs), tuple(channel.name for channel in channels), all(scales))
