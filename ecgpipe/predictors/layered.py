"""A trained layered network."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from ecgpipe.predictors.activations import FUNCTIONS, OUTPUTS, Activation
from ecgpipe.predictors.base import Predictor

ROWS_AT_ONCE = 512


def layer_matrices(weights: np.ndarray, sizes: Sequence[int]) -> list[np.ndarray]:
    """Views of each layer's matrix, whose rows are neurons: incoming weights, then the bias."""
    matrices, start = [], 0
    for m, n in pairwise(sizes):
        matrices.append(weights[start : start + n * (m + 1)].reshape(n, m + 1))
        start += n * (m + 1)
    return matrices


@dataclass(frozen=True)
class Layered(Predictor):
    weights: np.ndarray
    sizes: np.ndarray
    """Inputs, each hidden layer, outputs."""
    activation: str
    output: str

    def __post_init__(self) -> None:
        if self.activation not in Activation.__members__ or self.output not in OUTPUTS:
            raise ValueError("The network has an unknown activation or output function.")
        if (
            self.sizes.ndim != 1
            or self.sizes.dtype.kind != "i"
            or len(self.sizes) < 2
            or self.sizes.min() < 1
        ):
            raise ValueError("The network's layer sizes are not two or more counts.")
        if self.weights.shape != (sum(n * (m + 1) for m, n in pairwise(self.sizes.tolist())),):
            raise ValueError("The network's weights do not fit its layer sizes.")

    @cached_property
    def _layers(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each layer's weights, of shape (inputs, neurons), and its biases."""
        matrices = layer_matrices(self.weights, self.sizes.tolist())
        return [(matrix[:, :-1].T.copy(), matrix[:, -1].copy()) for matrix in matrices]

    def probabilities(self, X: np.ndarray) -> np.ndarray:
        """The sums are float32 only if both the inputs and the weights are."""
        scores, hidden = np.empty((len(X), self.sizes[-1])), Activation[self.activation]
        for start in range(0, len(X), ROWS_AT_ONCE):
            values = X[start : start + ROWS_AT_ONCE]
            for depth, (weights, biases) in enumerate(self._layers):
                values = (FUNCTIONS[hidden](values, hidden.plain_parameter) if depth else values) @ weights
                values += biases
            scores[start : start + ROWS_AT_ONCE] = values
        return OUTPUTS[self.output](scores)

    @property
    def size(self) -> int:
        return self.weights.size

    @property
    def connections(self) -> int:
        """Weights, without the biases."""
        return self.size - int(self.sizes[1:].sum())

    @property
    def holds_training_data(self) -> bool:
        return False
