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
        # In place and in the precision of X, since a day's beats pass through here once for each fold.
        values = np.take(X, self.columns, axis=1).astype(np.result_type(X, np.float32), copy=False)
        low, high, mean, scale = (
            each.astype(values.dtype) for each in (self.low, self.high, self.mean, self.scale)
        )
        np.minimum(np.maximum(values, low, out=values), high, out=values)
        values -= mean
        values /= scale
        return values


@dataclass(frozen=True)
class Shortened(Wrapper):
    """Resamples each lead with `matrix`, of shape (values in a lead, values kept)."""

    matrix: np.ndarray
    inner: Predictor

    def transform(self, X: np.ndarray) -> np.ndarray:
        return shorten(np.asarray(X, np.float64), self.matrix)


def shorten(X: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return (X.reshape(-1, len(matrix)) @ matrix).reshape(len(X), -1)
