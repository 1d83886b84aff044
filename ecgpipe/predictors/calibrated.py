"""A model whose probabilities were corrected on patients that it did not train on."""

from dataclasses import dataclass

import numpy as np

from ecgpipe.predictors.base import Predictor, softmax

LEAST_PROBABILITY = 1e-6


@dataclass(frozen=True)
class Calibrated(Predictor):
    """Scales the log probabilities by `sharpness`, and adds a bias for each class."""

    sharpness: float
    bias: np.ndarray
    inner: Predictor

    def corrected(self, probabilities: np.ndarray) -> np.ndarray:
        return softmax(self.sharpness * np.log(probabilities + LEAST_PROBABILITY) + self.bias)

    def probabilities(self, X: np.ndarray) -> np.ndarray:
        return self.corrected(self.inner.probabilities(X))

    @property
    def size(self) -> int:
        return self.inner.size

    @property
    def holds_training_data(self) -> bool:
        return self.inner.holds_training_data
