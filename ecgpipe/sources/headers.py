"""WFDB records with their diagnoses in their headers, as in the Challenge 2020 and 2021 and Chapman databases."""

import re
import sys
from pathlib import Path, PurePosixPath

from pydantic import Field

from ecgpipe.errors import InputError, did_you_mean
from ecgpipe.records.limits import MAX_HEADER_BYTES
from ecgpipe.sources.catalogue import Catalogue, Item
from ecgpipe.sources.codes import CodedSource
from ecgpipe.sources.folders import WfdbSource
from ecgpipe.sources.patients import patient_of
from ecgpipe.sources.ptbxl import ptbxl_patients

_DIAGNOSES = re.compile(r"^[ \t]*#[ \t]*Dx[ \t]*:(.*)", re.IGNORECASE | re.MULTILINE)
_NO_DIAGNOSIS = {"", "unknown", "nan", "none"}
# The Challenges renamed other databases' records, and dropped the numbers of their patients.
_CHALLENGE_PATH = re.compile(r"challenge-202[01]|ptb|petersburg", re.IGNORECASE)
_FROM_PTBXL, _FROM_CHAPMAN = re.compile(r"HR(\d{5})"), re.compile(r"JS\d{5}")
_WITH_REPEATED_PATIENTS = {"ptbdb": re.compile(r"S\d{4}"), "incartdb": re.compile(r"I\d{4}")}


def _codes_in(header: Path) -> set[str]:
    with header.open(encoding="utf-8", errors="replace") as file:
        listed = ",".join(_DIAGNOSES.findall(file.read(MAX_HEADER_BYTES)))
    return {code.strip() for code in re.split(r"[,;]", listed) if code.strip().lower() not in _NO_DIAGNOSIS}


class Headers(WfdbSource, CodedSource):
    under: str = ""
    """Only the records in this folder of the source, such as one hospital's."""
    patients: dict[str, str] = Field(default_factory=dict)

    def _records(self) -> list[str]:
        files = self.files()
        headers = (file for file in files if file.endswith(".hea") and "/." not in f"/{file}")
        available = sorted(header.removesuffix(".hea") for header in headers)
        if not available:
            raise InputError(f"{self.where} has no WFDB record: there is no .hea file in it.")
        for record in set(self.patients).difference(available):
            raise InputError(
                f"{self.where} has no record '{record}'. {did_you_mean(record, available[:999])}"
            )
        under = PurePosixPath(self.under.replace("\\", "/"))
        records = [record for record in available if PurePosixPath(record).is_relative_to(under)]
        if not records:
            folders = sorted({str(folder) for each in available for folder in PurePosixPath(each).parents})
            raise InputError(
                f"{self.where} has no record under '{under}'. {did_you_mean(str(under), folders)}"
            )
        return self.main_records(records, files)

    def _diagnoses(self, records: list[str], root: Path) -> dict[str, set[str]]:
        """Each record's codes. A record with none is left out, since it is not known to lack a disease."""
        found = {record: codes for record in records if (codes := _codes_in(root / f"{record}.hea"))}
        if not found:
            raise InputError(
                f"No header in {self.where} has a line of diagnoses, such as '#Dx: 164889003'. Use the kind "
                "`annotated` for labelled beats, or `manifest` to list the labels yourself."
            )
        if unlabelled := len(records) - len(found):
            print(f"Left out {unlabelled:,} records of {self.where} that have no diagnosis.", file=sys.stderr)
        known = set().union(*found.values())
        for name, listed in (self.classes | self.subgroups).items():
            if known.isdisjoint(listed):
                hint = did_you_mean("".join(listed[:1]), sorted(known))
                raise InputError(f"No record of {self.where} has a code of '{name}'. {hint}")
            if unused := ", ".join(code for code in listed if code not in known):
                print(f"No record of {self.where} has {unused}, listed for '{name}'.", file=sys.stderr)
        return found

    def _person(self, record: str, root: Path, ptbxl: dict[int, str]) -> tuple[str, str]:
        """The database that first numbered the record's patient, and that number."""
        name = PurePosixPath(record).name
        if record in self.patients:
            return "", self.patients[record]
        if found := _FROM_PTBXL.fullmatch(name):
            return "ptb-xl", ptbxl.get(int(found[1]), name)
        if _FROM_CHAPMAN.fullmatch(name):
            return "ecg-arrhythmia", name
        if _CHALLENGE_PATH.search(f"{self.where}/{record}"):
            for origin, pattern in _WITH_REPEATED_PATIENTS.items():
                if pattern.fullmatch(name):  # Any two may be one person, so they stay in one split.
                    return origin, f"all of {origin}"
        if self.database in ("challenge-2020", "challenge-2021"):  # The second holds the first's records.
            return "challenge-2020", name
        return patient_of(record, self.database, root / f"{record}.hea")

    def _list(self) -> Catalogue:
        records = self._records()
        root = self.root_with([f"{record}.hea" for record in records])
        diagnoses = self._diagnoses(records, root)
        unnamed = (PurePosixPath(record).name for record in diagnoses if record not in self.patients)
        ptbxl = ptbxl_patients() if any(map(_FROM_PTBXL.fullmatch, unnamed)) else {}
        items = []
        for record, codes in diagnoses.items():
            if (labels := self.labels_of(codes)) is not None:
                cohort, patient = self._person(record, root, ptbxl)
                item = Item(
                    record=record,
                    patient=patient,
                    cohort=cohort,
                    file=self.file(f"{record}.hea"),
                    labels=labels,
                    subgroups=self.subgroups_of(codes),
                )
                items.append(item)
        return Catalogue(
            items=items,
            classes=self.class_names,
            several_labels=self.several_labels,
            database=self.name_and_version,
        )
