"""Find each column's title among the lines above the table."""

import re

from ecgpipe.errors import InputError
from ecgpipe.records.channels import millivolts_per
from ecgpipe.records.text import header
from ecgpipe.records.text.facts import Facts
from ecgpipe.records.text.layout import Kind, Layout, is_blank, split


def find_titles(layout: Layout, facts: Facts) -> tuple[list[str], bool]:
    """Each column's title, and whether they are certainly titles and not, say, a patient's name."""
    width = len(layout.kinds)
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
    return bool(millivolts_per(unit) or header.seconds_per(unit) or re.match(r"(hh?:)?mm?:ss", unit))


def _header_row(layout: Layout) -> tuple[list[str], bool]:
    """Each column's title, with its unit from a row of units, and whether they are certainly titles."""
    rows = [_header_cells(line, layout.separator) for line in layout.above if not is_blank(line)][-3:]
    rows = [row for row in rows if any(re.search(r"\w", cell) for cell in row)]
    width = len(layout.kinds)
    units: list[str] = []
    if len(rows) > 1 and any(map(_is_unit, rows[-1])) and len(rows[-2]) >= max(len(rows[-1]), width):
        is_fact = header.is_key_and_value(rows[-1]) and not header.heads_a_table(rows[-2])
        if not is_fact and not header.is_key_and_value(rows[-2]):
            units = [cell.strip("()[]- ") for cell in rows.pop()]
    for row in reversed(rows):
        certain = header.heads_a_table(row)
        if certain and len(row) > 1 and layout.separator == "," and len(row) < width:
            _refuse_split_numbers(layout, len(row))
        fits = len(row) == width or (
            certain and len(row) > 1 and (len(row) > width or layout.separator != " ")
        )
        if fits and (certain or (row is rows[-1] and not header.is_key_and_value(row))):
            titles = [
                f"{header.name_and_unit(title)[0]} ({unit})" if unit else title
                for title, unit in zip(row, units, strict=False)
            ]
            return titles + row[len(titles) :], certain and len(row) > 1
    return [], False


def _refuse_split_numbers(layout: Layout, named: int) -> None:
    if all(kind is Kind.NUMBER for kind in layout.kinds[named:]):
        raise InputError(
            f"Its header names {named} columns, but line {len(layout.above) + 1} has {len(layout.kinds)}. If "
            "its numbers have decimal commas, save it with semicolons between the columns."
        )
