"""Models that reduce their inputs before another model reads them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ecgpipe.predictors.base import Predictor, Wrapper


@dataclass(frozen=True)
class Selected(Wrapper):
    """Reads only some columns."""

    columns: np.ndarray
    inner: Predictor

    def transform(self, X: np.ndarray) -> np.ndarray:
        return X[:, self.columns]


@dataclass(frozen=True)
class Clipped(Wrapper):
    """Input i is column columns[i], clipped to lie from low[i] to high[i], and then standardised."""

    columns: np.ndarray
    low: np.ndarray
    high: np.ndarray
    mean: np.ndarray
    scale: np.ndarray
    inner: Predictor

    def transform(self, X: np.ndarray) -> np.ndarray:
        """float32 inputs stay float32, which halves the time of the network that reads them."""
        single = X.dtype == np.float32
        low, high, mean, scale = self._single if single else (self.low, self.high, self.mean, self.scale)
        values: np.ndarray = X.take(self.columns, axis=1).astype(
            np.float32 if single else np.float64, copy=False
        )
        np.minimum(np.maximum(values, low, out=values), high, out=values)
        values -= mean
        values /= scale
        return values

    @cached_property
    def _single(self) -> tuple[np.ndarray, ...]:
        return tuple(each.astype(np.float32) for each in (self.low, self.high, self.mean, self.scale))


@dataclass(frozen=True)
class Shortened(Wrapper):
    """Resamples each lead with `matrix`, of shape (values in a lead, values kept)."""

    matrix: np.ndarray
    inner: Predictor

    def transform(self, X: np.ndarray) -> np.ndarray:
        return shorten(np.asarray(X, np.float64), self.matrix)


def shorten(X: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return (X.reshape(-1, len(matrix)) @ matrix).reshape(len(X), -1)
