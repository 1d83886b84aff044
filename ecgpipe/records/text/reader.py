"""Read delimited text into a Recording."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ecgpipe.errors import InputError
from ecgpipe.records.channels import check_same_rate, choose_channels, scale_of
from ecgpipe.records.limits import MAX_SAMPLES, MAX_TEXT_BYTES, check_gaps, check_rate, check_size
from ecgpipe.records.recording import Recording
from ecgpipe.records.text.columns import Clock, Columns, check_digit_groups, describe_columns
from ecgpipe.records.text.layout import find_layout
from ecgpipe.records.text.rows import RowReader
from ecgpipe.records.text.timing import Steps, Timing, measure, simplest_rate, typical_step

_USUAL_RATES = (50.0, 5000.0)
_SECONDS_SINCE_1970 = (9e8, 4.2e9)


def read_text(path: Path, fs: float | None, unit: str | None, lead: str | None) -> Recording:
    size = path.stat().st_size
    if size > MAX_TEXT_BYTES:
        raise InputError(f"It is too large: the limit for text is {MAX_TEXT_BYTES // 10**9} GB. Split it.")
    layout = find_layout(path)
    columns = describe_columns(layout)
    if not columns.channels:
        raise InputError(f"It has no column of signal values.{columns.hint}")
    offered = list(columns.channels.items())
    chosen = dict(offered[i] for i in choose_channels([channel for _, channel in offered], lead))
    scales = [scale_of(channel, unit) for channel in chosen.values()]
    for column in [*chosen, *([columns.clock.column] if columns.clock else [])]:
        check_digit_groups(layout, column)
    if not (columns.clock or columns.fs or fs):
        raise _no_rate(f"It states no sampling rate and has no column of times.{columns.hint}")
    rows_at_most = size // (2 * len(layout.kinds) - 1) + 1
    row_bytes = np.mean([len(layout.separator.join(row)) + 1 for row in layout.sample[-200:]])
    if size / row_bytes * len(chosen) > 2 * MAX_SAMPLES:
        check_size(size / row_bytes, len(chosen), "It holds about")

    clock = columns.clock
    steps = Steps(wraps_daily=bool(clock and clock.is_text))
    table = _Table(len(chosen), min(rows_at_most, int(size / row_bytes * 1.2) + 100))
    for arrays in RowReader(path, layout, columns, list(chosen)):
        table.append(steps.of(arrays.pop(0)) if clock else None, arrays, scales)
    check_size(table.rows, len(chosen))

    rate, timing = _rate(columns, table.take_steps(), steps.first, fs)
    signal = table.signal(timing)
    filled = [i for i, row in enumerate(signal) if not np.isnan(np.fmax.reduce(row))]
    if not filled:
        raise InputError("It holds no samples: every value is missing.")
    names = [channel.name for channel in chosen.values()]
    signal = signal if len(filled) == len(signal) else signal[filled]
    return Recording(signal, float(rate), tuple(names[i] for i in filled), all(scales))


class _Table:
    """Columns that grow as rows are read. Room that is never written takes no memory."""

    def __init__(self, leads: int, room: int) -> None:
        self.rows = 0
        self._steps = np.empty(room, np.float32)
        self._leads = [np.empty(room, np.float32) for _ in range(leads)]

    def append(self, steps: np.ndarray | None, arrays: list[np.ndarray], scales: list[float | None]) -> None:
        start, self.rows = self.rows, self.rows + len(arrays[0])
        check_size(self.rows, len(arrays), "It holds over")
        if self.rows > len(self._steps):
            self._steps = self._grown(self._steps[:start])
            self._leads = [self._grown(lead[:start]) for lead in self._leads]
        if steps is not None:
            self._steps[start : self.rows] = steps
        for lead, values, scale in zip(self._leads, arrays, scales, strict=True):
            lead[start : self.rows] = np.where(np.abs(values) < 1e30, values, np.nan) * (scale or 1.0)

    def _grown(self, values: np.ndarray) -> np.ndarray:
        grown = np.empty(2 * self.rows, np.float32)
        grown[: len(values)] = values
        return grown

    def take_steps(self) -> np.ndarray:
        steps, self._steps = self._steps, np.empty(0, np.float32)
        return steps[: self.rows]

    def signal(self, timing: Timing | None) -> np.ndarray:
        """The leads, with NaN for each sample that a dropout lacks."""
        present: np.ndarray | slice = slice(None)
        length = self.rows
        if timing and len(timing.gaps):
            check_gaps(self.rows, timing.missing.sum(), len(self._leads))
            runs = np.diff(timing.gaps, prepend=0, append=self.rows)
            counts = np.column_stack([runs, [*timing.missing, 0]]).astype(np.int64).ravel()
            present = np.repeat(np.arange(len(counts)) % 2 == 0, counts)
            length = len(present)
        signal = np.empty((len(self._leads), length), np.float32)
        for row in signal:
            row[:] = np.nan
            row[present] = self._leads.pop(0)[: self.rows]
        return signal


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
    check_rate(timing.fs, f"The times in column {clock.column + 1} give", "Check that column and its unit.")
    rate = simplest_rate(timing, nominal)
    if stated and abs(stated - rate) > 0.02 * stated:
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
    for seconds in (1.0, 1e-3, 1e-6, 1e-9):
        if (
            _SECONDS_SINCE_1970[0] < first * seconds < _SECONDS_SINCE_1970[1]
            and 1e-5 < abs(step) * seconds < 0.05
        ):
            return seconds
    for seconds in (1.0, 1e-3, 1e-6, 1e-9) if nominal and not clock.is_counter else (1.0,):
        if _USUAL_RATES[0] * 0.99 <= 1 / (abs(step) * seconds) <= _USUAL_RATES[1]:
            return seconds
    return None
