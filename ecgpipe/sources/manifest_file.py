"""A manifest: a CSV file that lists a study's recordings, with the patient and label of each.

One patient under two spellings would leak across the split, and one label under two would become two
classes. So spellings that surely mean the same are merged, and those that only may are refused.
"""

import csv
import io
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Literal
from unicodedata import normalize

from ecgpipe.errors import InputError
from ecgpipe.records.channels import fold
from ecgpipe.records.limits import HIGHEST_RATE, LOWEST_RATE
from ecgpipe.records.messages import about
from ecgpipe.records.wfdb_files import header_of

Split = Literal["train", "validation", "test"]
Row = dict[str, str]
Place = tuple[int, int]  # A row's number, and which of the values in its cell.

MAX_MANIFEST_BYTES = 200 * 10**6
_REQUIRED, _OPTIONAL = ("file", "patient", "label"), ("split", "fs")
_SPLITS: dict[str, Split] = {
    "train": "train",
    "training": "train",
    "validation": "validation",
    "valid": "validation",
    "val": "validation",
    "test": "test",
    "testing": "test",
}
_PLACEHOLDER = re.compile(r"#?n/?a|n\.a\.|nan|null|<na>|[-–—?.]+|#[a-z/0]+[!?]")
_NO_LABEL = "none"
_HEADER_WITHIN = 50
_MOST_SHOWN = 10


@dataclass(frozen=True)
class Entry:
    file: Path
    patient: str
    labels: tuple[str, ...]
    split: Split | None = None
    fs: float | None = None


class _Problems:
    """Collects what is wrong, so that one message can name it all."""

    def __init__(self) -> None:
        self._rows: dict[str, list[int]] = defaultdict(list)

    def add(self, rows: Iterable[int], problem: str) -> None:
        self._rows[problem] += rows

    def raise_any(self) -> None:
        lines = []
        for problem, rows in list(self._rows.items())[:_MOST_SHOWN]:
            more = f" and {len(rows) - _MOST_SHOWN:,} more" if len(rows) > _MOST_SHOWN else ""
            numbers = ", ".join(map(str, sorted(rows)[:_MOST_SHOWN]))
            lines.append(f"{'Rows' if len(rows) > 1 else 'Row'} {numbers}{more}: {problem}")
        if len(self._rows) > _MOST_SHOWN:
            lines.append(f"There are {len(self._rows) - _MOST_SHOWN:,} more problems.")
        if lines:
            raise InputError("\n".join(lines))


def read_manifest(path: str | os.PathLike[str]) -> list[Entry]:
    """The manifest's entries, in its order. Errors count rows as a spreadsheet does, from the top."""
    path = Path(path)
    with about(path):
        problems = _Problems()
        rows = _read_rows(path, problems)
        files = _files(rows, path.absolute().parent, problems)
        patients = _patients(rows, problems)
        labels = _labels(rows, problems)
        splits = _splits(rows, patients, problems)
        rates = {number: _rate(number, row.get("fs", ""), problems) for number, row in rows.items()}
        problems.raise_any()
        return [Entry(files[n], patients[n], labels[n], splits.get(patients[n]), rates[n]) for n in rows]


def _column_name(cell: str) -> str:
    name = re.sub(r"\s*[(\[].*", "", fold(cell)).strip("#'\ufeff ")
    return "label" if name == "labels" else name


def _read_table(path: Path) -> tuple[list[list[str]], int]:
    """All rows, split at the separator under which a header shows, and the header's position."""
    if path.stat().st_size > MAX_MANIFEST_BYTES:
        raise InputError(f"It is too large for a manifest: the limit is {MAX_MANIFEST_BYTES // 10**6} MB.")
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("It is not UTF-8 text. In a spreadsheet, save it as CSV UTF-8.") from None
    if not text.strip():
        raise InputError("It is empty.")
    top = text.split("\n", _HEADER_WITHIN)[:_HEADER_WITHIN]
    found, _, separator = max(
        (len({_column_name(cell.strip(' "')) for cell in line.split(mark)} & set(_REQUIRED)), -i, mark)
        for i, line in enumerate(top)
        for mark in ",;\t|"
    )
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        table = list(reader)
    except csv.Error:
        raise InputError(
            f"It is no CSV file, or a quote above line {reader.line_num} is not closed."
        ) from None
    counts = [len(set(map(_column_name, row)) & set(_REQUIRED)) for row in table[:_HEADER_WITHIN]]
    if not found or not max(counts):
        raise InputError("It needs a header row with the columns file, patient and label.")
    return table, counts.index(max(counts))


