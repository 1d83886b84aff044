"""The PhysioNet Challenge 2017 (Clifford et al. 2017): short handheld ECGs of one lead, labelled by rhythm."""

import csv

from pydantic import Field

from ecgpipe.records.fetch import Database
from ecgpipe.settings import PositiveCount
from ecgpipe.sources.catalogue import Catalogue, Item
from ecgpipe.sources.codes import CodedSource, Codes

_NAME = "challenge-2017"
_LABELS = "REFERENCE-v3.csv"
_CLASSES = {"normal": ("N",), "atrial_fibrillation": ("A",), "other": ("O",), "noisy": ("~",)}
_TEST_EVERY = 4  # The Challenge's own test set is hidden.


class Challenge2017(CodedSource):
    classes: dict[str, Codes] = Field(dict(_CLASSES), min_length=1)
    version: str = "1.0.0"
    number_below: PositiveCount | None = 5000

    def _list(self) -> Catalogue:
        self.require_codes([code for (code,) in _CLASSES.values()])
        table = (Database(_NAME, self.version).fetch([_LABELS]) / _LABELS).read_text("utf-8")
        items = []
        for path, code in csv.reader(table.split()):
            record = path.rpartition("/")[2]
            number, labels = int(record[1:]), self.labels_of([code])
            if labels is None or (self.number_below is not None and number >= self.number_below):
                continue
            item = Item(
                record=record,
                patient=record,  # The database does not say who was recorded twice.
                cohort=_NAME,
                file=f"training/{record[:3]}/{record}.hea",
                labels=labels,
                subgroups=self.subgroups_of([code]),
                split="development" if number % _TEST_EVERY else "test",
            )
            items.append(item)
        return Catalogue(
            items=items,
            classes=self.class_names,
            several_labels=self.several_labels,
            database=(_NAME, self.version),
        )
