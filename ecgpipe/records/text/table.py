"""From columns of numbers, whichever file they came from, to a Recording."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from ecgpipe.errors import InputError
from ecgpipe.records.channels import Channel, check_same_rate, choose_channels, names_an_ecg, scale_of
from ecgpipe.records.limits import LOWEST_RATE, MAX_LEADS, check_gaps, check_rate, check_size
from ecgpipe.records.recording import Options, Recording
from ecgpipe.records.samples import blank_missing_marks
from ecgpipe.records.text.columns import Clock, Columns, describe_columns
from ecgpipe.records.text.facts import Facts
from ecgpipe.records.text.layout import SAMPLE_ROWS, Kind, Layout
from ecgpipe.records.text.timing import Steps, Timing, measure, simplest_rate, typical_step

_USUAL_RATES = (0.99 * LOWEST_RATE, 5000.0)
_SECONDS_SINCE_1970 = (9e8, 4.2e9)
_PERIODS_S = (1e-5, 0.05)
_UNITS_OF_TIME_S = (1.0, 1e-3, 1e-6, 1e-9)
_RATES_AGREE_WITHIN = 0.02
_LARGEST_VALUE = np.float64(1e30)
_ROWS_AT_ONCE = 1 << 20


def choose_columns(columns: Columns, options: Options) -> dict[int, Channel]:
    """The columns to read. A table that gives no way to the sampling rate is refused before they are read."""
    if not columns.channels:
        raise InputError(f"It has no column of signal values.{columns.hint}")
    offered = list(columns.channels.items())
    chosen = dict(offered[i] for i in choose_channels([channel for _, channel in offered], options.lead))
    if len(chosen) > MAX_LEADS and not any(names_an_ecg(channel.name) for channel in chosen.values()):
        raise InputError(
            f"It has {len(chosen):,} columns of values, so each row may be a beat or a recording. Put the samples "
            "in a column, one to a row, or choose a column with --lead."
        )
    for channel in chosen.values():
        scale_of(channel, options.unit)
    if not (columns.clock or columns.fs or options.fs):
        raise _no_rate(f"It states no sampling rate and has no column of times.{columns.hint}")
    return chosen


def read_columns(
    titles: list[str], arrays: Sequence[np.ndarray], facts: Facts, options: Options
) -> Recording:
    """Arrays of one length, understood as the columns of a text file with these titles would be."""
    sample = np.column_stack([array[:SAMPLE_ROWS].astype(str) for array in arrays]).tolist()
    columns = describe_columns(Layout(",", [], 0, [Kind.NUMBER] * len(arrays), sample), facts, titles, False)
    chosen = choose_columns(columns, options)
    check_size(len(arrays[0]), len(chosen))
    wanted = [columns.clock.column, *chosen] if columns.clock else list(chosen)
    starts = range(0, len(arrays[0]), _ROWS_AT_ONCE)
    blocks = ([arrays[i][start : start + _ROWS_AT_ONCE] for i in wanted] for start in starts)
    return join_blocks(columns, list(chosen.values()), blocks, options)


def join_blocks(
    columns: Columns, channels: list[Channel], blocks: Iterable[list[np.ndarray]], options: Options
) -> Recording:
    """Each block holds some rows of the clock's column, if there is one, and then of each of `channels`."""
    clock = Steps(wraps_daily=bool(columns.clock and columns.clock.is_text))
    steps, rows = [np.empty(0, np.float32)], 0
    leads: list[list[np.ndarray]] = [[] for _ in channels]
    for block in blocks:
        rows += len(block[0])
        check_size(rows, len(channels), "It holds over")
        if columns.clock:
            steps.append(clock.of(block.pop(0)))
        for lead, values in zip(leads, block, strict=True):
            lead.append(np.where(np.abs(values) < _LARGEST_VALUE, values, np.nan).astype(np.float32))
    check_size(rows, len(channels))
    steps = [np.concatenate(steps)]
    rate, timing = _rate(columns, steps.pop(), clock.first, options.fs)

    present = _rows_present(rows, len(channels), timing)
    signal = np.full((len(channels), len(present)), np.nan, np.float32)
    scales = [scale_of(channel, options.unit) for channel in channels]
    for row, scale in zip(signal, scales, strict=True):
        if len(present) == rows:
            np.concatenate(leads.pop(0), out=row)
        else:
            row[present] = np.concatenate(leads.pop(0))
        blank_missing_marks(row)
        np.multiply(row, scale or 1.0, out=row, dtype=np.float64, casting="same_kind")
    filled = [i for i, row in enumerate(signal) if not np.isnan(np.fmax.reduce(row))]
    if not filled:
        raise InputError("It holds no samples: every value is missing.")
    signal = signal if len(filled) == len(signal) else signal[filled]
    return Recording(signal, float(rate), tuple(channels[i].name for i in filled), all(scales))