def _read_rows(path: Path, problems: _Problems) -> dict[int, Row]:
    table, top = _read_table(path)
    names = [_column_name(cell) for cell in table[top]]
    while not names[-1]:
        names.pop()
    others = [name for name in names if name and name not in _REQUIRED + _OPTIONAL]
    for column in _REQUIRED + _OPTIONAL:
        near = [name for name in others if column in re.split(r"[\W_]+", name)]
        near += get_close_matches(column, others, cutoff=0.75)
        hint = f" If '{near[0]}' is that column, call it '{column}'." if near else ""
        if names.count(column) > 1:
            raise InputError(f"Row {top + 1}: there are two columns called '{column}'.")
        if column not in names and column in _REQUIRED:
            raise InputError(f"Row {top + 1}: the header has no column '{column}'.{hint}")
        if column not in names and near:  # Ignoring it would silently give another split or rate.
            raise InputError(f"Row {top + 1}:{hint} If not, give it a name that is less like it.")
    rows = {}
    for number, raw in enumerate(table[top + 1 :], top + 2):
        cells = [re.sub("[\u200b\u200e\u200f\u2060\ufeff\x1a]", "", cell).strip() for cell in raw]
        is_comment = cells and cells[0].startswith("#") and not any(cells[2:])
        if not any(cells) or is_comment or [_column_name(cell) for cell in cells[: len(names)]] == names:
            continue
        row = dict.fromkeys(names, "") | dict(zip(names, cells, strict=False))
        if any(cells[len(names) :]):
            problems.add(
                [number], "there are more cells than columns. Quote a value that holds the separator."
            )
        elif any("\n" in row.get(column, "") for column in _REQUIRED + _OPTIONAL):
            problems.add([number], "a cell runs over several lines. Is a quote not closed?")
        elif empty := [column for column in _REQUIRED if not row[column]]:
            problems.add([number], f"there is no {' or '.join(empty)}. Fill it in, or delete the row.")
        else:
            rows[number] = row
    if not rows:
        problems.raise_any()
        raise InputError("It lists no recordings.")
    return rows


def _groups(values: dict[Place, str], key: Callable[[str], Hashable]) -> Iterable[dict[Place, str]]:
    groups: dict[Hashable, dict[Place, str]] = defaultdict(dict)
    for place, value in values.items():
        groups[key(value)][place] = value
    return groups.values()


def _on_disk(file: Path) -> Path | None:
    """The file, or its header if it names a WFDB record."""
    with suppress(OSError, ValueError):
        return next((path for path in (header_of(file), file) if path.is_file()), None)
    return None


def _files(rows: dict[int, Row], folder: Path, problems: _Problems) -> dict[int, Path]:
    files, listed = {}, defaultdict(list)
    for number, row in rows.items():
        name = row["file"].replace("\\", "/")
        # macOS stores an accent apart from its letter, and other systems do not.
        spellings = [folder / text for text in (name, normalize("NFC", name), normalize("NFD", name))]
        files[number] = file = next(filter(_on_disk, spellings), spellings[0])
        # A WFDB record goes by three names, and any file may be reached by a link or another path.
        actual = _on_disk(file)
        if actual is None:
            problems.add([number], f"there is no file {row['file']} (paths start at the manifest's folder).")
        else:
            status = actual.stat()
            listed[(status.st_dev, status.st_ino) if status.st_ino else actual.resolve()].append(number)
    for numbers in listed.values():
        if len(numbers) > 1:
            problems.add(numbers, f"{rows[numbers[0]]['file']} is listed more than once. Keep one row.")
    return files


