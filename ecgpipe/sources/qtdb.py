"""The QT database (Laguna et al. 1997). A record's class is the database that it was taken from."""

import re
from pathlib import Path

from ecgpipe.records.fetch import Database
from ecgpipe.sources.base import Catalogue, Item, OnProgress, Source, download_records
from ecgpipe.sources.patients import patient_of

_CLASSES = {
    "normal": r"sel(16\d{3}|17453)",
    "supraventricular": r"sel8\d\d",
    "st_t_change": r"sele0\d{3}",
    "sudden_death": r"sel[345]\d",
}


class QtDb(Source):
    version: str = "1.0.0"

    def gather(self, folder: Path, on_progress: OnProgress) -> Catalogue:
        database = Database("qtdb", self.version)
        names = sorted(file.removesuffix(".hea") for file in database.files() if file.endswith(".hea"))
        labels = {
            name: label for label, form in _CLASSES.items() for name in names if re.fullmatch(form, name)
        }
        download_records(database, list(labels), ["dat"], folder, on_progress)
        items = []
        for name, label in labels.items():
            header = folder / f"{name}.hea"
            items.append(
                Item(
                    record=name, patient=patient_of(name, "qtdb", header), file=header.as_posix(), label=label
                )
            )
        return Catalogue(items=items, classes=list(_CLASSES))
