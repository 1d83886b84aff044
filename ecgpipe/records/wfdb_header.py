"""A WFDB record's header, including the forms that published databases use and wfdb refuses."""

import re
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ecgpipe.errors import InputError
from ecgpipe.records.limits import MAX_HEADER_BYTES
from ecgpipe.records.messages import failing_as
from ecgpipe.records.wfdb_plain import plain_header

_SEGMENT_LINE = re.compile(rb"\s*[^\s.]+\s+\d+\s*")
_FOLDER = re.compile(rb"^\s*\S*[/\\]")
_LENGTH_FIELD = 3
_PLAIN_NAME = re.compile(rb"[-\w]+")


def _standard_text(text: bytes) -> bytes:
    """Without a folder or extension in the record's name, a folder in a file's name, or a length of 0."""
    lines = text.splitlines()
    filled = [i for i, line in enumerate(lines) if line.strip() and not line.lstrip().startswith(b"#")]
    if len(filled) < 2 or (b"/" in lines[filled[0]].split()[0] and _SEGMENT_LINE.fullmatch(lines[filled[1]])):
        return text
    fields = lines[filled[0]].split()
    has_no_length = fields[_LENGTH_FIELD:][:1] == [b"0"]
    if _PLAIN_NAME.fullmatch(fields[0]) and not has_no_length and not _FOLDER.match(lines[filled[1]]):
        return text
    lines[filled[0]] = b" ".join([b"record", *fields[1 : _LENGTH_FIELD + (not has_no_length)]])
    for i in filled[1:]:
        lines[i] = _FOLDER.sub(b"", lines[i])
    return b"\n".join(lines) + b"\n"


@contextmanager
def standard_form(path: Path, signal_files: Collection[str] = ()) -> Iterator[Path]:
    """The header itself if wfdb can read it, or else a mended copy beside copies of `signal_files`."""
    text = path.read_bytes()
    standard = _standard_text(text)
    if standard == text:
        yield path
        return
    with tempfile.TemporaryDirectory(prefix="ecgpipe-", ignore_cleanup_errors=True) as folder:
        for name in signal_files:
            shutil.copyfile(path.with_name(name), Path(folder, name))
        Path(folder, path.name).write_bytes(standard)
        yield Path(folder, path.name)


def read_header(path: Path) -> Any:
    """A PlainHeader, or else wfdb's description of the header, whose comments may hold a patient's details."""
    if "::" in str(path):  # wfdb would take the path for a chain of URLs.
        raise InputError("wfdb cannot read from a path that holds '::'. Rename the folder or file.")
    size = path.stat().st_size
    if size == 0:
        raise InputError(f"The header {path.name} is empty.")
    if size > MAX_HEADER_BYTES:
        raise InputError(
            f"{path.name} is too large for a WFDB header: the limit is {MAX_HEADER_BYTES:,} bytes."
        )
    if plain := plain_header(_standard_text(path.read_bytes())):
        return plain
    import wfdb

    damaged = f"{path.name} is not a WFDB header, or it is cut off or damaged."
    with standard_form(path) as source, failing_as(damaged):
        header = wfdb.read_header(source)
    if hasattr(header, "signals") and len(header.signals) != header.n_signals:
        raise InputError(
            f"{path.name} is cut off: it describes {len(header.signals)} of {header.n_signals} signals."
        )
    return header
