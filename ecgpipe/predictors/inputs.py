"""Models that reduce their inputs before another model reads them."""

from dataclasses import dataclass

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
        values = np.take(X, self.columns, axis=1).astype(np.float64, copy=False)
        return (values.clip(self.low, self.high, out=values) - self.mean) / self.scale


@dataclass(frozen=True)
class Shortened(Wrapper):
    """Resamples each lead with `matrix`, of shape (values in a lead, values kept)."""

    matrix: np.ndarray
    inner: Predictor

    def transform(self, X: np.ndarray) -> np.ndarray:
        return shorten(np.asarray(X, np.float64), self.matrix)


def shorten(X: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return (X.reshape(-1, len(matrix)) @ matrix).reshape(len(X), -1)
