"""A model in which every patient outside the test split takes part: an average over folds, then calibrated."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from ecgpipe.datasets.dataset import Dataset, is_labelled
from ecgpipe.learners.base import Learner
from ecgpipe.parallel import Workers
from ecgpipe.predictors.base import Blend, Predictor
from ecgpipe.scoring.applying import probabilities
from ecgpipe.scoring.crossval import patient_folds
from ecgpipe.scoring.outcome import Outcome
from ecgpipe.training.calibration import calibration_of
from ecgpipe.training.fit import fit_one_of, joined, training_sets


def _mean_of(members: Sequence[Predictor]) -> Predictor:
    return Blend(tuple(members), np.ones(len(members)))


def fit_on_folds(
    data: Dataset, folds: int, learners: Sequence[Learner], jobs: int, show: Callable[[int, int], None]
) -> tuple[Predictor, Outcome]:
    """The model, and what it says of each patient when only the members that held that patient out are asked.

    Each learner trains once for each fold, and stops early on that fold.
    """
    description, tables, held_out, members = data.description, [], [], []
    for number, patients in enumerate(patient_folds(data, folds, 0)):
        fold = data.resplit(validation=patients)
        sets = training_sets(fold)
        with Workers(sets, jobs) as workers:
            fitted = workers.map(
                fit_one_of, [(at, each, None) for each in learners for at in range(len(sets))]
            )
        members.append([_mean_of([own for own, _ in fitted[at :: len(sets)]]) for at in range(len(sets))])
        tables.append(fold.part("validation"))
        held_out.append(probabilities(fold, tables[-1], joined(fold, members[-1]), description.preprocessing))
        show(number + 1, folds)

    table, found = pd.concat(tables), np.concatenate(held_out)
    known, truth, finished = is_labelled(table).to_numpy(), data.targets(table), []
    for label, own in enumerate(zip(*members, strict=True)):
        if description.several_labels:
            sides = np.column_stack([1 - found[:, label], found[:, label]])
            finished.append(calibration_of(_mean_of(own), sides[known], truth[known, label].astype(int)))
            found[:, label] = finished[-1].corrected(sides)[:, 1]
        else:
            finished.append(calibration_of(_mean_of(own), found[known], truth[known]))
            found = finished[-1].corrected(found)
    return joined(data, finished), Outcome.of(description, table, found)
