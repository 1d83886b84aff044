"""WFDB records whose beats are annotated one by one: any open PhysioNet database, or a local folder."""

from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from ecgpipe.errors import InputError, did_you_mean
from ecgpipe.records.fetch import Database
from ecgpipe.sources.base import Catalogue, Item, OnProgress, Source, Split, download_records
from ecgpipe.sources.patients import patient_of

AAMI_CLASSES = {"N": "NLRej", "S": "AaJS", "V": "VE", "F": "F"}


class Annotated(Source):
    database: str | None = None
    version: str | None = None
    annotator: str = "atr"
    classes: dict[str, str] = AAMI_CLASSES
    records: list[str] | None = None
    test_records: tuple[str, ...] = ()
    patients: dict[str, str] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.database is None) != (self.version is None):
            raise ValueError("give both `database` and `version`, or neither to read the watched folder")
        symbols = "".join(self.classes.values()).replace(" ", "")
        if len(self.classes) < 2 or len(set(symbols)) < len(symbols):
            raise ValueError("`classes` needs two classes or more, and no symbol in two of them")
        return self

    def gather(self, folder: Path, on_progress: OnProgress) -> Catalogue:
        suffix = f".{self.annotator}"
        database = Database(self.database, self.version) if self.database and self.version else None
        if database:
            files = set(database.files())
        else:
            folder = Path(self.watch)
            files = {path.relative_to(folder).as_posix() for path in folder.rglob("*")}
        stems = sorted(file.removesuffix(suffix) for file in files if file.endswith(suffix))
        available = [stem for stem in stems if f"{stem}.hea" in files]
        where = self.database or self.watch
        if not available:
            raise InputError(f"{where} has no record with a {suffix} file. Is `annotator` right?")
        records = list(dict.fromkeys([*(self.records or available), *self.test_records]))
        for record in {*records, *self.patients}.difference(available):
            raise InputError(
                f"{where} has no annotated record '{record}'. {did_you_mean(record, available[:999])}"
            )
        if database:
            download_records(database, records, [self.annotator], folder, on_progress)

        def item(record: str) -> Item:
            header = folder / f"{record}.hea"
            split: Split | None = "test" if record in self.test_records else None
            patient = self.patients.get(record) or patient_of(record, self.database, header)
            return Item(record=record, patient=patient, file=header.as_posix(), split=split)

        return Catalogue(
            items=[item(record) for record in records],
            classes=list(self.classes),
            symbols={
                symbol: name for name, symbols in self.classes.items() for symbol in symbols.replace(" ", "")
            },
            annotator=self.annotator,
        )
