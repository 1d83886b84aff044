"""Apply a model to the stored rows of a study."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ecgpipe.datasets.dataset import Dataset
from ecgpipe.features.preprocessing import Preprocessing
from ecgpipe.parallel import one_blas_thread
from ecgpipe.predictors.base import Predictor
from ecgpipe.predictors.file import read_model
from ecgpipe.scoring.outcome import Outcome

_CHUNK_VALUES = 4_000_000


def read_study_model(path: Path, data: Dataset) -> tuple[Predictor, Preprocessing]:
    """A model that was trained on this study, and what it reads: the study's own inputs, or `raw` alone."""
    predictor, metadata, _ = read_model(path)
    parts = tuple(metadata["preprocessing"]["representation"])
    return predictor, replace(data.description.preprocessing, representation=parts)


def probabilities(
    data: Dataset, table: pd.DataFrame, predictor: Predictor, preprocessing: Preprocessing
) -> np.ndarray:
    """A row for each row of `table`; NaN for a missed beat or an unreadable record."""
    rows = table["row"].to_numpy()
    result = np.full((len(rows), len(data.description.classes)), np.nan)
    present = np.flatnonzero(rows >= 0)
    step = max(1, _CHUNK_VALUES // len(data.description.input_names(preprocessing)))
    with one_blas_thread():
        for start in range(0, len(present), step):
            chunk = present[start : start + step]
            result[chunk] = predictor.probabilities(data.inputs(rows[chunk], preprocessing))
    return result


def outcome_of(data: Dataset, split: str, predictor: Predictor, preprocessing: Preprocessing) -> Outcome:
    table = data.part(split)
    return Outcome.of(data.description, table, probabilities(data, table, predictor, preprocessing))
