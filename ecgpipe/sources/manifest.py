"""Your own recordings, in any format that ecgpipe reads, labelled record by record in a CSV file."""

import hashlib
import os
from pathlib import Path
from typing import Any

from ecgpipe.errors import InputError
from ecgpipe.records.read import files_of
from ecgpipe.sources.base import Catalogue, Item, OnProgress, Source
from ecgpipe.sources.manifest_file import read_manifest


def _relative(path: Path, start: Path) -> str:
    return Path(os.path.relpath(path.resolve(), start.resolve())).as_posix()


class Manifest(Source):
    manifest: str = "manifest.csv"
    """Relative to `watch`."""
    unit: str | None = None

    def gather(self, folder: Path, on_progress: OnProgress) -> Catalogue:
        path = Path(self.watch, self.manifest)
        entries = read_manifest(path)
        self.require_watched([path, *(file for entry in entries for file in files_of(entry.file))])
        items = []
        for entry in entries:
            name = _relative(entry.file.parent, Path(self.watch))
            file = Path(self.watch, name, entry.file.name)
            record = Path(name, entry.file.name).as_posix().removesuffix(".hea")
            details: dict[str, Any] = {
                "patient": entry.patient,
                "label": entry.label,
                "split": entry.split,
                "fs": entry.fs,
            }
            items.append(Item(record=record, file=file.as_posix(), **details))
        classes = sorted(
            {entry.label for entry in entries}, key=lambda name: (name.lower() != "normal", name)
        )
        if len(classes) < 2:
            raise InputError(f"{path} has the one label '{classes[0]}'. A study needs two or more.")
        catalogue = Catalogue(items=items, classes=classes, unit=self.unit)

        owners: dict[bytes, Item] = {}
        for done, item in enumerate(items, 1):
            recording = catalogue.read(item)
            catalogue.in_millivolts &= recording.in_millivolts
            twin = owners.setdefault(hashlib.sha256(recording.signal.tobytes()).digest(), item)
            if twin.patient != item.patient:
                raise InputError(
                    f"{twin.record} and {item.record} hold the same signal under two patients, "
                    "which would leak it across the split. Remove one from the manifest."
                )
            on_progress(done, len(items))
        return catalogue
