"""Your own recordings, in any format that ecgpipe reads, labelled record by record in a CSV file."""

import os
from pathlib import Path

from ecgpipe.errors import InputError
from ecgpipe.records.read import files_of
from ecgpipe.sources.base import Source
from ecgpipe.sources.catalogue import Catalogue, Item
from ecgpipe.sources.manifest_file import read_manifest


def _relative(path: Path, start: Path) -> str:
    return Path(os.path.relpath(path.resolve(), start.resolve())).as_posix()


def manifest_catalogue(path: Path, folder: Path, unit: str | None) -> Catalogue:
    """Records are named by their paths from `folder`."""
    entries, items = read_manifest(path), []
    for entry in entries:
        name = Path(_relative(entry.file.parent, folder), entry.file.name)
        item = Item(
            record=name.as_posix().removesuffix(".hea"),
            patient=entry.patient,
            file=(folder / name).as_posix(),
            labels=entry.labels,
            split=entry.split,
            fs=entry.fs,
        )
        items.append(item)
    names = {label for entry in entries for label in entry.labels}
    return Catalogue(
        items=items,
        classes=sorted(names, key=lambda name: (name.lower() != "normal", name)),
        several_labels=any(len(entry.labels) != 1 for entry in entries),
        unit=unit,
    )


class Manifest(Source):
    watch: str
    manifest: str = "manifest.csv"
    """Relative to `watch`."""
    unit: str | None = None

    @property
    def folder(self) -> str:
        return self.watch

    def _list(self) -> Catalogue:
        path = Path(self.watch, self.manifest)
        catalogue = manifest_catalogue(path, Path(self.watch), self.unit)
        watched = Path(self.watch).resolve()
        for file in [path, *(file for item in catalogue.items for file in _files_of(Path(item.file)))]:
            if not file.parent.resolve().is_relative_to(watched):
                raise InputError(
                    f"{file} lies outside `watch: {self.watch}`, so DVC would miss a change to it. "
                    "Move it there, or watch a folder that holds the manifest and all its files."
                )
        return catalogue


def _files_of(path: Path) -> list[Path]:
    try:
        return files_of(path)
    except InputError:  # Reading the record will set it aside, with the reason.
        return [path]
