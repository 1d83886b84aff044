"""The functions that a neuron applies to its sum, and those that turn outputs into probabilities."""

from collections.abc import Callable
from enum import IntEnum

import numpy as np

from ecgpipe.predictors.base import softmax


class Activation(IntEnum):
    """Model files and compiled code hold these numbers, so they never change."""

    identity = 0
    sigmoid = 1
    tanh = 2
    relu = 3
    gaussian = 4

    @property
    def plain_parameter(self) -> float:
        """The parameter that gives the textbook function: no leak for ReLU, and else a slope of one."""
        return 0.0 if self is Activation.relu else 1.0


# Each takes the sums and one parameter. `learners.network.units.activate` is their compiled form.
FUNCTIONS: dict[Activation, Callable[[np.ndarray, float], np.ndarray]] = {
    Activation.identity: lambda sums, _: sums,
    Activation.sigmoid: lambda sums, slope: 0.5 + 0.5 * np.tanh(0.5 * slope * sums),
    Activation.tanh: lambda sums, slope: np.tanh(slope * sums),
    Activation.relu: lambda sums, leak: (
        np.where(sums > 0, sums, leak * sums) if leak else np.maximum(sums, 0)
    ),
    Activation.gaussian: lambda sums, narrowness: np.exp(-np.square(narrowness * sums)),
}
OUTPUTS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "softmax": softmax,
    # Each sigmoid's share of their sum, by way of logarithms so that it is never 0 / 0.
    "sigmoid": lambda scores: softmax(-np.logaddexp(0, -scores)),
}
