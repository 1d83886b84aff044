"""What every trained model offers, and the simplest that wrap others."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np


class Predictor(ABC):
    """A frozen dataclass in this package.

    Its fields are numeric arrays, JSON values, or other predictors (alone or in a tuple), which is all
    that a model file can hold. Files come from strangers, so indices are checked in `__post_init__`
    (raising ValueError) before a kernel follows them. Class and field names are part of the file format.
    """

    @abstractmethod
    def probabilities(self, X: np.ndarray) -> np.ndarray:
        """float64, shape (rows, classes); each row sums to 1."""

    @property
    @abstractmethod
    def size(self) -> int:
        """How many learned numbers it applies: weights and biases, support vectors' values, tree nodes."""

    @property
    def holds_training_data(self) -> bool:
        """Whether training rows can be read back from it. That is assumed unless a subclass knows better."""
        return True


def softmax(scores: np.ndarray) -> np.ndarray:
    odds = scores.T.copy()  # NumPy is quicker along the long axis.
    odds -= odds.max(axis=0)
    np.exp(odds, out=odds)
    return np.divide(odds.T, odds.sum(axis=0)[:, None], order="C")


class Wrapper(Predictor):
    """Transforms the inputs for another model."""

    inner: Predictor

    @abstractmethod
    def transform(self, X: np.ndarray) -> np.ndarray: ...

    def probabilities(self, X: np.ndarray) -> np.ndarray:
        return self.inner.probabilities(self.transform(X))

    @property
    def size(self) -> int:
        return self.inner.size

    @property
    def holds_training_data(self) -> bool:
        return self.inner.holds_training_data


@dataclass(frozen=True)
class Standardised(Wrapper):
    """Centres and scales the inputs with the training beats' statistics."""

    mean: np.ndarray
    scale: np.ndarray
    inner: Predictor

    def transform(self, X: np.ndarray) -> np.ndarray:
        return (np.asarray(X, np.float64) - self.mean) / self.scale


@dataclass(frozen=True)
class Blend(Predictor):
    """A weighted mean of several models' probabilities."""

    members: tuple[Predictor, ...]
    shares: np.ndarray

    def probabilities(self, X: np.ndarray) -> np.ndarray:
        if len(self.members) == 1:
            return self.members[0].probabilities(X)
        each = np.array([member.probabilities(X) for member in self.members])
        return np.einsum("m,mrc->rc", self.shares / self.shares.sum(dtype=np.float64), each)

    @property
    def size(self) -> int:
        return sum(member.size for member in self.members)

    @property
    def holds_training_data(self) -> bool:
        return any(member.holds_training_data for member in self.members)
