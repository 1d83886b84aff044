"""Find each column's title among the lines above the table."""

import re

from ecgpipe.errors import InputError
from ecgpipe.records.text import header
from ecgpipe.records.text.cells import Kind
from ecgpipe.records.text.layout import Layout
from ecgpipe.records.text.lines import is_blank, split


def find_titles(layout: Layout) -> tuple[list[str], bool]:
    """Each column's title, and whether they are certainly titles and not, say, a patient's name."""
    facts, width = layout.facts, len(layout.columns)
    if len(facts.columns) >= width:
        return facts.columns, True
    if 0 < len(facts.channels) <= width:
        last = _header_cells(layout.above[-1], layout.separator)
        before = [title if header.names_time(title) else "" for title in last] + [""] * width
        return before[: width - len(facts.channels)] + facts.channels, True
    return _header_row(layout)


def _header_cells(line: str, separator: str) -> list[str]:
    line = re.sub(r"^[#%/]+ *", "", line)
    if separator == " " and '"' not in line:
        if re.search(r"\S(  +|\t)\S", line):
            return re.split(r"  +|\t", line.strip())
        return re.findall(r"(?:(?i:lead|elapsed|sample) )?\S+(?: [(\[][^)\]]*[)\]])?", line)
    cells = [cell.strip() for cell in split(line, separator)]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _is_unit(cell: str) -> bool:
    unit = cell.strip("()[] ")
    return header.is_unit(unit) or bool(re.match(r"(hh?:)?mm?:ss", unit))


def _header_row(layout: Layout) -> tuple[list[str], bool]:
    """Each column's title, with its unit from a row of units, and whether they are certainly titles."""
    rows = [_header_cells(line, layout.separator) for line in layout.above if not is_blank(line)][-3:]
    rows = [row for row in rows if any(re.search(r"\w", cell) for cell in row)]
    width = len(layout.columns)
    units: list[str] = []
    if len(rows) > 1 and any(map(_is_unit, rows[-1])) and len(rows[-2]) >= max(len(rows[-1]), width):
        is_fact = header.is_key_and_value(rows[-1]) and not header.heads_a_table(rows[-2])
        if not is_fact and not header.is_key_and_value(rows[-2]):
            units = [cell.strip("()[]- ") for cell in rows.pop()]
    for row in reversed(rows):
        is_header = header.heads_a_table(row)
        certain = is_header and len(row) > 1
        unnamed = {column.kind for column in layout.columns[len(row) :]}
        if certain and layout.separator == "," and unnamed == {Kind.NUMBER}:
            raise InputError(
                f"Its header names {len(row)} columns, but line {len(layout.above) + 1} has {width}. If "
                "its numbers have decimal commas, save it with semicolons between the columns."
            )
        # Between spaces, a header with too few titles does not show which columns they belong to.
        fits = len(row) == width or (certain and (len(row) > width or layout.separator != " "))
        if fits and (is_header or (row is rows[-1] and not header.is_key_and_value(row))):
            return [
                f"{header.name_and_unit(title)[0]} ({unit})" if unit else title
                for title, unit in zip(row, units + [""] * len(row), strict=False)
            ], certain
    return [], False
