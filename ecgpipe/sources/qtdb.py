"""The QT database (Laguna et al. 1997). A record's class is the database that it was taken from."""

import re
from typing import ClassVar

from ecgpipe.records.fetch import Database
from ecgpipe.sources.base import Source
from ecgpipe.sources.catalogue import Catalogue, Item
from ecgpipe.sources.patients import patient_of

_CLASSES = {
    "normal": r"sel(16\d{3}|17453)",
    "supraventricular": r"sel8\d\d",
    "st_t_change": r"sele0\d{3}",
    "sudden_death": r"sel[345]\d",
}


class QtDb(Source):
    classifies_records: ClassVar[bool] = False

    version: str = "1.0.0"

    def _list(self) -> Catalogue:
        database = Database("qtdb", self.version)
        names = sorted(file.removesuffix(".hea") for file in database.files() if file.endswith(".hea"))
        labels = {
            name: label for label, form in _CLASSES.items() for name in names if re.fullmatch(form, name)
        }
        root = database.fetch(f"{name}.hea" for name in labels)
        items = []
        for name, label in labels.items():
            cohort, patient = patient_of(name, "qtdb", root / f"{name}.hea")
            items.append(
                Item(record=name, patient=patient, cohort=cohort, file=f"{name}.hea", labels=(label,))
            )
        return Catalogue(items=items, classes=list(_CLASSES), database=("qtdb", self.version))
