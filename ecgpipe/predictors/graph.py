"""A feed-forward network of any wiring, in which each neuron has its own activation function."""

from dataclasses import dataclass

import numpy as np

from ecgpipe.predictors.base import Predictor, softmax

# A neuron's activation is stored as its place in this table. Each takes the summed input and one parameter.
ACTIVATIONS = {
    "identity": lambda z, _: z,
    "sigmoid": lambda z, slope: 0.5 + 0.5 * np.tanh(0.5 * slope * z),
    "tanh": lambda z, slope: np.tanh(slope * z),
    "relu": lambda z, leak: np.where(z > 0, z, leak * z),
    "gaussian": lambda z, narrowness: np.exp(-np.square(narrowness * z)),
}
_VALUES_AT_ONCE = 2**21


@dataclass(frozen=True)
class Graph(Predictor):
    """Nodes are numbered: the inputs that it reads, then the neurons, of which the last are the outputs.

    Every synapse leads to a higher number, and they are sorted by target.
    """

    columns: np.ndarray
    """The column of X that each input reads."""
    bias: np.ndarray
    activation: np.ndarray
    parameter: np.ndarray
    source: np.ndarray
    target: np.ndarray
    weight: np.ndarray
    n_classes: int

    def __post_init__(self) -> None:
        indices = (self.columns, self.activation, self.source, self.target)
        if not (
            all(array.ndim == 1 and array.dtype.kind in "iu" and (array >= 0).all() for array in indices)
            and self.bias.shape == self.activation.shape == self.parameter.shape
            and self.source.shape == self.target.shape == self.weight.shape
            and 0 < self.n_classes <= len(self.bias)
            and (self.activation < len(ACTIVATIONS)).all()
            and (self.source < self.target).all()
            and (self.target[:-1] <= self.target[1:]).all()
            and ((self.target >= len(self.columns)) & (self.target < self.n_nodes)).all()
        ):
            raise ValueError("The neurons and synapses do not form a feed-forward network.")

    @property
    def n_nodes(self) -> int:
        return len(self.columns) + len(self.bias)

    @property
    def size(self) -> int:
        return len(self.weight) + len(self.bias) + int(np.count_nonzero(self.activation))

    def probabilities(self, X: np.ndarray) -> np.ndarray:
        step = max(1, _VALUES_AT_ONCE // self.n_nodes)
        scores = np.empty((len(X), self.n_classes))
        for start in range(0, len(X), step):
            scores[start : start + step] = self._scores(X[start : start + step])
        return softmax(scores)

    def _scores(self, X: np.ndarray) -> np.ndarray:
        functions = list(ACTIVATIONS.values())
        n_inputs = len(self.columns)
        values = np.empty((self.n_nodes, len(X)))
        values[:n_inputs] = X[:, self.columns].T
        edges = np.searchsorted(self.target, np.arange(n_inputs, self.n_nodes + 1))
        for neuron, bias in enumerate(self.bias):
            links = slice(edges[neuron], edges[neuron + 1])
            total = bias + self.weight[links] @ values[self.source[links]]
            values[n_inputs + neuron] = functions[self.activation[neuron]](total, self.parameter[neuron])
        return values[-self.n_classes :].T

    @property
    def holds_training_data(self) -> bool:
        return False
