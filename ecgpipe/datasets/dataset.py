"""A study's beats as the segment and split stages store them."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import BaseModel

from ecgpipe.datasets.paths import StudyPaths
from ecgpipe.features.inputs import model_inputs
from ecgpipe.features.preprocessing import Preprocessing

FALSE_DETECTION = "(false detection)"
MISSED = "(missed)"


class Description(BaseModel):
    """All that later stages need to know of a study."""

    study: str
    classes: list[str]
    preprocessing: Preprocessing
    feature_names: list[str]
    labels_records: bool
    leaks_patients: bool
    simulated: bool
    max_inputs: int | None
    balance: float
    measure: Literal["macro_f1", "record_auc"]
    measure_classes: list[str]

    @property
    def caveats(self) -> dict[str, bool]:
        """Flags that every table of this study carries as columns."""
        return {name: True for name in ("leaks_patients", "simulated") if getattr(self, name)}

    @property
    def measure_name(self) -> str:
        if self.measure == "record_auc":
            return "AUC by record"
        return (
            "macro F1"
            if self.measure_classes == self.classes
            else f"mean F1 of {', '.join(self.measure_classes)}"
        )


class GrowingArray:
    """A .npy file that is written a few rows at a time, so that no study has to fit in memory."""

    def __init__(self, path: Path, dtype: type) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file = path.open("wb")
        self._dtype: np.dtype = np.dtype(dtype)
        self.rows = self._columns = 0
        self._write_header()

    def _write_header(self) -> None:
        header = {"descr": self._dtype.str, "fortran_order": False, "shape": (self.rows, self._columns)}
        np.lib.format.write_array_header_1_0(self._file, header)  # Padded to one length for any such shape.

    def append(self, rows: np.ndarray) -> None:
        self._file.write(np.ascontiguousarray(rows, self._dtype).tobytes())
        self.rows, self._columns = self.rows + len(rows), rows.shape[1]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        with self._file:
            self._file.seek(0)
            self._write_header()


def read_rows(path: Path, rows: np.ndarray) -> np.ndarray:
    return np.asarray(np.load(path, mmap_mode="r")[rows])


@dataclass(frozen=True)
class Dataset:
    description: Description
    table: pd.DataFrame
    """record, patient, sample, label, split, row. It includes the detector's errors: false detections have
    the label FALSE_DETECTION, and missed beats have row -1."""
    folder: Path

    @classmethod
    def open(cls, study: str) -> Self:
        paths = StudyPaths(study)
        description = Description.model_validate_json((paths.beats / "description.json").read_bytes())
        parts = [
            pd.read_parquet(paths.splits / name) for name in ("beats.parquet", "detector_errors.parquet")
        ]
        table = pd.concat(parts).sort_values(["record", "sample"], kind="stable", ignore_index=True)
        return cls(description, table, paths.beats)

    def resplit(self, validation: ArrayLike = (), test: ArrayLike = ()) -> Self:
        """Without the test split, and with these patients held out in its place. The rest train."""
        table = self.table[self.table["split"] != "test"]
        held = [table["patient"].isin(np.asarray(patients, object)) for patients in (validation, test)]
        return replace(self, table=table.assign(split=np.select(held, ["validation", "test"], "train")))

    def part(self, split: str) -> pd.DataFrame:
        return self.table[self.table["split"] == split]

    def labelled(self, split: str) -> pd.DataFrame:
        """The beats that were detected and have a class."""
        part = self.part(split)
        return part[(part["row"] >= 0) & (part["label"] != FALSE_DETECTION)]

    def augmented(self, split: str) -> pd.DataFrame:
        """The extra beats made from one split's patients. No score is reported on them."""
        table = pd.read_parquet(self.folder / "augmented" / "beats.parquet")
        return table[table["patient"].isin(self.part(split)["patient"].unique())]

    def codes(self, table: pd.DataFrame) -> np.ndarray:
        """Class numbers. A false detection has the number after the last class."""
        return pd.Index([*self.description.classes, FALSE_DETECTION]).get_indexer(table["label"])

    def inputs(self, rows: np.ndarray, preprocessing: Preprocessing, origin: str = "real") -> np.ndarray:
        """The model inputs of the study's own representation, or of `raw` alone."""
        parts = preprocessing.representation
        raw = read_rows(self.folder / origin / "raw.npy", rows) if "raw" in parts else None
        features = read_rows(self.folder / origin / "features.npy", rows)
        return model_inputs(features[:, :0] if parts == ("raw",) else features, raw)
