"""Fit a learner on a study's training and validation beats. Nothing here reads the test split."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.base import clone

from ecgpipe.beats.windows import BEAT_LENGTH
from ecgpipe.datasets.dataset import Dataset
from ecgpipe.datasets.holdout import even_quotas
from ecgpipe.evolution.loop import Monitor
from ecgpipe.features.preprocessing import Preprocessing
from ecgpipe.learners.base import Learner
from ecgpipe.parallel import one_blas_thread
from ecgpipe.predictors.base import Predictor
from ecgpipe.predictors.inputs import Selected
from ecgpipe.training.selection import choose_inputs

# Training inputs are held in memory a few times over. Larger studies train on a sample of their beats.
MAX_TRAINING_VALUES = 50_000_000
_CHUNK_VALUES = 4_000_000


@dataclass(frozen=True)
class Material:
    """What a learner is given."""

    X: np.ndarray
    y: np.ndarray
    X_val: np.ndarray
    y_val: np.ndarray
    balance: float
    preprocessing: Preprocessing
    columns: np.ndarray | None
    """The inputs that were kept, if not all."""


def input_names(data: Dataset, preprocessing: Preprocessing) -> list[str]:
    parts, leads = preprocessing.representation, preprocessing.leads or ("",)
    names = [] if parts == ("raw",) else list(data.description.feature_names)
    if "raw" in parts:
        times = np.linspace(*preprocessing.window_s, BEAT_LENGTH) * 1000
        names += [f"{lead} {time:+.0f} ms".strip() for lead in leads for time in times]
    return names


def _load(
    data: Dataset, tables: dict[str, pd.DataFrame], preprocessing: Preprocessing, values: int
) -> tuple[np.ndarray, np.ndarray]:
    y = np.concatenate([data.codes(table) for table in tables.values()])
    kept = np.ones(len(y), bool)
    most = values // len(input_names(data, preprocessing))
    if len(y) > most:
        kept[:] = False
        for rows, quota in even_quotas(y, most):
            kept[np.random.default_rng(0).choice(rows, quota, replace=False)] = True
    masks = np.split(kept, np.cumsum([len(table) for table in tables.values()]))
    parts = [
        data.inputs(table["row"].to_numpy()[mask], preprocessing, origin)
        for (origin, table), mask in zip(tables.items(), masks, strict=False)
        if mask.any()
    ]
    return np.concatenate(parts), y[kept]


def material(data: Dataset, raw_only: bool = False) -> Material:
    preprocessing, limit = data.description.preprocessing, data.description.max_inputs
    if raw_only:
        preprocessing, limit = replace(preprocessing, representation=("raw",)), None

    def load(split: str, values: int) -> tuple[np.ndarray, np.ndarray]:
        extra = {} if raw_only else {"augmented": data.augmented(split)}
        return _load(data, {"real": data.labelled(split), **extra}, preprocessing, values)

    (X, y), (X_val, y_val) = load("train", MAX_TRAINING_VALUES), load("validation", MAX_TRAINING_VALUES // 4)
    balance = data.description.balance
    if limit is None or limit >= X.shape[1]:
        return Material(X, y, X_val, y_val, balance, preprocessing, None)
    with one_blas_thread():
        columns = choose_inputs(X, y, limit)
    return Material(X[:, columns], y, X_val[:, columns], y_val, balance, preprocessing, columns)


def fit(given: Material, job: tuple[Learner, Monitor | None]) -> tuple[Predictor, Learner]:
    learner = clone(job[0]).set_params(balance=given.balance)
    if learner.reads_raw:
        start, stop = given.preprocessing.window_s
        learner.set_params(leads=given.X.shape[1] // BEAT_LENGTH, window_s=stop - start)
    learner.fit(given.X, given.y, X_val=given.X_val, y_val=given.y_val, monitor=job[1])
    return (
        learner.predictor_ if given.columns is None else Selected(given.columns, learner.predictor_)
    ), learner


def probabilities(
    data: Dataset, table: pd.DataFrame, predictor: Predictor, preprocessing: Preprocessing
) -> np.ndarray:
    """A row for each row of `table`; NaN for a beat that the detector missed."""
    rows = table["row"].to_numpy()
    result = np.full((len(rows), len(data.description.classes)), np.nan)
    detected = np.flatnonzero(rows >= 0)
    step = max(1, _CHUNK_VALUES // len(input_names(data, preprocessing)))
    with one_blas_thread():
        for start in range(0, len(detected), step):
            chunk = detected[start : start + step]
            result[chunk] = predictor.probabilities(data.inputs(rows[chunk], preprocessing))
    return result
