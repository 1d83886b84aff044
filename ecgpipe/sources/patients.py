"""Which WFDB records are one person. Treating every record as a patient would leak such people."""

import re
from pathlib import Path, PurePosixPath

# From the databases' descriptions on PhysioNet.
_ONE_PERSON = {
    "mitdb": ("201 202",),
    "edb": (
        "e0118 e0119 e0121 e0122",
        "e0123 e0124 e0125 e0126",
        "e0129 e0133",
        "e0136 e0139",
        "e0147 e0148",
        "e0154 e0155",
        "e0162 e0163",
    ),
}
# Some databases reuse others' records. Each pattern captures the record's name in the database it came from.
_COPIES = {
    "mitdb": {r"x_mitdb/x_(\d{3})": "mitdb"},
    "nstdb": {r"(11[89])e_?\d+": "mitdb"},
    "qtdb": {
        r"sel([12]\d\d)": "mitdb",
        r"sel(3\d\d)": "stdb",
        r"sel(8\d\d)": "svdb",
        r"sel(e0\d{3})": "edb",
        r"sel(1[45]\d{3})": "ltdb",
        r"sel(1[67]\d{3})": "nsrdb",
        r"sel([345]\d)": "sddb",
    },
}
_NAMED_PATIENT = re.compile(r"(?:patient|person|subject|p)[ _-]?\d+", re.IGNORECASE)


def patient_of(record: str, database: str | None, header: Path) -> tuple[str, str]:
    """The database that first numbered the record's patient ("" for your own), and that number."""
    cohort = database or ""
    for pattern, origin in _COPIES.get(cohort or "mitdb", {}).items():  # A folder may be a copy of mitdb.
        if match := re.fullmatch(pattern, record):
            cohort, record = origin if database else "", match[1]
    for group in map(str.split, _ONE_PERSON.get(cohort, ())):
        if record in group:
            return cohort, "+".join(group)
    if cohort == "ltstdb":  # The last digit counts one patient's records.
        return cohort, f"s{record[2:5]}"
    comments = [line[1:].strip() for line in header.read_text("latin-1").splitlines() if line.startswith("#")]
    places = [*reversed(PurePosixPath(record).parts[:-1]), *comments]
    return cohort, next((place for place in places if _NAMED_PATIENT.fullmatch(place)), record)