def _rows_present(rows: int, leads: int, timing: Timing | None) -> np.ndarray:
    """For each sample, whether it has a row or was lost in a dropout."""
    if not timing:
        return np.ones(rows, bool)
    check_gaps(rows, timing.missing.sum(), leads)
    runs = np.diff(timing.gaps, prepend=0, append=rows)
    counts = np.column_stack([runs, [*timing.missing, 0]]).astype(np.int64).ravel()
    return np.repeat(np.arange(len(counts)) % 2 == 0, counts)


def _no_rate(cause: str) -> InputError:
    return InputError(f"{cause} Give the rate with --fs, such as --fs 250.")


def _rate(
    columns: Columns, steps: np.ndarray, first: float, given: float | None
) -> tuple[float, Timing | None]:
    """The sampling rate on which the file's times, its stated rate and --fs agree, and the dropouts."""
    stated, clock = columns.fs, columns.clock
    step = typical_step(steps) if clock and len(steps) > 1 else 0.0
    seconds = clock.seconds or _implied_unit(clock, step, first, given or stated) if clock and step else None
    if seconds and not columns.fs_is_certain:
        stated = None
    if stated:
        check_rate(stated, "It states")
        check_same_rate(stated, given)
    nominal = stated or given
    if not (clock and seconds):
        if not nominal:
            unit = (
                f"The numbers in column {clock.column + 1} have no unit of time"
                if clock
                else "It has no times"
            )
            raise _no_rate(f"{unit}, and it states no sampling rate.")
        if not (clock and step > 0):
            return nominal, None
        # A counter, or ticks of unknown length, still show the dropouts.
        if clock.is_counter:
            steps[steps < 0] = 1
        seconds = 1 / (nominal * (1 if clock.is_counter else step))
        steps *= seconds
        return nominal, measure(steps, 0.0, clock.column)
    steps *= seconds
    timing = measure(steps, clock.resolution * seconds, clock.column)
    rate = simplest_rate(timing, nominal)
    check_rate(rate, f"The times in column {clock.column + 1} give", "Check that column and its unit.")
    if stated and abs(stated - rate) > _RATES_AGREE_WITHIN * stated:
        raise InputError(
            f"It states a sampling rate of {stated:g} Hz, but the times in column {clock.column + 1} give "
            f"{rate:.6g} Hz. Delete the one that is wrong."
        )
    check_same_rate(stated or rate, given)
    # A long gap must be counted at the rate that is returned, or all that follows it would shift.
    return rate, replace(timing, missing=np.rint(timing.missing * rate / timing.fs))


def _implied_unit(clock: Clock, step: float, first: float, nominal: float | None) -> float | None:
    """The unit of times that state none, where only one is possible.

    Small fractions can only be seconds, and dates count from 1970. Whole numbers may be milliseconds or any
    device's ticks, so they only serve to check a rate that comes from elsewhere.
    """
    for seconds in _UNITS_OF_TIME_S:
        if (
            _SECONDS_SINCE_1970[0] < first * seconds < _SECONDS_SINCE_1970[1]
            and _PERIODS_S[0] < abs(step) * seconds < _PERIODS_S[1]
        ):
            return seconds
    for seconds in _UNITS_OF_TIME_S if nominal and not clock.is_counter else (1.0,):
        if _USUAL_RATES[0] <= 1 / (abs(step) * seconds) <= _USUAL_RATES[1]:
            return seconds
    return None
