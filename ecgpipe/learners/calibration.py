"""Turn a classifier's scores into probabilities that match how often it is right."""

import numpy as np

from ecgpipe.learners.base import Beats
from ecgpipe.predictors.base import softmax

_FACTORS = np.geomspace(0.05, 5, 41)


def fit_sharpness(scores: np.ndarray, beats: Beats) -> float:
    """The factor on `scores` whose softmax has the least cross-entropy.

    As in Platt's method the labels are softened by one row's worth, so no score leads to certainty.
    """
    count, n_classes = scores.shape
    targets = (count * np.eye(n_classes)[beats.y] + 1) * beats.weight[:, None]
    tiny = np.finfo(float).tiny
    errors = [-(targets * np.log(softmax(factor * scores) + tiny)).sum() for factor in _FACTORS]
    return float(_FACTORS[np.argmin(errors)])
