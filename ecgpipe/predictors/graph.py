"""A trained network of any wiring: skip connections, any depth, loops, and an activation for each neuron."""

from dataclasses import dataclass

import numpy as np

from ecgpipe.predictors.activations import FUNCTIONS, OUTPUTS, Activation
from ecgpipe.predictors.base import Predictor

MOST_STEPS = 100
_VALUES_AT_ONCE = 2**21


@dataclass(frozen=True)
class Graph(Predictor):
    """Nodes are numbered: first the inputs that it reads, and then the neurons.

    Neurons start at zero. In each step they are updated in turn, from their sources' latest values. A network
    whose links all lead to higher numbers therefore needs one step.
    """

    columns: np.ndarray
    """The column of X that each input reads."""
    bias: np.ndarray
    activation: np.ndarray
    parameter: np.ndarray
    """For each neuron: its bias, its `Activation`, and that function's parameter."""
    source: np.ndarray
    target: np.ndarray
    weight: np.ndarray
    """For each link: the nodes that it joins, and its weight. Links are sorted by target."""
    outputs: np.ndarray
    """The node of each class."""
    steps: int = 1
    output: str = "softmax"

    def __post_init__(self) -> None:
        indices = (self.columns, self.activation, self.source, self.target, self.outputs)
        if not (
            all(array.ndim == 1 and array.dtype.kind in "iu" and (array >= 0).all() for array in indices)
            and self.bias.shape == self.activation.shape == self.parameter.shape
            and self.source.shape == self.target.shape == self.weight.shape
            and np.isin(self.activation, list(Activation)).all()
            and all((nodes < self.n_nodes).all() for nodes in (self.source, self.target, self.outputs))
            and all((nodes >= len(self.columns)).all() for nodes in (self.target, self.outputs))
            and (self.target[:-1] <= self.target[1:]).all()
            and len(self.outputs) > 0
        ):
            raise ValueError("The neurons and links do not form a network.")
        if not isinstance(self.steps, int) or not 1 <= self.steps <= MOST_STEPS:
            raise ValueError(f"The network must run for 1 to {MOST_STEPS} steps.")
        if self.output not in OUTPUTS:
            raise ValueError("The network has an unknown output function.")

    @property
    def n_nodes(self) -> int:
        return len(self.columns) + len(self.bias)

    @property
    def connections(self) -> int:
        """Weights, without the biases."""
        return len(self.weight)

    @property
    def size(self) -> int:
        plain = [Activation(code).plain_parameter for code in self.activation]
        tuned = (self.parameter != plain) & (self.activation != Activation.identity)
        return self.connections + len(self.bias) + int(tuned.sum())

    @property
    def holds_training_data(self) -> bool:
        return False

    def probabilities(self, X: np.ndarray) -> np.ndarray:
        rows = max(1, _VALUES_AT_ONCE // self.n_nodes)
        scores = np.empty((len(X), len(self.outputs)))
        for start in range(0, len(X), rows):
            scores[start : start + rows] = self._scores(X[start : start + rows])
        return OUTPUTS[self.output](scores)

    def _scores(self, X: np.ndarray) -> np.ndarray:
        n_inputs = len(self.columns)
        values = np.zeros((self.n_nodes, len(X)))
        values[:n_inputs] = X[:, self.columns].T
        edges = np.searchsorted(self.target, np.arange(n_inputs, self.n_nodes + 1))
        for _ in range(self.steps):
            for neuron, bias in enumerate(self.bias):
                links = slice(edges[neuron], edges[neuron + 1])
                sums = bias + self.weight[links] @ values[self.source[links]]
                values[n_inputs + neuron] = FUNCTIONS[self.activation[neuron]](sums, self.parameter[neuron])
        return values[self.outputs].T
