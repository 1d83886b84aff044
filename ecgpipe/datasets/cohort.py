"""The records of one or more sources, under one set of classes and one name for each person."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

from ecgpipe.datasets.description import FALSE_DETECTION, LABEL_SEPARATOR, MISSED, Description
from ecgpipe.datasets.rows import RecordRows, Task
from ecgpipe.errors import InputError, did_you_mean
from ecgpipe.records.channels import fold
from ecgpipe.records.recording import ReferenceBeats
from ecgpipe.sources.catalogue import Catalogue, Item

_RESERVED = ("unreadable", FALSE_DETECTION, MISSED)
_NOISE_CLASSES = ("noisy", "noise")
_NO_BEATS = ReferenceBeats(np.empty(0, np.int64), np.empty(0, "U1"), np.empty((0, 2), np.int64))


class Catalogues(BaseModel):
    """What the download stage lists."""

    sources: dict[str, Catalogue]
    external: dict[str, Catalogue] = {}
    own_files: list[str] = []
    """Digests of the user's folders, so that an edit to one changes this list."""


def classes_of(sources: Mapping[str, Catalogue]) -> list[str]:
    """Every source's classes. Names that differ between sources only in case are one class."""
    classes: list[str] = []
    for catalogue in sources.values():
        classes += [name for name in catalogue.classes if _known_as(name, classes) is None]
    for name in classes:
        if fold(name) in _RESERVED:
            raise InputError(
                f"No class can be called '{name}': the results use that word for what has no label."
            )
    if len(classes) < 2:
        raise InputError(f"The only label is '{classes[0]}'. A study needs two or more.")
    return classes


def _known_as(name: str, classes: list[str]) -> str | None:
    alike = (
        known for known in classes if len(name) > 1 and fold(known) == fold(name)
    )  # A and a differ in WFDB.
    return name if name in classes else next(alike, None)


def has_noise_class(classes: list[str]) -> bool:
    return any(fold(name) in _NOISE_CLASSES for name in classes)


def person(item: Item, qualified: bool) -> str:
    """Two databases may give one number to different people, so a study of several names the database too."""
    return f"{item.cohort}:{item.patient}" if qualified and item.cohort else item.patient


@dataclass(frozen=True)
class Cohort:
    sources: Mapping[str, Catalogue]
    classes: list[str]
    labels_records: bool

    @classmethod
    def for_classes(cls, sources: Mapping[str, Catalogue], description: Description) -> Self:
        """Refuses a record's label that is no class of the study. Beats of other classes are left out."""
        aligned, classes = {}, description.classes
        for name, catalogue in sources.items():
            if catalogue.several_labels and not description.several_labels:
                raise InputError(f"{name} gives records several labels, and the model gives each just one.")
            names = {own: known for own in catalogue.classes if (known := _known_as(own, classes))}
            used = {label for item in catalogue.items for label in item.labels}
            for label in sorted(used.difference(names)):
                raise InputError(
                    f"{name} has the label '{label}', which is no class. {did_you_mean(label, classes)}"
                )
            items = [
                item.model_copy(update={"labels": tuple(names[label] for label in item.labels)})
                for item in catalogue.items
            ]
            symbols = catalogue.symbols and {
                symbol: names[own] for symbol, own in catalogue.symbols.items() if own in names
            }
            if symbols == {}:
                raise InputError(f"{name} has none of the classes {', '.join(classes)}.")
            aligned[name] = catalogue.model_copy(update={"items": items, "symbols": symbols})
        return cls(aligned, classes, description.labels_records)

    def __len__(self) -> int:
        return sum(len(catalogue.items) for catalogue in self.sources.values())

    def __iter__(self) -> Iterator[tuple[str, Catalogue, Item]]:
        return ((name, own, item) for name, own in self.sources.items() for item in own.items)

    def tasks(self) -> Iterator[Task]:
        """Files are read here, since a cluster's workers may not see this disk."""
        for catalogue in self.sources.values():
            catalogue.fetch()
            codes = {symbol: self.classes.index(name) for symbol, name in (catalogue.symbols or {}).items()}
            yield from (self._task(catalogue, item, codes) for item in catalogue.items)

    def _task(self, catalogue: Catalogue, item: Item, codes: dict[str, int]) -> Task:
        label: int | ReferenceBeats = self.classes.index(item.labels[0]) if item.labels else 0
        try:
            if catalogue.symbols:
                label = _NO_BEATS  # If the annotations are damaged too, nothing is left to count.
                label = catalogue.reference(item)
                if not len(label.samples):
                    raise InputError(f"Its .{catalogue.annotator} file labels no beats.")
            recording = catalogue.read(item)
        except InputError as error:
            return Task(item.record, label, codes, str(error).removeprefix(f"{catalogue.path(item)}: "))
        return Task(item.record, label, codes, recording, catalogue.lead is not None, item.split != "test")

    def records(self) -> pd.DataFrame:
        """A row for each record, in the order of `tasks`."""
        rows = [
            {
                "source": name,
                "record": item.record,
                "patient": person(item, len(self.sources) > 1),
                "split": item.split,
                "label": None if catalogue.symbols else LABEL_SEPARATOR.join(item.labels),
                "subgroups": LABEL_SEPARATOR.join(item.subgroups),
            }
            for name, catalogue, item in self
        ]
        table = pd.DataFrame(
            rows, columns=["source", "record", "patient", "split", "label", "subgroups"], dtype="string"
        )
        # A record's label says nothing certain of each beat, so a study of labelled beats scores such a source apart.
        return table.assign(in_headline=table["label"].isna() | self.labels_records)


class RowTable:
    """Collects a cohort's rows, record by record, into one table."""

    def __init__(self, cohort: Cohort) -> None:
        self._cohort = cohort
        self._index = [np.empty((0, 6), np.int64)]
        self._leads: list[str] = []
        self._problems: list[str] = []
        self.rows = 0

    def add_rows(self, item: int, samples: np.ndarray, codes: np.ndarray, *flags: np.ndarray | bool) -> None:
        """`flags` say which rows train, and which are finite."""
        numbers = self.rows + np.arange(len(samples))
        self._index.append(np.column_stack(np.broadcast_arrays(item, samples, codes, numbers, *flags)))
        self.rows += len(samples)

    def add_record(self, result: RecordRows) -> None:
        """What else is known of the next record."""
        item = len(self._leads)
        self._index.append(np.column_stack(np.broadcast_arrays(item, *result.missed.T, -1, False, True)))
        self._leads.append(", ".join(result.leads))
        self._problems.append(result.problem)

    def records(self) -> pd.DataFrame:
        return self._cohort.records().assign(
            leads=pd.array(self._leads, "string"), problem=pd.array(self._problems, "string")
        )

    def table(self) -> pd.DataFrame:
        items, samples, codes, rows, trains, finite = np.concatenate(self._index).T
        table = self._cohort.records().drop(columns="subgroups").loc[items].reset_index(names="item")
        by_beat = pd.Series(pd.array([*self._cohort.classes, FALSE_DETECTION], dtype="string")[codes])
        labels = table["label"].fillna(by_beat) if self._cohort.labels_records else by_beat
        return table.assign(sample=samples, label=labels, row=rows, trains=trains > 0, finite=finite > 0)
