"""What every source gives: a list of records with their patients and labels, and a way to read them."""

from collections.abc import Callable, Iterable
from pathlib import Path, PurePosixPath
from typing import Literal

from pydantic import BaseModel

from ecgpipe.errors import InputError
from ecgpipe.records.fetch import Database, cache_folder
from ecgpipe.records.read import read_recording
from ecgpipe.records.recording import Recording, ReferenceBeats
from ecgpipe.records.wfdb_files import read_reference_beats, wfdb_parts

# "development" is for a source with a fixed test set: the record may train or validate, but never test.
DeclaredSplit = Literal["train", "validation", "test", "development"]
OnProgress = Callable[[int, int], None]


class Item(BaseModel):
    record: str
    patient: str
    cohort: str = ""
    """The database that first numbered the patient. Your own patients have none."""
    file: str
    """With forward slashes, relative to the database, or to the project for your own files."""
    labels: tuple[str, ...] = ()
    """Empty where beats are labelled one by one."""
    subgroups: tuple[str, ...] = ()
    split: DeclaredSplit | None = None
    fs: float | None = None


class Catalogue(BaseModel):
    items: list[Item]
    classes: list[str]
    several_labels: bool = False
    symbols: dict[str, str] | None = None
    """The class of each annotation symbol, where beats are labelled one by one."""
    annotator: str = "atr"
    database: tuple[str, str] | None = None
    """The name and version at PhysioNet. Its files are read from the download cache."""
    lead: str | None = None
    unit: str | None = None
    simulated: bool = False

    def path(self, item: Item) -> Path:
        return cache_folder().joinpath(*self.database, item.file) if self.database else Path(item.file)

    def read(self, item: Item) -> Recording:
        return read_recording(self.path(item), fs=item.fs, lead=self.lead, default_unit=self.unit)

    def reference(self, item: Item) -> ReferenceBeats:
        return read_reference_beats(self.path(item), self.annotator)

    def fetch(self, items: Iterable[Item] | None = None, on_progress: OnProgress | None = None) -> None:
        """Make sure that the records' headers, signals and annotations are in the cache, and intact."""
        if not self.database:
            return
        database, fetched = Database(*self.database), set[str]()
        wanted = [item.file for item in (self.items if items is None else items)]
        if self.symbols:
            wanted += [f"{header.removesuffix('.hea')}.{self.annotator}" for header in wanted]
        while wanted:
            folder = database.fetch(wanted, on_progress)
            fetched.update(wanted)
            named = (part for file in wanted if file.endswith(".hea") for part in _parts(folder, file))
            # A record whose signals were never published is set aside when it is read.
            wanted = [part for part in dict.fromkeys(named) if part not in fetched and database.offers(part)]


def _parts(folder: Path, header: str) -> list[str]:
    try:
        return [str(PurePosixPath(header).parent / part) for part in wfdb_parts(folder / header)]
    except InputError:  # Reading the record will set it aside, with the reason.
        return []
