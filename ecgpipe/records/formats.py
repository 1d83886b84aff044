"""Tell a file's format by its first bytes, and hand it to that format's reader."""

import gzip
import json
import shutil
import zipfile
from pathlib import Path

from ecgpipe.errors import InputError
from ecgpipe.records.arrays import read_matlab, read_numpy
from ecgpipe.records.biopac import read_biopac
from ecgpipe.records.edf import looks_like_edf, read_edf
from ecgpipe.records.hospital import hospital_format, read_hospital_file
from ecgpipe.records.limits import MAX_TEXT_BYTES, MAX_XML_BYTES, check_bytes, check_unpacked
from ecgpipe.records.messages import failing_as
from ecgpipe.records.recording import Options, Recording
from ecgpipe.records.text.reader import read_text
from ecgpipe.records.workbook import read_workbook

_GZIP, _ZIP, _OLD_EXCEL, _NUMPY, _MATLAB = (
    b"\x1f\x8b",
    b"PK\x03\x04",
    b"\xd0\xcf\x11\xe0",
    b"\x93NUMPY",
    b"MATLAB",
)
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_NOT_READ = {
    (b"%PDF",): "a PDF",
    (b"\x89PNG", b"\xff\xd8\xff"): "an image",
    (b"\x89HDF",): "an HDF5 file",
    (b'{"', b"{\n", b"{\r", b"[{", b"[\n", b"[\r"): "JSON",
    (_GZIP,): "compressed twice",
}
_FORMATS = (
    "ecgpipe reads WFDB, EDF, BDF, GE MUSE, Philips Sierra, HL7 aECG, DICOM, SCP-ECG, ISHNE, BIOPAC, MATLAB, "
    "NumPy, spreadsheets and delimited text."
)
_START_BYTES = 4096
_BLOCK_BYTES = 1 << 22


def read_file(path: Path, scratch: Path, options: Options) -> list[Recording]:
    """The recordings in any file but a WFDB record. `scratch` is an empty folder for unpacked copies."""
    if path.is_dir():
        raise InputError("It is a folder. Name the recordings in it.")
    if path.exists() and not path.is_file():
        raise InputError("It is a pipe or a device. Save the recording to a file first.")
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if _start_of(path).startswith(_GZIP):
        path = _gunzip(path, scratch / "unpacked")
    start = _start_of(path)
    for signatures, kind in _NOT_READ.items():
        if start.startswith(signatures):
            raise InputError(f"It is {kind}. {_FORMATS}")
    if looks_like_edf(start) or suffix in (".edf", ".bdf"):
        return [read_edf(path, options)]
    if start.startswith(_NUMPY) or (start.startswith(_ZIP) and _holds_arrays(path)):
        return [read_numpy(path, options)]
    if start.startswith((_ZIP, _OLD_EXCEL)):
        return read_workbook(path, scratch, options)
    if suffix == ".acq":
        return [read_biopac(path, options)]
    if suffix == ".mat" or (start.startswith(_MATLAB) and b"MAT-file" in start):
        return [read_matlab(path, options)]

    encoding = json.detect_encoding(start)
    text = start.decode(encoding, "replace")
    is_markup = text.lstrip().startswith("<")
    if not is_markup and min(text, default="\0") >= "\t":
        check_bytes(path.stat().st_size, MAX_TEXT_BYTES, "text")
        return read_text(_in_utf8(path, encoding, scratch / "utf-8"), scratch, options)
    if is_markup:
        check_bytes(path.stat().st_size, MAX_XML_BYTES, "XML")
    if hospital := hospital_format(path):
        return [read_hospital_file(path, hospital, options)]
    if suffix == ".dat":
        raise InputError(f"A WFDB signal file needs its header beside it, and {path.stem}.hea is missing.")
    raise InputError(
        f"It is {'XML or HTML' if is_markup else 'a binary file'} of an unknown format. {_FORMATS}"
    )


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        start = file.read(_START_BYTES)
    if not start:
        raise InputError("It is empty.")
    return start


def _gunzip(path: Path, target: Path) -> Path:
    packed = path.stat().st_size
    damaged = "It is a gzip archive that is cut off or damaged. Copy or download it again."
    with failing_as(damaged), gzip.open(path) as source, target.open("wb") as file:
        while block := source.read(_BLOCK_BYTES):
            check_unpacked(source.tell(), packed)
            file.write(block)
    return target


def _holds_arrays(path: Path) -> bool:
    """Whether a ZIP archive is NumPy's and not a spreadsheet. Any other is refused, as is a huge one."""
    with failing_as("It is cut off or damaged. Copy or save it again."), zipfile.ZipFile(path) as archive:
        names, unpacked = archive.namelist(), sum(member.file_size for member in archive.infolist())
    holds_arrays = all(name.endswith(".npy") for name in names)
    if not holds_arrays and _WORKBOOK_PARTS.isdisjoint(names):
        raise InputError("It is a ZIP archive. Unpack it, and name the recordings in it.")
    check_unpacked(unpacked, path.stat().st_size)
    return holds_arrays


def _in_utf8(path: Path, encoding: str, target: Path) -> Path:
    if encoding.startswith("utf-8"):
        return path
    with path.open(encoding=encoding, errors="replace") as source, target.open("w", encoding="utf-8") as file:
        shutil.copyfileobj(source, file)
    return target
