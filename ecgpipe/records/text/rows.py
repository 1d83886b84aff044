"""Turn the rows of a table into numbers, a block of the file at a time.

Python reads each line of a small file. In a large file pyarrow reads the blocks that hold nothing but
regular rows, and leaves the others to Python, which tolerates them or names the line.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ecgpipe.errors import InputError
from ecgpipe.records.text.cells import CLOCK, MISSING, clock_seconds, is_missing, tidy, to_number
from ecgpipe.records.text.columns import Columns
from ecgpipe.records.text.header import heads_a_table
from ecgpipe.records.text.layout import Kind, Layout, is_blank, is_comment, kind_of, split

BLOCK_BYTES = 1 << 21
SMALL_FILE_BYTES = 3_000_000
_LONGEST_FOOTER = 100
_LONGEST_BREAK = 10
_LONGEST_CLOCK = 48


class RowReader:
    """Yields, for each block, the clock's column (if there is one) and then the `wanted` columns.

    A column that names each row's lead must be wanted last, and comes as positions in `leads`.
    """

    def __init__(
        self, path: Path, layout: Layout, columns: Columns, wanted: list[int], first_line: int = 0
    ) -> None:
        self._path, self._layout, self._width = path, layout, columns.width
        self._has_clock = columns.clock is not None
        self._clock_is_text = bool(columns.clock and columns.clock.is_text)
        self._wanted = [columns.clock.column, *wanted] if columns.clock else wanted
        last = [line for line in layout.above if not is_blank(line)][-2:]
        self._repeated_header = {line for line in last if heads_a_table(split(line, layout.separator))}
        self._units, self._lead_column = columns.units, columns.lead_column
        self.leads: dict[str, int] = {}
        self._line = first_line + len(layout.above)
        self._blank_lines = 0
        self._footer: list[int] = []

    def __iter__(self) -> Iterator[list[np.ndarray]]:
        is_large = self._path.stat().st_size > SMALL_FILE_BYTES and self._lead_column is None
        for block in self._blocks():
            undecided = self._footer or self._blank_lines
            arrays = self._read_regular(block) if is_large and not undecided else None
            arrays = arrays or self._read_lines(block)
            if len(arrays[0]):
                yield arrays

    def _blocks(self) -> Iterator[bytes]:
        with self._path.open("rb") as file:
            file.seek(self._layout.offset)
            rest = b""
            while more := file.read(BLOCK_BYTES):
                block = rest + more
                end = (block.rfind(b"\n") + 1) or (block.rfind(b"\r", 0, -1) + 1)
                if len(block) - end > 2 * BLOCK_BYTES:
                    raise InputError(
                        f"It is damaged: line {self._line + 1:,} is millions of characters long."
                    )
                rest = block[end:]
                if end:
                    yield tidy(block[:end])
            if rest:
                yield tidy(rest)

    def _read_regular(self, block: bytes) -> list[np.ndarray] | None:
        import pyarrow as pa
        from pyarrow import csv

        separator = self._layout.separator
        if b"#" in block or b"%" in block:
            return None
        if separator == " ":
            block = _single_spaces(block)
        cells = split(block[:65536].splitlines()[0].decode("latin-1") if block else "", separator)
        names = [str(i) for i in range(len(cells))]
        if len(cells) <= max(self._wanted) or any(cell.strip() for cell in cells[self._width :]):
            return None
        types = {str(i): pa.float64() for i in self._wanted} | dict.fromkeys(names[self._width :], pa.null())
        if self._clock_is_text:
            types[str(self._wanted[0])] = pa.binary()
        mark = "," if (b"," in block if separator != "," else any("," in cell for cell in cells)) else "."
        try:
            table = csv.read_csv(
                pa.py_buffer(block),
                csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 1),
                csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
                csv.ConvertOptions(
                    column_types=types, include_columns=list(types), null_values=MISSING, decimal_point=mark
                ),
            )
            if b'"' in block and len(table) < block.count(b"\n"):  # An open quote has swallowed lines.
                return None
            read = [table[str(i)].chunk(0) for i in self._wanted]
            if read[0].null_count:  # Perhaps empty lines.
                return None
            arrays = [_to_numpy(column, column.type == pa.binary()) for column in read]
        except ValueError:
            return None
        self._line += len(table)
        return arrays

    def _read_lines(self, block: bytes) -> list[np.ndarray]:
        lines = block.decode("utf-8", "replace").replace("\r\n", "\n").replace("\r", "\n").split("\n")
        is_unfinished = bool(lines[-1])
        if not is_unfinished:
            lines.pop()
        separator, width = self._layout.separator, self._width
        numeric = [(i, self._units.get(i, "")) for i in self._wanted[self._clock_is_text :]]
        needed = max(self._wanted) + 1
        times: list[str] = []
        numbers: list[float] = []
        for number, line in enumerate(lines, self._line + 1):
            if is_blank(line):
                self._blank_lines += 1
                continue
            if is_comment(line) or line in self._repeated_header:
                continue
            cells = split(line, separator)
            is_short = len(cells) < needed
            if is_short:
                cells += [""] * (needed - len(cells))
            try:
                row = [0.0 if i == self._lead_column else to_number(cells[i], unit) for i, unit in numeric]
                time = cells[self._wanted[0]].strip()
                if is_missing(time):
                    if self._layout.kinds[0] is not Kind.TEXT and kind_of(cells[0]) is Kind.TEXT:
                        raise ValueError
                elif self._clock_is_text and not CLOCK.fullmatch(time):
                    raise ValueError
            except ValueError:
                self._pass_text(number, cells, is_unfinished)
                continue
            if is_short and (is_unfinished or separator == " " or not self._has_clock):
                raise self._fault(number, "has too few columns", is_unfinished)
            if len(cells) > width and self._overflows(cells):
                raise self._fault(number, f"has {len(cells)} columns, where the others have {width}")
            if self._footer or self._blank_lines:
                self._resume(number)
            if self._lead_column is not None:
                row[-1] = self.leads.setdefault(cells[self._lead_column].strip(), len(self.leads))
            numbers += row
            if self._clock_is_text:
                times.append("" if is_missing(time) else time[:_LONGEST_CLOCK])
        self._line += len(lines)
        arrays = list(np.array(numbers).reshape(-1, len(numeric)).T)
        return [clock_seconds(np.array(times, "S")), *arrays] if times else arrays

    def _overflows(self, cells: list[str]) -> bool:
        """A note beside a row is harmless. One more number may mean that the columns have shifted."""
        return any(kind_of(cell) is Kind.NUMBER for cell in cells[self._width :])

    def _pass_text(self, number: int, cells: list[str], is_unfinished: bool) -> None:
        """Accept a line of text as part of a footer, until samples follow it."""
        starts_as_a_row = kind_of(cells[0]) in (Kind.NUMBER, Kind.CLOCK)
        if not self._footer and (starts_as_a_row or (is_unfinished and cells[0][:1].isdigit())):
            raise self._fault(number, "has a value that is not a number", is_unfinished)
        self._footer.append(number)
        if len(self._footer) > _LONGEST_FOOTER:
            raise self._fault(self._footer[0], "has a value that is not a number")

    def _resume(self, number: int) -> None:
        if self._footer:
            raise self._fault(self._footer[0], "has a value that is not a number")
        if self._blank_lines > _LONGEST_BREAK and not self._has_clock:
            raise InputError(
                f"The {self._blank_lines:,} empty lines above line {number:,} may or may not be missing "
                "samples. Write NaN in each if they are, or delete them."
            )
        self._blank_lines = 0

    @staticmethod
    def _fault(number: int, cause: str, is_unfinished: bool = False) -> InputError:
        if is_unfinished:
            return InputError(f"It is cut off in line {number:,}. Export it again, or delete that line.")
        return InputError(f"Line {number:,} {cause}. Correct it, or write NaN for a missing value.")


def _single_spaces(block: bytes) -> bytes:
    """Aligned columns with one space between them, and none at the start of a line."""
    data = np.frombuffer(block, np.uint8)
    follows_a_value = np.concatenate([[False], data[:-1] > ord(" ")])
    return data[(data != ord(" ")) | follows_a_value].tobytes()


def _to_numpy(column: Any, is_clock: bool) -> np.ndarray:
    """An Arrow column's values, from its buffers: `to_numpy` would import pandas."""
    buffers = column.buffers()
    if not is_clock:
        values = np.frombuffer(buffers[1], np.float64, len(column))
        if column.null_count:
            present = np.unpackbits(np.frombuffer(buffers[0], np.uint8), count=len(column), bitorder="little")
            return np.where(present, values, np.nan)
        return values
    offsets = np.frombuffer(buffers[1], np.int32, len(column) + 1)
    lengths = np.diff(offsets)
    longest = int(lengths.max())
    if not 0 < longest <= _LONGEST_CLOCK:
        raise ValueError("not a clock time")
    data = np.frombuffer(buffers[2], np.uint8, offsets[-1])
    if lengths.min() < longest:
        padded = np.zeros((len(column), longest), np.uint8)
        padded[np.arange(longest) < lengths[:, None]] = data
        data = padded.ravel()
    return clock_seconds(data.view(f"S{longest}"))
