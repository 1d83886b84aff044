"""Turn the rows of a table into numbers, a block of the file at a time.

Python reads each line of a small file. In a large file pyarrow reads the blocks that hold nothing but
regular rows, and leaves the others to Python, which tolerates them or names the line.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ecgpipe.errors import InputError
from ecgpipe.records.text.cells import CLOCK, MISSING, Kind, clock_seconds, is_missing, kind_of, to_number
from ecgpipe.records.text.columns import Table
from ecgpipe.records.text.header import heads_a_table
from ecgpipe.records.text.layout import Layout
from ecgpipe.records.text.lines import decode, faulty_line, is_blank, is_comment, split, tidy

BLOCK_BYTES = 1 << 21
SMALL_FILE_BYTES = 3_000_000
_LONGEST_FOOTER = 100
_LONGEST_BREAK = 10
_LONGEST_CLOCK = 48


class RowReader:
    """Yields the table's wanted columns, for each block of the file."""

    def __init__(self, layout: Layout, table: Table) -> None:
        self._layout, self._table, self._wanted = layout, table, table.wanted
        self._clock_is_text = bool(table.clock and table.clock.is_text)
        self._numeric = self._wanted[1:] if self._clock_is_text else self._wanted
        last = [line for line in layout.above if not is_blank(line)][-2:]
        self._repeated_header = {line for line in last if heads_a_table(split(line, layout.separator))}
        self._line = layout.first_line + len(layout.above)
        self.leads: dict[str, int] = {}  # The number that stands for each name in the lead's column.
        # Empty lines and lines of text are harmless at the end of the file, so they wait for the next row.
        self._blank_lines = 0
        self._text_lines: list[int] = []

    def __iter__(self) -> Iterator[list[np.ndarray]]:
        is_large = self._layout.path.stat().st_size > SMALL_FILE_BYTES and self._table.lead_column is None
        for block in self._blocks():
            is_waiting = self._text_lines or self._blank_lines
            arrays = self._read_regular(tidy(block)) if is_large and not is_waiting else None
            arrays = arrays or self._read_lines(block)
            if len(arrays[0]):
                yield arrays

    def _blocks(self) -> Iterator[bytes]:
        with self._layout.path.open("rb") as file:
            file.seek(self._layout.offset)
            rest = b""
            while more := file.read(BLOCK_BYTES):
                block = rest + more
                end = (block.rfind(b"\n") + 1) or (block.rfind(b"\r", 0, -1) + 1)
                block, rest = block[:end], block[end:]
                if len(rest) > 2 * BLOCK_BYTES:
                    raise InputError(f"It is damaged: line {self._line + 1:,} has millions of characters.")
                yield block
            yield rest

    def _read_regular(self, block: bytes) -> list[np.ndarray] | None:
        import pyarrow as pa
        from pyarrow import csv

        separator, width = self._layout.separator, self._table.width
        if separator == " ":
            block = _single_spaces(block)
        if not block or b"#" in block or b"%" in block:  # Python reads what may be comments.
            return None
        cells = split(decode(block[:65536].splitlines()[0]), separator)
        if len(cells) <= max(self._wanted) or any(cell.strip() for cell in cells[width:]):
            return None
        names = [str(i) for i in range(len(cells))]
        numeric = [names[i] for i in self._numeric]
        types = {names[i]: pa.float64() if i in self._numeric else pa.binary() for i in self._wanted}
        types |= dict.fromkeys(names[width:], pa.null())
        mark = "," if (b"," in block if separator != "," else any("," in cell for cell in cells)) else "."
        try:
            (rows,) = csv.read_csv(
                pa.py_buffer(block),
                csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 1),
                csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
                csv.ConvertOptions(
                    column_types=types, include_columns=list(types), null_values=MISSING, decimal_point=mark
                ),
            ).to_batches()
            # An open quote swallows lines, and a row that lacks its first value may be an empty line.
            if (b'"' in block and len(rows) < block.count(b"\n")) or rows[0].null_count:
                return None
            times = [clock_seconds(_clock_cells(rows[0]))] if self._clock_is_text else []
        except ValueError:
            return None
        self._line += len(rows)
        # A column's own `to_numpy` would import pandas, which is slow to load.
        return [*times, *rows.select(numeric).to_tensor(null_to_nan=True, row_major=False).to_numpy().T]

    def _read_lines(self, block: bytes) -> list[np.ndarray]:
        *lines, unfinished = decode(block).replace("\r\n", "\n").replace("\r", "\n").split("\n")
        is_cut = bool(unfinished)
        if is_cut:
            lines.append(unfinished)
        separator, width, lead_column = self._layout.separator, self._table.width, self._table.lead_column
        numeric = [(i, self._table.units.get(i, "")) for i in self._numeric]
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
            if is_short := len(cells) < needed:
                cells += [""] * (needed - len(cells))
            try:
                row = [0.0 if i == lead_column else to_number(cells[i], unit) for i, unit in numeric]
                first = cells[self._wanted[0]].strip()
                if is_missing(first):  # A short line of text also leaves the wanted cells empty.
                    if self._layout.columns[0].kind is not Kind.TEXT and kind_of(cells[0]) is Kind.TEXT:
                        raise ValueError
                elif self._clock_is_text and not CLOCK.fullmatch(first):
                    raise ValueError
            except ValueError:
                self._pass_text(number, cells[0], is_cut)
                continue
            if is_short and (is_cut or separator == " " or not self._table.clock):
                raise faulty_line(number, "has too few columns", is_cut)
            # A note beside a row is harmless. One more number may mean that the columns have shifted.
            if len(cells) > width and Kind.NUMBER in map(kind_of, cells[width:]):
                raise faulty_line(number, f"has {len(cells)} columns, where the others have {width}")
            if self._text_lines or self._blank_lines:
                self._resume(number)
            if lead_column is not None:
                row[-1] = self.leads.setdefault(cells[lead_column].strip(), len(self.leads))
            numbers += row
            if self._clock_is_text:
                times.append("" if is_missing(first) else first[:_LONGEST_CLOCK])
        self._line += len(lines)
        arrays = list(np.array(numbers).reshape(-1, len(numeric)).T)
        return [clock_seconds(np.array(times, "S")), *arrays] if times else arrays

    def _pass_text(self, number: int, first_cell: str, is_cut: bool) -> None:
        """Accept a line of text as part of a footer, unless it starts as a row of samples does."""
        is_row = kind_of(first_cell) in (Kind.NUMBER, Kind.CLOCK) or (is_cut and first_cell[:1].isdigit())
        if is_row and not self._text_lines:
            raise faulty_line(number, is_cut=is_cut)
        self._text_lines.append(number)
        if len(self._text_lines) > _LONGEST_FOOTER:
            raise faulty_line(self._text_lines[0])

    def _resume(self, number: int) -> None:
        """Judge the lines that were waiting, now that a row of samples follows them."""
        if self._text_lines:
            raise faulty_line(self._text_lines[0])
        if self._blank_lines > _LONGEST_BREAK and not self._table.clock:
            raise InputError(
                f"The {self._blank_lines:,} empty lines above line {number:,} may or may not be missing "
                "samples. Write NaN in each if they are, or delete them."
            )
        self._blank_lines = 0


def _single_spaces(block: bytes) -> bytes:
    """Aligned columns with one space between them, and none at the start of a line."""
    data = np.frombuffer(block, np.uint8)
    follows_a_value = np.concatenate([[False], data[:-1] > ord(" ")])
    return data[(data != ord(" ")) | follows_a_value].tobytes()


def _clock_cells(column: Any) -> np.ndarray:
    """An Arrow column of clock times, as NumPy strings of one length."""
    _, offsets, data = column.buffers()
    lengths = np.diff(np.frombuffer(offsets, np.int32, len(column) + 1))
    longest = int(lengths.max())
    if not 0 < longest <= _LONGEST_CLOCK:
        raise ValueError("not a clock time")
    if lengths.min() == longest:
        return np.frombuffer(data, f"S{longest}", len(column))
    padded = np.zeros((len(column), longest), np.uint8)
    padded[np.arange(longest) < lengths[:, None]] = np.frombuffer(data, np.uint8, lengths.sum())
    return padded.ravel().view(f"S{longest}")
