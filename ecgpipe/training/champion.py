"""The champion stage: blend a study's learners, by their validation scores alone."""

from collections.abc import Collection, Mapping

import numpy as np

from ecgpipe.datasets.dataset import Dataset
from ecgpipe.datasets.paths import CHAMPION, StudyPaths
from ecgpipe.errors import InputError
from ecgpipe.predictors.base import Blend, Predictor
from ecgpipe.predictors.file import read_model
from ecgpipe.training.fit import probabilities
from ecgpipe.training.outputs import publish

MEMBERS = 5
_FLOOR = 1e-3  # So that one confident mistake does not decide the ranking.


def blend(data: Dataset, predictors: Mapping[str, Predictor]) -> tuple[Predictor, dict[str, float]]:
    """An even blend of the few with the lowest log loss on the validation beats.

    A few validation patients cannot bear more choosing than that: fitted shares, or a ranking by the
    headline score, which some learners have already optimised there, would overfit them.
    """
    description, beats = data.description, data.labelled("validation")
    truth = data.codes(beats)
    weights = np.bincount(truth)[truth] ** -description.balance

    def log_loss(name: str) -> float:
        found = probabilities(data, beats, predictors[name], description.preprocessing)
        return float(np.average(-np.log(found[np.arange(len(truth)), truth] + _FLOOR), weights=weights))

    chosen = sorted(predictors, key=log_loss)[:MEMBERS]
    shares = dict.fromkeys(chosen, 1 / len(chosen))
    return Blend(tuple(predictors[name] for name in shares), np.array(list(shares.values()))), shares


def crown(study: str, learners: Collection[str]) -> None:
    data, paths = Dataset.open(study), StudyPaths(study)
    own = data.description.preprocessing
    predictors = {}
    for name in learners:
        predictor, metadata, _ = read_model(paths.model(name))
        if tuple(metadata["preprocessing"]["representation"]) == own.representation:
            predictors[name] = predictor
    if not predictors:
        raise InputError(f"No learner reads the representation of '{study}', so there is none to blend.")
    champion, shares = blend(data, predictors)
    publish(data, CHAMPION, champion, own, {"search": {"shares": shares}}, {"learners": list(learners)})
