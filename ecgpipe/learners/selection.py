"""Choose the few dozen inputs that tell most, and limit the range of each.

A network or an SVM that reads hundreds of noisy inputs needs more patients than most studies have. Many ECG
measurements also matter only beyond a threshold, as an ST level does. So the candidates include the part
of each column that lies below or above a quantile, as in MARS (Friedman 1991).
"""

from typing import NamedTuple

import numpy as np

# Added to each input's variance. Correlated inputs then share the work, which carries over to new patients.
_RIDGE = 0.5
# For `ranked_inputs` the ridge is this over the square root of the rows, so that it is milder with more data.
_RIDGE_AT_ONE_ROW = 40.0
_THRESHOLD_QUANTILES = (0.2, 0.5, 0.8)
# An input is clipped where it lies beyond these quantiles by this share of the distance between them.
_TAIL_QUANTILES, _TAIL_MARGIN = (0.01, 0.99), 0.25
# Rows are sampled to keep the candidates' table within about this many values.
_MOST_VALUES, _FEWEST_ROWS, _MOST_ROWS = 6_000_000, 1_000, 8_000
# A small study gets one selected input for this many rows, but not fewer than this many inputs.
_ROWS_AN_INPUT, _FEWEST_INPUTS = 12, 16
_CURVE_CORRELATION = 0.5
_CONSTANT_BELOW = 1e-12


class Ranges(NamedTuple):
    """Input i is column columns[i], clipped to lie from low[i] to high[i]."""

    columns: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def apply(self, X: np.ndarray) -> np.ndarray:
        values = X.take(self.columns, axis=1)
        return values.clip(self.low.astype(X.dtype), self.high.astype(X.dtype), out=values)


def _sampled(count: int, most: int) -> np.ndarray:
    return np.sort(np.random.default_rng(0).permutation(count)[:most])


def _standardised(X: np.ndarray) -> np.ndarray:
    scaled = X - X.mean(axis=0, dtype=np.float64).astype(X.dtype)
    scaled /= np.maximum(scaled.std(axis=0), _CONSTANT_BELOW)
    return scaled


def _quantiles(X: np.ndarray, shares: tuple[float, ...]) -> np.ndarray:
    """A row for each share. One sort is several times quicker than np.quantile."""
    ordered = np.sort(X[_sampled(len(X), _MOST_ROWS)].T.copy())
    return ordered[:, np.rint(np.multiply(shares, ordered.shape[1] - 1)).astype(int)].T.astype(np.float64)


def whole_columns(X: np.ndarray) -> Ranges:
    """Every column, with only its outliers clipped. One that seldom leaves a single value is left alone."""
    low, high = _quantiles(X, _TAIL_QUANTILES)
    margin = np.where(high > low, _TAIL_MARGIN * (high - low), np.inf)
    return Ranges(np.arange(X.shape[1]), low - margin, high + margin)


def is_curve(X: np.ndarray) -> bool:
    """Whether every column follows the one before it, as the samples of one lead's raw beat do."""
    scaled = _standardised(X[_sampled(len(X), _FEWEST_ROWS)])
    return bool(((scaled[:, 1:] * scaled[:, :-1]).mean(axis=0) > _CURVE_CORRELATION).all())


def ranked_inputs(X: np.ndarray, y: np.ndarray, count: int) -> Ranges:
    """At most `count` inputs, the most telling first.

    Where every column has a place, or they are samples of a curve, each input is a whole column.
    """
    thresholds = X.shape[1] > count and not is_curve(X)
    if thresholds:
        count = min(count, max(_FEWEST_INPUTS, len(y) // _ROWS_AN_INPUT))
    columns, low, high = whole_columns(X)
    cuts = _quantiles(X, _THRESHOLD_QUANTILES if thresholds else ())
    candidates = Ranges(
        np.tile(columns, 1 + 2 * len(cuts)),
        np.concatenate([low, *[low] * len(cuts), *cuts]),
        np.concatenate([high, *cuts, *[high] * len(cuts)]),
    )
    rows = _sampled(len(y), int(np.clip(_MOST_VALUES // len(candidates.columns), _FEWEST_ROWS, _MOST_ROWS)))
    # A rare class counts for more than its share of the rows, and for less than a common class.
    targets = _class_columns(y[rows])
    targets /= np.sqrt(np.maximum(targets.std(axis=0), _CONSTANT_BELOW))
    scaled, ridge = _standardised(candidates.apply(X[rows])), _RIDGE_AT_ONE_ROW / np.sqrt(len(y))
    chosen = _select_forward(scaled, targets, min(count, len(candidates.columns)), ridge)
    return Ranges(*(values[chosen] for values in candidates))


def choose_inputs(X: np.ndarray, y: np.ndarray, count: int) -> np.ndarray:
    """The numbers of the `count` most telling whole columns, in their own order."""
    return np.sort(_select_forward(_standardised(X), _standardised(_class_columns(y)), count, _RIDGE))


def _class_columns(y: np.ndarray) -> np.ndarray:
    indicators = (y[:, None] == np.unique(y)).astype(np.float32)
    return indicators - indicators.mean(axis=0)


def _select_forward(scaled: np.ndarray, targets: np.ndarray, count: int, ridge: float) -> list[int]:
    """Each step takes the column that most improves a ridge regression on the targets."""
    explains = (scaled.T @ targets / len(scaled)).astype(np.float64)
    variance = np.full(scaled.shape[1], 1 + ridge)
    chosen: list[int] = []
    factors = np.zeros((count, scaled.shape[1]))  # A Cholesky factor of the covariance, a row for each step.
    for step in range(count):
        gain = np.square(explains).sum(axis=1) / np.maximum(variance, ridge)
        gain[chosen] = -1
        best = int(gain.argmax())
        covariance = scaled[:, best].copy() @ scaled / len(scaled) - factors[:, best] @ factors
        factors[step] = covariance / np.sqrt(variance[best])
        explains -= np.outer(factors[step], explains[best] / np.sqrt(variance[best]))
        variance -= np.square(factors[step])
        chosen.append(best)
    return chosen
