"""A study's inputs and labels as plain arrays, for notebooks and for learners outside the pipeline."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ecgpipe.datasets.dataset import Dataset, is_labelled
from ecgpipe.features.arrays import signal_inputs
from ecgpipe.features.preprocessing import Preprocessing
from ecgpipe.params import read_params


@dataclass(frozen=True)
class StudyData:
    """Each array has a row for each beat, or for each record."""

    X: np.ndarray
    y: np.ndarray
    """Class names. Where records can have several labels, 0 or 1 in a column for each of `classes`."""
    groups: np.ndarray
    """The patients."""
    splits: np.ndarray
    """train, validation or test."""
    records: np.ndarray
    input_names: list[str]
    classes: list[str]
    preprocessing: Preprocessing

    def inputs(
        self, signal: ArrayLike, fs: float, leads: Sequence[str] | None = None, unit: str | None = "mV"
    ) -> pd.DataFrame:
        """The columns of X for a new signal: a row for each readable beat, or one for the whole record."""
        return signal_inputs(self.preprocessing, signal, fs, leads, unit)


def load_study(name: str) -> StudyData:
    """The real rows of a study of the project in the current folder, once its `split` stage has run."""
    read_params().block("studies", name)
    data = Dataset.open(name)
    description, table = data.description, data.table[is_labelled(data.table)]
    return StudyData(
        X=data.inputs(table["row"].to_numpy(), description.preprocessing),
        y=data.targets(table).astype(int) if description.several_labels else table["label"].to_numpy(str),
        groups=table["patient"].to_numpy(str),
        splits=table["split"].to_numpy(str),
        records=table["record"].to_numpy(str),
        input_names=description.input_names(description.preprocessing),
        classes=description.classes,
        preprocessing=description.preprocessing,
    )
