"""A trained network of any wiring: skip connections, any depth, and loops."""

from dataclasses import dataclass

import numpy as np

from ecgpipe.predictors.base import Predictor
from ecgpipe.predictors.layered import ACTIVATIONS, OUTPUTS, ROWS_AT_ONCE

MOST_STEPS = 100


def stretch_means(X: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Column i of the result is the mean of columns edges[i] to edges[i + 1] - 1."""
    if X.shape[1] != edges[-1]:
        raise ValueError(f"The network reads {edges[-1]} values, not {X.shape[1]}.")
    if len(edges) - 1 == X.shape[1]:
        return X
    return np.add.reduceat(X, edges[:-1], axis=1) / np.diff(edges).astype(X.dtype)


@dataclass(frozen=True)
class Wired(Predictor):
    """Neurons start at zero. In each step they are updated in turn, from their sources' latest values."""

    edges: np.ndarray
    """Input neuron i is the mean of columns edges[i] to edges[i + 1] - 1."""
    sources: np.ndarray
    """Of each link: an input neuron's number, or the count of input neurons plus another neuron's number."""
    targets: np.ndarray
    weights: np.ndarray
    biases: np.ndarray
    outputs: np.ndarray
    """Each class's neuron. Its value is its sum, with no activation."""
    steps: int
    activation: str
    output: str

    def __post_init__(self) -> None:
        if self.activation not in ACTIVATIONS or self.output not in OUTPUTS:
            raise ValueError("The network has an unknown activation or output function.")
        if not isinstance(self.steps, int) or not 1 <= self.steps <= MOST_STEPS:
            raise ValueError(f"The network must run for 1 to {MOST_STEPS} steps.")
        indices = (self.edges, self.sources, self.targets, self.outputs)
        if any(a.ndim != 1 or a.dtype.kind != "i" or a.size == 0 or a.min() < 0 for a in indices):
            raise ValueError("The network's indices are not lists of counts.")
        if self.edges[0] != 0 or (np.diff(self.edges) < 1).any():
            raise ValueError("The network's input stretches are out of order.")
        if self.biases.ndim != 1 or not self.sources.shape == self.targets.shape == self.weights.shape:
            raise ValueError("The network's links and weights do not match.")
        n = len(self.biases)
        if self.sources.max() >= len(self.edges) - 1 + n or max(self.targets.max(), self.outputs.max()) >= n:
            raise ValueError("The network refers to a neuron that it lacks.")

    def probabilities(self, X: np.ndarray) -> np.ndarray:
        n_inputs, n, weights = len(self.edges) - 1, len(self.biases), self.weights.astype(np.float64)
        by_target = np.argsort(self.targets, kind="stable")
        incoming = np.split(by_target, np.searchsorted(self.targets[by_target], np.arange(1, n)))
        is_output, activate = np.isin(np.arange(n), self.outputs), ACTIVATIONS[self.activation]
        scores = np.empty((len(X), len(self.outputs)))
        for start in range(0, len(X), ROWS_AT_ONCE):
            inputs = stretch_means(X[start : start + ROWS_AT_ONCE], self.edges)
            values = np.zeros((n_inputs + n, len(inputs)))
            values[:n_inputs] = inputs.T
            for _ in range(self.steps):
                for neuron, links in enumerate(incoming):
                    sums = weights[links] @ values[self.sources[links]] + self.biases[neuron]
                    values[n_inputs + neuron] = sums if is_output[neuron] else activate(sums)
            scores[start : start + ROWS_AT_ONCE] = values[n_inputs + self.outputs].T
        return OUTPUTS[self.output](scores)

    @property
    def size(self) -> int:
        return self.weights.size + self.biases.size

    @property
    def connections(self) -> int:
        """Weights, and one for each column that goes into a mean: the multiplications of one step."""
        widths = np.diff(self.edges)[np.unique(self.sources[self.sources < len(self.edges) - 1])]
        return self.weights.size + int(widths[widths > 1].sum())

    @property
    def holds_training_data(self) -> bool:
        return False
