"""Cross-validation grouped by patient. It never touches the test split, so it is safe to choose by."""

from collections.abc import Callable, Iterator, Mapping
from warnings import catch_warnings

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import StratifiedGroupKFold

from ecgpipe.datasets.dataset import Dataset
from ecgpipe.datasets.holdout import hold_out
from ecgpipe.datasets.labels import each_label, strata
from ecgpipe.datasets.paths import CHAMPION
from ecgpipe.errors import InputError
from ecgpipe.learners.base import Learner
from ecgpipe.scoring.applying import probabilities
from ecgpipe.scoring.outcome import Outcome
from ecgpipe.training.blend import blend
from ecgpipe.training.fit import fit, joined, training_sets

_VALIDATION_SHARE = 0.2


def _stratum_numbers(data: Dataset, table: pd.DataFrame) -> np.ndarray:
    return pd.factorize(strata(table["label"], data.description), sort=True)[0]


def patient_folds(data: Dataset, count: int, seed: int) -> list[np.ndarray]:
    """The patients of each fold, drawn from all but the test split. Each source is shared among the folds."""
    table = data.table[data.table["split"] != "test"]
    if not 2 <= count <= (patients := table["patient"].nunique()):
        raise InputError(f"{count} folds cannot be made of {patients} patients.")
    first_source = table.groupby("patient")["source"].transform("first")
    folds: list[list[str]] = [[] for _ in range(count)]
    for _, own in table.groupby(first_source, sort=False):
        groups, names = pd.factorize(own["patient"], sort=True)
        folds.sort(key=len)
        parts = [names[[number]] for number in range(len(names))]
        if len(names) > count:
            splitter = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
            with catch_warnings(action="ignore", category=UserWarning):  # A rare class may miss a fold.
                held = [rows for _, rows in splitter.split(groups, _stratum_numbers(data, own), groups)]
            parts = [names[np.unique(groups[rows])] for rows in held]
        for fold, part in zip(folds, parts, strict=False):
            fold.extend(part)
    return [np.array(sorted(fold)) for fold in folds]


def _resplit(data: Dataset, count: int, seed: int) -> Iterator[Dataset]:
    """Each fold as a study of its own, whose test split is that fold."""
    rng = np.random.default_rng(seed)
    for fold in patient_folds(data, count, seed):
        rest = data.resplit(test=fold).labelled("train")
        if not set(each_label(rest, data.description)["label"]) >= set(data.description.classes):
            raise InputError(
                "One fold holds all the patients of a class. Add patients, or try another --seed."
            )
        held = []
        for _, own in rest.groupby("source", sort=False):
            patients = own["patient"].to_numpy(str)
            if len(set(patients)) > 1:
                held += list(
                    np.unique(
                        patients[hold_out(_stratum_numbers(data, own), patients, _VALIDATION_SHARE, rng)]
                    )
                )
        yield data.resplit(held, fold)


def cross_validate(
    data: Dataset,
    learners: Mapping[str, Learner],
    folds: int,
    seed: int,
    jobs: int,
    show: Callable[[int, int], None],
    may_hold_data: bool = False,
) -> dict[str, Outcome]:
    """Each learner's predictions for every patient, made by a model that never saw that patient."""
    tables, results = [], {name: list[np.ndarray]() for name in learners}
    own = data.description.preprocessing
    for number, fold in enumerate(_resplit(data, folds, seed)):
        tables.append(fold.part("test"))
        sets = {raw: training_sets(fold, raw) for raw in {each.reads_raw for each in learners.values()}}
        blendable = {}
        for index, (name, learner) in enumerate(learners.items()):
            given, learner = sets[learner.reads_raw], clone(learner).set_params(n_jobs=jobs)
            predictor = joined(fold, [fit(each, learner)[0] for each in given])
            results[name].append(probabilities(fold, tables[-1], predictor, given[0].preprocessing))
            if given[0].preprocessing == own and (may_hold_data or not predictor.holds_training_data):
                blendable[name] = predictor
            show(number * len(learners) + index + 1, folds * len(learners))
        if len(blendable) > 1:
            results.setdefault(CHAMPION, []).append(
                probabilities(fold, tables[-1], blend(fold, blendable)[0], own)
            )
    table = pd.concat(tables)
    return {
        name: Outcome.of(data.description, table, np.concatenate(parts)) for name, parts in results.items()
    }
