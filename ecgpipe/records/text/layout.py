"""Find a text file's table from its first lines: the separator, the first row, and what each column holds."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import count, pairwise
from pathlib import Path

from ecgpipe.errors import InputError
from ecgpipe.records.text.cells import CLOCK, NUMBER, SAMPLE_ROWS, Column, Kind, kind_of, without_units
from ecgpipe.records.text.facts import Facts, listed_channels, read_facts
from ecgpipe.records.text.header import heads_a_table
from ecgpipe.records.text.lines import decode, is_blank, is_comment, split

HEAD_BYTES = 1 << 20
MAX_COLUMNS = 1000
_LONGEST_LINE = 30 * MAX_COLUMNS
_HEAD_LINES = 5000


@dataclass(frozen=True)
class Layout:
    path: Path
    first_line: int
    """If the file is a copy of one block, how many lines come before it in the original."""
    separator: str
    """One character. A space stands for any run of spaces."""
    above: list[str]
    """The lines before the first row of samples."""
    offset: int
    """Where that row starts, in bytes."""
    facts: Facts
    columns: list[Column]


def read_head(path: Path) -> tuple[list[str], list[int]]:
    """The first lines, and the size of each in bytes. The last is cut short only if it is the only one."""
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    lines = head.splitlines(keepends=True)
    lines = lines[: min(_HEAD_LINES, max(1, len(lines) - (len(head) == HEAD_BYTES)))]
    return [decode(line).rstrip("\r\n") for line in lines], list(map(len, lines))


def find_layout(path: Path, first_line: int = 0) -> Layout:
    lines, sizes = read_head(path)
    filled = [i for i, line in enumerate(lines) if not is_blank(line) and not is_comment(line)]
    if any(len(re.findall(r"\d[,;\t |]", lines[i])) > MAX_COLUMNS for i in filled[-3:]):
        raise InputError(
            f"It has a row of over {MAX_COLUMNS:,} values. Put the samples in a column, one to a row."
        )
    if long := [number for number, line in enumerate(lines, 1) if len(line) > _LONGEST_LINE]:
        raise InputError(
            f"It is no table of samples: line {long[0]:,} has over {_LONGEST_LINE:,} characters."
        )
    if not filled:
        raise InputError("It is empty." if all(map(is_blank, lines)) else "It holds no samples.")

    # The lines above the table fill less than half of the head, so these are rows of samples.
    body = [lines[i] for i in filled[len(filled) // 2 :][-300:]]
    separator = _separator(body)
    kinds = _kinds(body, separator)
    start = _first_row(lines, filled, separator, kinds)
    if separator == "," and _commas_are_decimal([lines[i] for i in filled if i >= start], lines[:start]):
        separator, kinds = ";", _kinds([line.rstrip(", ") for line in body], ";")
        start = _first_row(lines, filled, separator, kinds)
    # AcqKnowledge lists its channels, and then has a row that says how many samples each has.
    are_counts = (re.fullmatch(r"([1-9]\d{1,9})?", cell.strip()) for cell in split(lines[start], separator))
    if all(are_counts) and listed_channels(lines[:start]) and start < filled[-1]:
        start += 1
    rows = [split(lines[i], separator) or [""] for i in [i for i in filled if i >= start][:SAMPLE_ROWS]]
    while len(rows) > 1 and kinds[0] is not Kind.TEXT and kind_of(rows[-1][0]) is Kind.TEXT:
        rows.pop()  # It is a footer.
    cells = ([row[i].strip() if i < len(row) else "" for row in rows] for i in range(len(kinds)))
    columns = list(map(Column, count(1), kinds, cells))
    above = lines[:start]
    return Layout(path, first_line, separator, above, sum(sizes[:start]), read_facts(above), columns)


def _separator(body: list[str]) -> str:
    bare = [without_units(re.sub(r'"[^"]*"', "0", line)).strip(" ") for line in body]
    spaced = sum(bool(re.search(r"[^\s,] +[^\s,]", CLOCK.sub("0", line))) for line in bare) > len(bare) / 2
    for separator in ";\t|,":
        if sum(separator in line for line in bare) > len(bare) / 2:
            # In "0,004 -0,085" the commas are decimal marks.
            only_numbers = all(map(NUMBER.fullmatch, bare[len(bare) // 2].split()))
            return " " if separator == "," and spaced and only_numbers else separator
    return " " if spaced else "," if any("," in line for line in bare) else ";"


def _kinds(body: list[str], separator: str) -> list[Kind]:
    """What each column mostly holds. Empty columns at the end are dropped."""
    rows = [split(line, separator) for line in body]
    kinds = []
    for column in range(sorted(map(len, rows))[len(rows) // 2]):
        counts = Counter(kind_of(row[column]) for row in rows if column < len(row))
        # A lead may be missing for a while, and a few lines below the table make no column of text.
        del counts[Kind.EMPTY]
        kinds.append(counts.most_common(1)[0][0] if counts else Kind.EMPTY)
    if len(kinds) > 1 and sum(bool("".join(row[-1:]).strip()) for row in rows) < len(rows) / 2:
        while len(kinds) > 1 and kinds[-1] is Kind.EMPTY:
            kinds.pop()
    return kinds


def _first_row(lines: list[str], filled: list[int], separator: str, kinds: list[Kind]) -> int:
    """The first of three rows of samples that follow each other, or of the faulty rows just above them."""

    def fits(i: int) -> bool:
        pairs = list(zip(map(kind_of, split(lines[i], separator)), kinds, strict=False))
        return any(kind is not Kind.TEXT for _, kind in pairs) and all(
            found in (kind, Kind.EMPTY)
            or kind is Kind.TEXT
            or (found is Kind.NUMBER and kind is not Kind.CLOCK)
            for found, kind in pairs
        )

    def has_numbers(i: int) -> bool:
        found = [kind_of(cell) for cell in split(lines[i], separator)]
        return (Kind.NUMBER in found or Kind.CLOCK in found) and read_facts([lines[i]]).fs is None

    for n, i in enumerate(filled):
        if all(map(fits, filled[n : n + 3])):
            # Faulty rows right below the header belong to the table, where they get their message.
            first = n
            while first > max(n - 3, 0) and has_numbers(filled[first - 1]):
                first -= 1
            header = split(lines[filled[first - 1]], separator) if first else []
            return filled[first] if len(header) == len(kinds) > 1 and heads_a_table(header) else i
    if len(filled) < 30 and heads_a_table(split(lines[filled[-1]], separator)):
        raise InputError("It holds no samples.")
    raise InputError("It is no recording: its first lines hold no table of numbers.")


def _commas_are_decimal(rows: list[str], above: list[str]) -> bool:
    """Whether rows like -85,057 are one number each, and not two."""
    rows = [without_units(row) for row in rows[:SAMPLE_ROWS]]
    matches = [re.fullmatch(r" *([-+]?\d+)(?:,(\d+)(?:[eE][-+]?\d+)?)?[ ,]*", row) for row in rows]
    parts = [(match[1], match[2]) for match in matches if match]
    if len(parts) < 0.9 * len(rows) or not any(after for _, after in parts):
        return False
    if len(parts) < len(rows) and any(re.search(r",\s*-\d|\d\.\d", row) for row in rows):
        return False
    rises = sum(b > a for a, b in pairwise(int(whole) for whole, _ in parts))
    if rises > 0.8 * len(parts):  # The numbers before the commas are times or a counter.
        return False
    # No whole number is written as -0 or with a leading zero.
    if any(whole == "-0" or (after and len(after) > 1 and after[0] == "0") for whole, after in parts):
        return True
    last = next((line for line in reversed(above) if not is_blank(line)), "")
    names = [name for name in split(last, ",") if name.strip()]
    if read_facts(above).lead or (len(names) == 1 and heads_a_table(names)):
        return True
    if len(names) == 2:
        return False
    raise InputError(
        f"Line {len(above) + 1} and those below could each be two whole numbers, or one with a decimal "
        "comma. Add a header row that names the columns, such as 'ECG' or 'I,II'."
    )
