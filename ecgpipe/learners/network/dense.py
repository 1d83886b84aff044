"""A layered network: its shape, and its forward and backward pass.

Its weights are one float32 vector. That holds a matrix for each layer, with a row for each neuron: the
neuron's incoming weights, then its bias.
"""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ecgpipe.jit import kernel
from ecgpipe.learners.base import Beats
from ecgpipe.learners.network.descent import Descent, descend, mean_error
from ecgpipe.learners.network.units import (
    OUTPUT_OF,
    HiddenActivation,
    Loss,
    activate,
    kernel_codes,
    output_error,
    through_activation,
)
from ecgpipe.predictors.layered import Layered, layer_matrices

_BEATS_AT_ONCE = 2048


@dataclass(frozen=True)
class Network:
    sizes: tuple[int, ...]
    """Inputs, each hidden layer, outputs."""
    activation: HiddenActivation
    loss: Loss

    @property
    def codes(self) -> tuple[int, int]:
        return kernel_codes(self.activation, self.loss)

    @property
    def neuron_lengths(self) -> np.ndarray:
        """How many weights each neuron has, with its bias."""
        return np.repeat(np.add(self.sizes[:-1], 1), self.sizes[1:])

    def random_weights(self, rng: np.random.Generator) -> np.ndarray:
        """Uniform in Glorot and Bengio's (2010) range."""
        layers = [rng.uniform(-1, 1, n * (m + 1)) * math.sqrt(6 / (m + n)) for m, n in pairwise(self.sizes)]
        return np.concatenate(layers, dtype=np.float32)

    def error(self, weights: np.ndarray, beats: Beats) -> float:
        """The weighted mean error; infinity if the weights have overflowed."""
        total, (activation, loss) = 0.0, self.codes
        with np.errstate(over="ignore", invalid="ignore"):
            for start in range(0, len(beats.y), _BEATS_AT_ONCE):
                rows = slice(start, start + _BEATS_AT_ONCE)
                values = beats.X[rows].T
                for depth, matrix in enumerate(layer_matrices(weights, self.sizes)):
                    if depth:
                        activate(values.reshape(-1), activation)
                    values = matrix[:, :-1] @ values
                    values += matrix[:, -1:]
                spare = np.empty((2, values.shape[1]), np.float32)
                total += output_error(values, beats.y[rows], beats.weight[rows], loss, spare)
        return mean_error(total, len(beats.y))

    def train(
        self,
        weights: np.ndarray,
        velocity: np.ndarray,
        beats: Beats,
        order: np.ndarray,
        batch_size: int,
        descent: Descent,
    ) -> float:
        """One pass over the beats in `order`, in place. Returns the mean error met on the way."""
        data = (beats.X, beats.y, beats.weight, order, min(batch_size, len(order)))
        activation, loss = self.codes
        total = _train(weights, velocity, np.array(self.sizes), activation, loss, *data, descent)
        return mean_error(total, len(order))

    def predictor(self, weights: np.ndarray) -> Layered:
        return Layered(weights, np.array(self.sizes, np.int64), self.activation, OUTPUT_OF[self.loss])


@kernel
def _load_batch(
    X: np.ndarray,
    y: np.ndarray,
    weight: np.ndarray,
    beats: np.ndarray,
    inputs: np.ndarray,
    labels: np.ndarray,
    shares: np.ndarray,
) -> None:
    """Copy `beats` into the last three arrays. Each row of `inputs` ends in a one, which biases multiply."""
    for i in range(len(labels)):
        # A short last batch is filled up with rows whose weight is zero.
        present = i < len(beats)
        beat = np.uint64(beats[i if present else 0])
        labels[i], shares[i] = y[beat], weight[beat] / len(labels) if present else 0.0
        for j in range(X.shape[1]):
            inputs[i, j] = X[beat, j]
        inputs[i, -1] = 1


@kernel
def _matrix(flat: np.ndarray, start: int, rows: int, columns: int) -> np.ndarray:
    return flat[start : start + rows * columns].reshape(rows, columns)


@kernel
def _train(
    weights: np.ndarray,
    velocity: np.ndarray,
    sizes: np.ndarray,
    activation: int,
    loss: int,
    X: np.ndarray,
    y: np.ndarray,
    weight: np.ndarray,
    order: np.ndarray,
    batch: int,
    descent: Descent,
) -> float:
    depth, n_inputs, n_rows = len(sizes) - 1, sizes[0], 0
    for layer in range(depth):
        n_rows += sizes[layer + 1] + 1
    # Each layer's values end in a row of ones, which biases multiply.
    inputs, values = np.empty((batch, n_inputs + 1), np.float32), np.empty(n_rows * batch, np.float32)
    slopes, gradient = np.empty(n_rows * batch, np.float32), np.empty(len(weights), np.float32)
    labels, shares = np.empty(batch, np.int32), np.empty(batch, np.float32)
    spare = np.empty((2, batch), np.float32)
    for i in range(len(values)):
        values[i] = 1

    total = 0.0
    for first in range(0, len(order), batch):
        _load_batch(X, y, weight, order[first : first + batch], inputs, labels, shares)
        gene = at = 0
        for layer in range(depth):
            n, m = sizes[layer + 1], sizes[layer] + 1
            matrix, sums = _matrix(weights, gene, n, m), _matrix(values, at, n, batch)
            if layer == 0:
                np.dot(matrix, inputs.T, sums)
            else:
                np.dot(matrix, _matrix(values, at - m * batch, m, batch), sums)
            if layer < depth - 1:
                activate(values[at : at + n * batch], activation)
            gene, at = gene + n * m, at + (n + 1) * batch

        for layer in range(depth - 1, -1, -1):
            n, m = sizes[layer + 1], sizes[layer] + 1
            gene, at = gene - n * m, at - (n + 1) * batch
            if layer == depth - 1:
                by_sum = _matrix(values, at, n, batch)
                total += batch * output_error(by_sum, labels, shares, loss, spare)
            else:
                by_sum = _matrix(slopes, at, n, batch)
                through_activation(slopes[at : at + n * batch], values[at : at + n * batch], activation)
            by_weight, below = _matrix(gradient, gene, n, m), at - m * batch
            if layer == 0:
                np.dot(by_sum, inputs, by_weight)
            else:
                np.dot(by_sum, _matrix(values, below, m, batch).T, by_weight)
                np.dot(_matrix(weights, gene, n, m).T, by_sum, _matrix(slopes, below, m, batch))
        descend(weights, velocity, gradient, descent)
    return total
