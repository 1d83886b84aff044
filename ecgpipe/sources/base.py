"""What every source gives: a catalogue of records that are ready to read."""

import shutil
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path, PurePosixPath
from typing import Literal

from pydantic import BaseModel

from ecgpipe.errors import InputError
from ecgpipe.records.fetch import Database
from ecgpipe.records.read import read_recording
from ecgpipe.records.recording import Recording, ReferenceBeats
from ecgpipe.records.wfdb_files import read_reference_beats, wfdb_parts
from ecgpipe.settings import Settings

Split = Literal["train", "validation", "test"]
OnProgress = Callable[[int, int], None]


class Item(BaseModel):
    record: str
    patient: str
    file: str
    """Relative to the project, with forward slashes."""
    label: str | None = None
    split: Split | None = None
    fs: float | None = None


class Catalogue(BaseModel):
    items: list[Item]
    classes: list[str]
    symbols: dict[str, str] | None = None
    """The class of each annotation symbol, where beats are labelled one by one."""
    annotator: str = "atr"
    unit: str | None = None
    in_millivolts: bool = True
    simulated: bool = False

    @property
    def symbol_codes(self) -> dict[str, int]:
        return {symbol: self.classes.index(name) for symbol, name in (self.symbols or {}).items()}

    def read(self, item: Item) -> Recording:
        return read_recording(Path(item.file), fs=item.fs, unit=self.unit)

    def reference(self, item: Item) -> ReferenceBeats | None:
        return read_reference_beats(item.file, self.annotator) if self.symbols else None


class Source(Settings):
    kind: str
    watch: str
    """DVC reruns the study when anything under this path changes."""
    simulated: bool = False

    def gather(self, folder: Path, on_progress: OnProgress) -> Catalogue:
        """List the records. Those that must be downloaded are put in `folder`."""
        raise NotImplementedError

    def require_watched(self, files: Iterable[Path]) -> None:
        watched = Path(self.watch).resolve()
        for file in files:
            if not file.parent.resolve().is_relative_to(watched):
                raise InputError(
                    f"{file} lies outside `watch: {self.watch}`, so DVC would miss a change to it. "
                    "Move it there, or watch a folder that holds the manifest and all its files."
                )


def download_records(
    database: Database,
    records: Sequence[str],
    extensions: Sequence[str],
    folder: Path,
    on_progress: OnProgress,
) -> None:
    """Copy the records' headers, signals, segments and annotations into `folder`, through the cache."""
    wanted = [f"{record}.{extension}" for record in records for extension in ("hea", *extensions)]
    while wanted:
        cache = database.fetch(wanted, on_progress)
        for path in wanted:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(cache / path, folder / path)
        headers = [PurePosixPath(path) for path in wanted if path.endswith(".hea")]
        named = (str(header.parent / part) for header in headers for part in wfdb_parts(cache / header))
        wanted = [path for path in dict.fromkeys(named) if not (folder / path).is_file()]
