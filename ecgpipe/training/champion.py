"""The champion stage: blend a study's learners, by their validation scores alone."""

from collections.abc import Collection, Mapping

import numpy as np

from ecgpipe.datasets.dataset import Dataset
from ecgpipe.datasets.paths import CHAMPION, StudyPaths
from ecgpipe.errors import InputError
from ecgpipe.predictors.base import Blend, Predictor
from ecgpipe.predictors.file import read_model
from ecgpipe.training.outputs import outcome_of, publish

MEMBERS = 5


def blend(data: Dataset, predictors: Mapping[str, Predictor]) -> tuple[Predictor, dict[str, float]]:
    """An even blend of the best few. Fitting the shares would overfit the few validation patients."""
    description = data.description
    scores = {
        name: outcome_of(data, "validation", predictor, description.preprocessing).measure(description)[0]
        for name, predictor in predictors.items()
    }
    chosen = sorted(scores, key=lambda name: -scores[name])[:MEMBERS]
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
