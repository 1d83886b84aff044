"""Fit a learner on a study's training and validation rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.base import clone

from ecgpipe.datasets.dataset import Dataset
from ecgpipe.evolution.loop import Monitor
from ecgpipe.features.preprocessing import Preprocessing
from ecgpipe.learners.base import Learner
from ecgpipe.learners.selection import choose_inputs
from ecgpipe.parallel import one_blas_thread
from ecgpipe.predictors.base import Predictor
from ecgpipe.predictors.inputs import Selected
from ecgpipe.predictors.labels import EachLabel

# Training inputs are held in memory a few times over. Larger studies train on a sample of their rows.
MAX_TRAINING_VALUES = 50_000_000


@dataclass(frozen=True)
class TrainingSet:
    """What a learner is given."""

    X: np.ndarray
    y: np.ndarray
    X_val: np.ndarray
    y_val: np.ndarray
    balance: float
    preprocessing: Preprocessing
    columns: np.ndarray | None = None
    """The inputs that were kept, if not all."""
    groups: np.ndarray | None = None
    """A number for the patient of each training row."""


def _sample(labels: pd.Series, most: int) -> np.ndarray:
    """Which rows to keep. Each class keeps its share, so that `balance` alone decides its weight."""
    kept = np.full(len(labels), len(labels) <= most)
    if not kept.all():
        rng, codes = np.random.default_rng(0), pd.factorize(labels, sort=True)[0]
        for code in range(codes.max() + 1):
            rows = np.flatnonzero(codes == code)
            kept[rng.choice(rows, max(1, len(rows) * most // len(labels)), replace=False)] = True
    return kept


def load_split(
    data: Dataset, split: str, preprocessing: Preprocessing, values: int, augmented: bool = True
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The inputs, targets and patient numbers of at most `values` values' worth of a split's training rows."""
    origins = [data, data.augmented()] if augmented else [data]
    tables = [table[table["trains"]] for table in (origin.labelled(split) for origin in origins)]
    table = pd.concat(tables, keys=range(len(origins)))
    table = table[_sample(table["label"], values // len(data.description.input_names(preprocessing)))]
    parts = [
        origins[number].inputs(own["row"].to_numpy(), preprocessing) for number, own in table.groupby(level=0)
    ]
    return np.concatenate(parts), data.targets(table), pd.factorize(table["patient"], sort=True)[0]


def training_sets(data: Dataset, raw_only: bool = False) -> list[TrainingSet]:
    """One set, or a two-class set for each label where records can have several."""
    description = data.description
    preprocessing, limit = description.preprocessing, description.max_inputs
    if raw_only:
        preprocessing, limit = replace(preprocessing, representation=("raw",)), None
    X, y, patients = load_split(data, "train", preprocessing, MAX_TRAINING_VALUES, not raw_only)
    # A study that is split by beat is tested on its training patients, so its searches must not hold patients out.
    groups = None if description.leaks_patients else patients
    X_val, y_val, _ = load_split(data, "validation", preprocessing, MAX_TRAINING_VALUES // 4, not raw_only)

    def training_set(y: np.ndarray, y_val: np.ndarray) -> TrainingSet:
        given = TrainingSet(
            X, y.astype(int), X_val, y_val.astype(int), description.balance, preprocessing, None, groups
        )
        if limit is None or limit >= X.shape[1]:
            return given
        with one_blas_thread():
            columns = choose_inputs(X, given.y, limit)
        return replace(given, X=X[:, columns], X_val=X_val[:, columns], columns=columns)

    return list(map(training_set, y.T, y_val.T)) if description.several_labels else [training_set(y, y_val)]


def fit(given: TrainingSet, learner: Learner, monitor: Monitor | None = None) -> tuple[Predictor, Learner]:
    learner = clone(learner).set_params(balance=given.balance)
    if learner.reads_raw:
        start, stop = given.preprocessing.window_s
        learner.set_params(leads=len(given.preprocessing.leads or ("",)), window_s=stop - start)
    learner.fit(given.X, given.y, given.groups, X_val=given.X_val, y_val=given.y_val, monitor=monitor)
    predictor = learner.predictor_ if given.columns is None else Selected(given.columns, learner.predictor_)
    return predictor, learner


def fit_one_of(
    sets: Sequence[TrainingSet], job: tuple[int, Learner, Monitor | None]
) -> tuple[Predictor, Learner]:
    """`fit` as a task for Workers."""
    return fit(sets[job[0]], *job[1:])


def joined(data: Dataset, predictors: Sequence[Predictor]) -> Predictor:
    """The one model of those that were fitted on each of `training_sets`."""
    return EachLabel(tuple(predictors)) if data.description.several_labels else predictors[0]
