"""Blend a study's learners into its champion, by their validation scores alone."""

from collections.abc import Mapping

import numpy as np

from ecgpipe.datasets.dataset import Dataset
from ecgpipe.errors import InputError
from ecgpipe.predictors.base import Blend, Predictor
from ecgpipe.scoring.applying import probabilities

PLACES = 6
_FLOOR = 1e-3  # So that one confident mistake does not decide the ranking.


def _shares(likelihoods: Mapping[str, np.ndarray], weights: np.ndarray) -> dict[str, float]:
    """Each place goes to the learner that most lowers the blend's log loss (Caruana et al. 2004).

    A learner can take several places, so one that is far ahead is not diluted by the rest. So few places
    leave little room to overfit the validation patients.
    """
    chosen: list[str] = []
    total = np.zeros(len(weights))
    for count in range(1, PLACES + 1):
        losses = {
            name: np.average(-np.log((total + own) / count + _FLOOR), weights=weights)
            for name, own in likelihoods.items()
        }
        chosen.append(min(losses, key=losses.__getitem__))
        total += likelihoods[chosen[-1]]
    return {name: chosen.count(name) / PLACES for name in chosen}


def blend(data: Dataset, predictors: Mapping[str, Predictor]) -> tuple[Predictor, dict[str, float]]:
    """The champion, and each member's share of it. Where there are several labels, all share one blend."""
    if not predictors:
        raise InputError(
            f"No learner of '{data.description.study}' can join its champion. One must read the study's own "
            "representation, and hold no training data unless `champion_may_hold_data` is true."
        )
    description, table = data.description, data.labelled("validation")
    truth = data.targets(table)

    def likelihoods(predictor: Predictor) -> np.ndarray:
        """The probability that it gives to each true label."""
        found = probabilities(data, table, predictor, description.preprocessing)
        return (
            np.where(truth, found, 1 - found).ravel()
            if truth.ndim == 2
            else found[np.arange(len(truth)), truth]
        )

    codes = (truth + 2 * np.arange(truth.shape[1])).ravel() if truth.ndim == 2 else truth
    weights = np.bincount(codes)[codes] ** -description.balance
    shares = _shares({name: likelihoods(predictor) for name, predictor in predictors.items()}, weights)
    return Blend(tuple(predictors[name] for name in shares), np.array(list(shares.values()))), shares
