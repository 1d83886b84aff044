"""PTB-XL (Wagner et al. 2020): myocardial infarction against normal, record by record."""

import ast
import csv
from pathlib import Path
from typing import Literal

from ecgpipe.records.fetch import Database
from ecgpipe.settings import PositiveCount
from ecgpipe.sources.base import Catalogue, Item, OnProgress, Source, download_records

_TABLES = ("ptbxl_database.csv", "scp_statements.csv")
_TEST_FOLDS = (9, 10)


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


class PtbXl(Source):
    version: str = "1.0.3"
    ecg_id_below: PositiveCount | None = 2000
    rate: Literal[100, 500] = 100

    def gather(self, folder: Path, on_progress: OnProgress) -> Catalogue:
        database = Database("ptb-xl", self.version)
        cache = database.fetch(_TABLES)
        records, statements = (_rows(cache / table) for table in _TABLES)
        superclass = {row[""]: row["diagnostic_class"] for row in statements if row["diagnostic_class"]}
        items, paths = [], []
        for row in records:
            if self.ecg_id_below is not None and int(row["ecg_id"]) >= self.ecg_id_below:
                continue
            found = {superclass[code] for code in ast.literal_eval(row["scp_codes"]) if code in superclass}
            if "MI" in found or found == {"NORM"}:
                paths.append(row["filename_lr" if self.rate == 100 else "filename_hr"])
                item = Item(
                    record=row["ecg_id"],
                    patient=str(int(float(row["patient_id"]))),
                    file=f"{folder.as_posix()}/{paths[-1]}.hea",
                    label="infarction" if "MI" in found else "normal",
                    split="test" if int(row["strat_fold"]) in _TEST_FOLDS else None,
                )
                items.append(item)
        download_records(database, paths, ["dat"], folder, on_progress)
        return Catalogue(items=items, classes=["normal", "infarction"])
