"""From a file's bytes to its lines, and from a line to its cells."""

import csv
import re

from ecgpipe.errors import InputError

# Such as #DIV/0!, #WERT!, #NAME?, #N/D and Err:502, in any language.
SPREADSHEET_ERROR = re.compile(r"#[¡¿]?[A-ZÀ-ÞА-Я/0]{2,}[!?]|#(N/[ADBV]|NV|NB|Н/Д)\b|Err:\d+")


def tidy(data: bytes) -> bytes:
    """Drop single quotes and byte-order marks, and make minus signs plain, in bytes that pyarrow can read."""
    data = data.replace(b"'", b"")
    return data if data.isascii() else data.replace("−".encode(), b"-").replace("\ufeff".encode(), b"")


def decode(data: bytes) -> str:
    return tidy(data).decode("utf-8", "replace")


def split(line: str, separator: str) -> list[str]:
    if '"' in line:
        try:
            return next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True))
        except csv.Error:
            return [line]
    return line.split() if separator == " " else line.split(separator)


def is_blank(line: str) -> bool:
    return not line.strip(" \t,;|\x1a\xa0")


def is_comment(line: str) -> bool:
    return line.startswith(("#", "%", "//")) and not SPREADSHEET_ERROR.match(line)


def faulty_line(
    number: int, cause: str = "has a value that is not a number", is_cut: bool = False
) -> InputError:
    if is_cut:
        return InputError(f"It is cut off in line {number:,}. Export it again, or delete that line.")
    return InputError(f"Line {number:,} {cause}. Correct it, or write NaN for a missing value.")