def _merged(values: dict[Place, str], column: str, problems: _Problems) -> dict[Place, str]:
    """The values, with spellings that differ only in case or spaces replaced by the commonest one."""
    merged: dict[Place, str] = {}
    tidy = {place: " ".join(normalize("NFC", value).split()) for place, value in values.items()}
    for group in _groups(tidy, fold):
        usual = Counter(group.values()).most_common(1)[0][0]
        merged |= dict.fromkeys(group, usual)
        if _PLACEHOLDER.fullmatch(fold(usual)):
            fix = f"Fill in the {column} or delete the row; if it is meant, spell it another way."
            problems.add(
                (row for row, _ in group), f"the {column} '{usual}' usually stands for a missing value. {fix}"
            )
        elif column == "label" and len(usual) == 1 and len(set(group.values())) > 1:
            _refuse_spellings(group, column, problems)  # A and a are different beats in WFDB's symbols.
    for group in _groups(merged, _loosely):
        _refuse_spellings(group, column, problems)
    return merged


def _refuse_spellings(group: dict[Place, str], column: str, problems: _Problems) -> None:
    first_rows = {value: row for (row, _), value in reversed(group.items())}
    if len(first_rows) > 1:
        spellings = " and ".join(f"'{value}'" for value in sorted(first_rows, key=first_rows.__getitem__))
        fix = "Spell them alike if so, and more differently if not."
        problems.add(first_rows.values(), f"{spellings} may be one {column}. {fix}")


def _loosely(value: str) -> tuple[str, ...]:
    """Equal for 007 and 7.0, or P-01 and P1: what spreadsheets and typists make of one name."""
    text = re.sub(r"^(\d+)[.,]0+$", r"\1", fold(value).lstrip("'").rstrip("."))
    parts = re.findall(r"\d+|\D+", re.sub(r"(?<=\D)[ _.-]+(?=\w)|(?<=\d)[ _.-]+(?=[^\W\d])", "", text))
    return tuple(part.lstrip("0") for part in parts)


def _patients(rows: dict[int, Row], problems: _Problems) -> dict[int, str]:
    merged = _merged({(number, 0): row["patient"] for number, row in rows.items()}, "patient", problems)
    patients = {number: patient for (number, _), patient in merged.items()}
    if rounded := [n for n, patient in patients.items() if re.fullmatch(r"\d([.,]\d+)?[eE]\+\d+", patient)]:
        problems.add(rounded, "a spreadsheet has rounded the patient's number. Format the column as text.")
    return patients


def _labels(rows: dict[int, Row], problems: _Problems) -> dict[int, tuple[str, ...]]:
    """A cell may hold several labels. Where any does, `none` is a record with no label."""
    cells = {n: [part for part in re.split("[;|]", row["label"]) if part.strip()] for n, row in rows.items()}
    several = any(len(parts) > 1 for parts in cells.values())
    values = {(n, at): part for n, parts in cells.items() for at, part in enumerate(parts or ["-"])}
    labels: dict[int, set[str]] = {number: set() for number in rows}
    for (number, _), label in _merged(values, "label", problems).items():
        if not (several and fold(label) == _NO_LABEL):
            labels[number].add(label)
    return {number: tuple(sorted(own)) for number, own in labels.items()}


def _splits(rows: dict[int, Row], patients: dict[int, str], problems: _Problems) -> dict[str, Split]:
    """Each patient's split. A row that gives none takes that of the patient's other rows."""
    given: dict[str, dict[int, Split]] = defaultdict(dict)
    for number, row in rows.items():
        if (word := fold(row.get("split", ""))) in _SPLITS:
            given[patients[number]][number] = _SPLITS[word]
        elif word and not _PLACEHOLDER.fullmatch(word):
            problems.add([number], f"the split must be train, validation or test, not '{row['split']}'.")
    for patient, splits in given.items():
        if len(set(splits.values())) > 1:
            problems.add(splits, f"patient '{patient}' is in more than one split, which would leak.")
    return {patient: next(iter(splits.values())) for patient, splits in given.items()}


def _rate(number: int, cell: str, problems: _Problems) -> float | None:
    if not cell or _PLACEHOLDER.fullmatch(fold(cell)):
        return None
    try:
        fs = float(fold(cell).removesuffix("hz").replace(",", "."))
    except ValueError:
        fs = 0.0
    if not LOWEST_RATE <= fs <= HIGHEST_RATE:
        wanted = f"a rate from {LOWEST_RATE:g} to {HIGHEST_RATE:.0f} Hz with no thousands separator"
        problems.add([number], f"fs must be {wanted}, not '{cell}'.")
    return fs
