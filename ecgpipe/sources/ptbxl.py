"""PTB-XL (Wagner et al. 2020): twelve-lead ECGs, each with statements such as AFIB and superclasses such as MI."""

import ast
import csv
from pathlib import Path
from typing import Any, ClassVar, Literal

from pydantic import model_validator

from ecgpipe.records.fetch import Database
from ecgpipe.settings import PositiveCount
from ecgpipe.sources.catalogue import Catalogue, Item
from ecgpipe.sources.codes import CodedSource

_VERSION = "1.0.3"
_TABLES = ("ptbxl_database.csv", "scp_statements.csv")
_TEST_FOLDS = (9, 10)
_INFARCTION = {"classes": {"infarction": ["MI"]}, "otherwise": "other"}


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _patient(row: dict[str, str]) -> str:
    return str(int(float(row["patient_id"])))


def ptbxl_patients() -> dict[int, str]:
    """The patient of each ecg_id."""
    table = _TABLES[0]
    return {
        int(row["ecg_id"]): _patient(row)
        for row in _rows(Database("ptb-xl", _VERSION).fetch([table]) / table)
    }


class PtbXl(CodedSource):
    classifies_records: ClassVar[bool] = False

    version: str = _VERSION
    ecg_id_below: PositiveCount | None = 2000
    rate: Literal[100, 500] = 100

    @model_validator(mode="before")
    @classmethod
    def _infarction_by_default(cls, block: dict[str, Any]) -> dict[str, Any]:
        return block if "classes" in block else _INFARCTION | block

    def _list(self) -> Catalogue:
        cache = Database("ptb-xl", self.version).fetch(_TABLES)
        records, statements = (_rows(cache / table) for table in _TABLES)
        superclass = {row[""]: row["diagnostic_class"] for row in statements if row["diagnostic_class"]}
        self.require_codes({*(row[""] for row in statements), *superclass.values()})
        items = []
        for row in records:
            if self.ecg_id_below is not None and int(row["ecg_id"]) >= self.ecg_id_below:
                continue
            codes = set(ast.literal_eval(row["scp_codes"]))
            diagnoses = {superclass[code] for code in codes if code in superclass}
            codes |= diagnoses
            labels = self.labels_of(codes)
            # A record with no diagnosis at all is not known to lack a disease. Only a listed code keeps it.
            if labels is None or not (diagnoses or set(labels) & set(self.classes)):
                continue
            item = Item(
                record=row["ecg_id"],
                patient=_patient(row),
                cohort="ptb-xl",
                file=row["filename_lr" if self.rate == 100 else "filename_hr"] + ".hea",
                labels=labels,
                subgroups=self.subgroups_of(codes),
                split="test" if int(row["strat_fold"]) in _TEST_FOLDS else "development",
            )
            items.append(item)
        return Catalogue(
            items=items,
            classes=self.class_names,
            several_labels=self.several_labels,
            database=("ptb-xl", self.version),
        )
