"""Which WFDB records are one person. Treating every record as a patient would leak such people."""

import re
from pathlib import Path, PurePosixPath

# From the databases' descriptions on PhysioNet. The QT database reuses these records, prefixed with "sel".
_EDB = (
    "e0118 e0119 e0121 e0122",
    "e0123 e0124 e0125 e0126",
    "e0129 e0133",
    "e0136 e0139",
    "e0147 e0148",
    "e0154 e0155",
    "e0162 e0163",
)
_ONE_PERSON = {
    "mitdb": ("201 202",),
    "edb": _EDB,
    "qtdb": tuple(group.replace("e0", "sele0") for group in _EDB),
}
_NAMED_PATIENT = re.compile(r"(?:patient|person|subject|p)[ _-]?\d+", re.IGNORECASE)


def patient_of(record: str, database: str | None, header: Path) -> str:
    for group in map(str.split, _ONE_PERSON.get(database or "", ())):
        if record in group:
            return "+".join(group)
    if database == "ltstdb":  # The last digit counts one patient's records.
        return f"s{record[2:5]}"
    comments = [line[1:].strip() for line in header.read_text("latin-1").splitlines() if line.startswith("#")]
    places = [*reversed(PurePosixPath(record).parts[:-1]), *comments]
    return next((place for place in places if _NAMED_PATIENT.fullmatch(place)), record)
