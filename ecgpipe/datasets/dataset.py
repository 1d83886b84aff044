"""A study's rows as the segment and split stages store them. A row is a beat, or a whole record."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ecgpipe.datasets.description import FALSE_DETECTION, Description
from ecgpipe.datasets.labels import targets
from ecgpipe.datasets.paths import StudyPaths
from ecgpipe.errors import InputError
from ecgpipe.features.columns import model_inputs
from ecgpipe.features.preprocessing import Preprocessing


def read_rows(path: Path, rows: np.ndarray) -> np.ndarray:
    return np.asarray(np.load(path, mmap_mode="r")[rows])


def is_labelled(table: pd.DataFrame) -> pd.Series:
    """Which rows have both inputs and a label."""
    return (table["row"] >= 0) & (table["label"] != FALSE_DETECTION)


@dataclass(frozen=True)
class Dataset:
    description: Description
    table: pd.DataFrame
    """source, record, patient, sample, label, split, row, trains and in_headline. It includes what went wrong:
    a false detection has the label FALSE_DETECTION, and a missed beat or unreadable record has row -1."""
    records: pd.DataFrame
    """A row for each record: source, record, patient, split, subgroups, the leads read, and any problem."""
    folder: Path
    """Holds the arrays that `row` points into."""

    @classmethod
    def open(cls, study: str) -> Self:
        paths = StudyPaths(study)
        if not paths.splits.is_dir():
            raise InputError(
                f"The study '{study}' has no split here. Run `ecgpipe repro split@{study}` first."
            )
        parts = [
            pd.read_parquet(paths.splits / name) for name in ("beats.parquet", "detector_errors.parquet")
        ]
        table = pd.concat(parts).sort_values(["item", "sample"], kind="stable", ignore_index=True)
        records = pd.read_parquet(paths.splits / "records.parquet")
        return cls(Description.read(paths.splits), table, records, paths.beats / "real")

    def external(self) -> dict[str, Self]:
        """Each external source, all of which is a test split."""
        folder = StudyPaths(self.description.study).external
        table, records = (pd.read_parquet(folder / f"{name}.parquet") for name in ("beats", "records"))
        return {
            str(name): replace(self, table=table[table["source"] == name], records=own, folder=folder)
            for name, own in records.groupby("source", sort=False)
        }

    def resplit(self, validation: ArrayLike = (), test: ArrayLike = ()) -> Self:
        """Without the test split, and with these patients held out in its place. The rest train."""

        def moved(table: pd.DataFrame) -> pd.DataFrame:
            table = table[table["split"] != "test"]
            held = [table["patient"].isin(np.asarray(patients, object)) for patients in (validation, test)]
            return table.assign(split=np.select(held, ["validation", "test"], "train"))

        return replace(self, table=moved(self.table), records=moved(self.records))

    def part(self, split: str) -> pd.DataFrame:
        return self.table[self.table["split"] == split]

    def labelled(self, split: str) -> pd.DataFrame:
        part = self.part(split)
        return part[is_labelled(part)]

    def augmented(self) -> Self:
        """The extra rows, each in its patient's split. No score is reported on them."""
        folder = self.folder.with_name("augmented")
        table = pd.read_parquet(folder / "beats.parquet")
        splits = self.records["split"].reindex(table["item"]).to_numpy()
        return replace(self, table=table.assign(split=splits), folder=folder)

    def targets(self, table: pd.DataFrame) -> np.ndarray:
        return targets(table["label"], self.description)

    def inputs(self, rows: np.ndarray, preprocessing: Preprocessing) -> np.ndarray:
        """The model inputs of the study's own representation, or of `raw` alone."""
        parts = preprocessing.representation
        raw = read_rows(self.folder / "raw.npy", rows) if "raw" in parts else None
        features = read_rows(self.folder / "features.npy", rows)
        return model_inputs(features[:, :0] if parts == ("raw",) else features, raw)
