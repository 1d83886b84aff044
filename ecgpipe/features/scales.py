"""Transforms that keep an input bounded or light-tailed, which small networks need."""

from typing import TypeVar

import numpy as np

Values = TypeVar("Values", float, np.ndarray)

_LINEAR_MV = 0.1
FINE_MV = 0.05  # For `compressed`, where a few hundredths of a millivolt matter.
_LOG_FLOOR = 0.01
_LINEAR_RR_CHANGE = 0.05
_LARGEST_COSINE = 0.98


def floored_log(values: np.ndarray) -> np.ndarray:
    """Differences below a hundredth, which are mostly noise, hardly count."""
    return np.log(values + _LOG_FLOOR)


def rr_change(log_ratios: np.ndarray) -> np.ndarray:
    """Linear for small changes of the RR interval, and logarithmic for large ones."""
    return np.arcsinh(log_ratios / _LINEAR_RR_CHANGE)


def fisher(cosines: np.ndarray) -> np.ndarray:
    """Fisher's transform, which spreads out the values near 1."""
    return np.arctanh(_LARGEST_COSINE * cosines)


def above(values: Values, limit: float, softness: float) -> Values:
    """A clinical limit as a soft step: 0.12 at `softness` below it, 0.5 on it and 0.88 as far above."""
    return (1 + np.tanh((values - limit) / softness)) / 2


def excess(values: Values, limit: float, softness: float) -> Values:
    """How far a clinical limit is passed: nearly zero a few times `softness` below it, then rising ever slower."""
    return np.arcsinh(np.logaddexp(0, (values - limit) / softness) / 2)


def compressed(values: Values, linear: float = _LINEAR_MV) -> Values:
    """Linear up to about `linear` and logarithmic beyond, so that a small wave counts beside a tall one."""
    return np.arcsinh(values / linear)
