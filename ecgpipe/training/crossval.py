"""Cross-validation grouped by patient. It never touches the test split, so it is safe to choose by."""

from collections.abc import Callable, Iterator, Mapping
from warnings import catch_warnings

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import StratifiedGroupKFold

from ecgpipe.datasets.dataset import Dataset
from ecgpipe.datasets.holdout import hold_out
from ecgpipe.datasets.paths import CHAMPION
from ecgpipe.errors import InputError
from ecgpipe.learners.base import Learner
from ecgpipe.scoring.scores import Outcome
from ecgpipe.training.champion import blend
from ecgpipe.training.fit import fit, material, probabilities

_VALIDATION_SHARE = 0.2


def patient_folds(data: Dataset, count: int, seed: int) -> list[np.ndarray]:
    """The patients of each fold, drawn from all but the test split."""
    beats = pd.concat([data.labelled("train"), data.labelled("validation")])
    patients = beats["patient"].to_numpy(str)
    if not 2 <= count <= len(set(patients)):
        raise InputError(f"{count} folds cannot be made of {len(set(patients))} patients.")
    with catch_warnings(action="ignore", category=UserWarning):  # A rare class may be missing from a fold.
        folds = list(
            StratifiedGroupKFold(count, shuffle=True, random_state=seed).split(
                patients, data.codes(beats), patients
            )
        )
    return [np.unique(patients[held]) for _, held in folds]


def _resplit(data: Dataset, count: int, seed: int) -> Iterator[Dataset]:
    """Each fold as a study of its own, whose test split is that fold."""
    for fold in patient_folds(data, count, seed):
        rest = data.resplit(test=fold).labelled("train")
        if set(rest["label"]) != set(data.description.classes):
            raise InputError(
                "One fold holds all the patients of a class. Add patients, or try another --seed."
            )
        patients = rest["patient"].to_numpy(str)
        held = hold_out(data.codes(rest), patients, _VALIDATION_SHARE, np.random.default_rng(seed))
        yield data.resplit(np.unique(patients[held]), fold)


def cross_validate(
    data: Dataset,
    learners: Mapping[str, Learner],
    folds: int,
    seed: int,
    jobs: int,
    show: Callable[[int, int], None],
) -> dict[str, Outcome]:
    """Each learner's predictions for every patient, made by a model that never saw that patient."""
    tables, results = [], {name: list[np.ndarray]() for name in learners}
    for number, fold in enumerate(_resplit(data, folds, seed)):
        tables.append(fold.part("test"))
        materials = {raw: material(fold, raw) for raw in {each.reads_raw for each in learners.values()}}
        blendable = {}
        for index, (name, learner) in enumerate(learners.items()):
            given = materials[learner.reads_raw]
            predictor, _ = fit(given, (clone(learner).set_params(n_jobs=jobs), None))
            results[name].append(probabilities(fold, tables[-1], predictor, given.preprocessing))
            if given.preprocessing == data.description.preprocessing:
                blendable[name] = predictor
            show(number * len(learners) + index + 1, folds * len(learners))
        if len(blendable) > 1:
            blended = probabilities(
                fold, tables[-1], blend(fold, blendable)[0], data.description.preprocessing
            )
            results.setdefault(CHAMPION, []).append(blended)
    return {
        name: Outcome.of(data, pd.concat(tables), np.concatenate(parts)) for name, parts in results.items()
    }
