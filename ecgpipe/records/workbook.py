"""Spreadsheets, which python-calamine decodes. Each sheet is then read as if it had been saved as text."""

import csv
from datetime import datetime, time, timedelta
from pathlib import Path
from typing import Any

from ecgpipe.errors import InputError
from ecgpipe.records.limits import MAX_WHOLE_BYTES, check_bytes
from ecgpipe.records.messages import failing_as
from ecgpipe.records.recording import Options, Recording
from ecgpipe.records.text.reader import read_text

_SHORTEST_SHARE = 0.1  # A sheet with fewer rows than this share of the longest holds notes or results.


def read_workbook(path: Path, scratch: Path, options: Options) -> list[Recording]:
    """A recording for each sheet of samples. Sheets are told by number, as they may bear a patient's name."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum

    check_bytes(path.stat().st_size, MAX_WHOLE_BYTES, "spreadsheets")
    heights = {}
    with (
        failing_as("It is no spreadsheet, or one that is cut off, damaged or protected by a password."),
        path.open("rb") as file,
        CalamineWorkbook.from_filelike(file) as book,
    ):
        for index, described in enumerate(book.sheets_metadata):
            if described.typ == SheetTypeEnum.WorkSheet:
                sheet = book.get_sheet_by_index(index, load_merged_cells=False)
                if sheet.height:
                    heights[index + 1] = sheet.height
                    _save_as_text(sheet, scratch / f"sheet{index + 1}")
    if not heights:
        raise InputError("It is empty.")
    recordings = []
    for number in (n for n, height in heights.items() if height >= _SHORTEST_SHARE * max(heights.values())):
        try:
            recordings += read_text(scratch / f"sheet{number}", scratch, options)
        except InputError as error:
            raise InputError(f"Sheet {number}: {error}") if len(heights) > 1 else error from None
    return recordings


def _save_as_text(sheet: Any, target: Path) -> None:
    with target.open("w", encoding="utf-8", newline="") as file:
        rows = ([_as_text(cell) for cell in row] for row in sheet.iter_rows(preserve_errors=True))
        csv.writer(file, delimiter="\t").writerows(row if any(row) else [] for row in rows)


def _as_text(cell: Any) -> str:
    if isinstance(cell, float | int):
        return f"{cell:.15g}"
    if isinstance(cell, datetime | time):
        return cell.isoformat(timespec="milliseconds")
    if isinstance(cell, timedelta):
        return f"{cell.total_seconds():.3f} s"
    if hasattr(cell, "isoformat"):  # A time of exactly midnight comes as a bare date.
        return f"{cell.isoformat()}T00:00:00.000"
    return " ".join(cell.split()) if isinstance(cell, str) else "#N/A"
