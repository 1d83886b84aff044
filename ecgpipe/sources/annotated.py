"""WFDB records whose beats are annotated one by one."""

from typing import ClassVar, Self

from pydantic import Field, model_validator

from ecgpipe.errors import InputError, did_you_mean
from ecgpipe.sources.catalogue import Catalogue, DeclaredSplit, Item
from ecgpipe.sources.folders import WfdbSource
from ecgpipe.sources.patients import patient_of

AAMI_CLASSES = {"N": "NLRBej", "S": "AaJSn", "V": "VEr", "F": "F"}


class Annotated(WfdbSource):
    labels_beats: ClassVar[bool] = True
    classifies_records: ClassVar[bool] = False

    annotator: str = "atr"
    classes: dict[str, str] = AAMI_CLASSES
    records: list[str] | None = None
    test_records: tuple[str, ...] = ()
    patients: dict[str, str] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _distinct_classes(self) -> Self:
        symbols = "".join(self.classes.values()).replace(" ", "")
        if len(self.classes) < 2 or len(set(symbols)) < len(symbols):
            raise ValueError("`classes` needs two classes or more, and no symbol in two of them")
        return self

    def _records(self) -> list[str]:
        files, suffix = self.files(), f".{self.annotator}"
        stems = sorted(file.removesuffix(suffix) for file in files if file.endswith(suffix))
        available = [stem for stem in stems if f"{stem}.hea" in files]
        if not available:
            raise InputError(f"{self.where} has no record with a {suffix} file. Is `annotator` right?")
        records = list(
            dict.fromkeys([*(self.records or self.main_records(available, files)), *self.test_records])
        )
        for record in {*records, *self.patients}.difference(available):
            raise InputError(
                f"{self.where} has no annotated record '{record}'. {did_you_mean(record, available[:999])}"
            )
        return records

    def _list(self) -> Catalogue:
        records = self._records()
        root = self.root_with([f"{record}.hea" for record in records])
        others: DeclaredSplit | None = "development" if self.test_records else None
        items = []
        for record in records:
            cohort, patient = patient_of(record, self.database, root / f"{record}.hea")
            if record in self.patients:
                cohort, patient = "", self.patients[record]
            split = "test" if record in self.test_records else others
            items.append(
                Item(
                    record=record,
                    patient=patient,
                    cohort=cohort,
                    file=self.file(f"{record}.hea"),
                    split=split,
                )
            )
        return Catalogue(
            items=items,
            classes=list(self.classes),
            symbols={
                symbol: name for name, symbols in self.classes.items() for symbol in symbols.replace(" ", "")
            },
            annotator=self.annotator,
            database=self.name_and_version,
        )
