"""The forward and backward pass of a network of any wiring, with backpropagation through its steps.

Its weights are one float32 vector: each neuron's links from inputs and then its bias, neuron after
neuron; then each neuron's links from other neurons. The inputs' part of the sums serves every step.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32 as f32

from ecgpipe.jit import kernel
from ecgpipe.learners.network.descent import Descent, descend, mean_error
from ecgpipe.learners.network.rows import add_rows, dot_rows
from ecgpipe.learners.network.tiles import Tiles, aligned
from ecgpipe.learners.network.units import activate, output_error, through_activation


class SparseNetwork(NamedTuple):
    starts: np.ndarray
    """Where each neuron's weights on inputs begin, then where its weights on neurons do, then the end."""
    rows: np.ndarray
    """What each weight multiplies: an input, or neuron i of the step before (i) or of this step (n + i)."""
    outputs: np.ndarray
    is_hidden: np.ndarray
    steps: int
    activation: int
    loss: int


def build_network(
    from_inputs: np.ndarray, from_neurons: np.ndarray, outputs: np.ndarray, steps: int, codes: tuple[int, int]
) -> SparseNetwork:
    """The matrices hold targets in rows, in the order in which they are updated."""
    n = len(from_neurons)
    fed, inputs = np.nonzero(np.column_stack([from_inputs, np.ones(n, bool)]))
    targets, sources = np.nonzero(from_neurons)
    starts = np.searchsorted(np.concatenate([fed, n + targets]), np.arange(2 * n + 1))
    rows = np.concatenate([inputs, sources + n * (sources < targets)], dtype=np.int32)
    is_hidden = np.ones(n, bool)
    is_hidden[outputs] = False
    return SparseNetwork(starts, rows, outputs, is_hidden, steps, *codes)


def random_weights(network: SparseNetwork, rng: np.random.Generator) -> np.ndarray:
    """With a variance of one over the neuron's number of weights (LeCun et al. 1998)."""
    counts = np.diff(network.starts)
    reach = np.sqrt(3 / counts.reshape(2, -1).sum(axis=0))
    return (np.tile(reach, 2).repeat(counts) * rng.uniform(-1, 1, len(network.rows))).astype(f32)


def train(
    network: SparseNetwork,
    weights: np.ndarray,
    velocity: np.ndarray,
    batches: Tiles,
    order: np.ndarray,
    descent: Descent,
) -> float:
    """A step for each of the batches in `order`, in place. Returns the mean error met on the way.

    The learning rate falls evenly towards zero, so that the result depends little on the last batches.
    """
    total = _run(
        network,
        weights,
        velocity,
        batches,
        order,
        descent,
        _space(network, batches),
        np.empty((0, 0, 0), f32),
    )
    return mean_error(total, len(order))


def score(network: SparseNetwork, weights: np.ndarray, tiles: Tiles) -> tuple[float, np.ndarray]:
    """The weighted mean error, and the predicted class at each place in the tiles."""
    count, width = tiles.y.shape
    scores, still = np.empty((count, len(network.outputs), width), f32), Descent(0.0, 0.0, 0.0)
    total = _run(network, weights, weights, tiles, np.arange(count), still, _space(network, tiles), scores)
    return mean_error(total, count), scores.argmax(axis=1).reshape(-1)


def _space(network: SparseNetwork, tiles: Tiles) -> np.ndarray:
    return aligned(4, (network.steps + 1) * len(network.is_hidden), tiles.y.shape[1])


@kernel
def _forward(
    network: SparseNetwork, weights: np.ndarray, inputs: np.ndarray, driven: np.ndarray, values: np.ndarray
) -> None:
    """`values` has a row for each neuron before the first step, all zero, and after each step."""
    n, starts, rows = len(driven), network.starts, network.rows
    driven.fill(0)
    for neuron in range(n):
        add_rows(driven[neuron], inputs, rows, weights, starts[neuron], starts[neuron + 1])
    for step in range(network.steps):
        window = values[step * n :]
        for neuron in range(n):
            sums = window[n + neuron]
            for i in range(len(sums)):
                sums[i] = driven[neuron, i]
            add_rows(sums, window, rows, weights, starts[n + neuron], starts[n + neuron + 1])
            if network.is_hidden[neuron]:
                activate(sums, network.activation)


@kernel
def _backward(
    network: SparseNetwork,
    weights: np.ndarray,
    inputs: np.ndarray,
    values: np.ndarray,
    slopes: np.ndarray,
    by_driven: np.ndarray,
    gradient: np.ndarray,
) -> None:
    """`slopes` is shaped like `values`, and holds the error's slopes by the last step's outputs."""
    (n, batch), starts, rows = by_driven.shape, network.starts, network.rows
    by_driven.fill(0)
    gradient.fill(0)
    for step in range(network.steps - 1, -1, -1):
        for neuron in range(n - 1, -1, -1):
            row = (step + 1) * n + neuron
            slope = slopes[row]
            if network.is_hidden[neuron]:
                through_activation(slope, values[row], network.activation)
            for i in range(batch):
                by_driven[neuron, i] += slope[i]
            for link in range(starts[n + neuron], starts[n + neuron + 1]):
                source, weight, total = np.uint64(step * n + rows[link]), weights[link], f32(0)
                for i in range(batch):
                    total += slope[i] * values[source, i]
                    slopes[source, i] += weight * slope[i]
                gradient[link] += total
    for neuron in range(n):
        dot_rows(by_driven[neuron], inputs, rows, gradient, starts[neuron], starts[neuron + 1])


@kernel
def _run(
    network: SparseNetwork,
    weights: np.ndarray,
    velocity: np.ndarray,
    tiles: Tiles,
    order: np.ndarray,
    descent: Descent,
    space: np.ndarray,
    all_scores: np.ndarray,
) -> float:
    """Train if `all_scores` is empty, and else fill it. Returns the sum of the tiles' errors."""
    n, n_classes, batch = len(network.is_hidden), len(network.outputs), space.shape[2]
    values, slopes, driven, scores, spare = (
        space[0],
        space[1],
        space[2][:n],
        space[3][:n_classes],
        space[3][-2:],
    )
    gradient, last, total = np.empty(len(weights), f32), network.steps * n, 0.0
    values.fill(0)
    for done in range(len(order)):
        t = order[done]
        _forward(network, weights, tiles.inputs[t], driven, values)
        for c in range(n_classes):
            for i in range(batch):
                scores[c, i] = values[np.uint64(last + network.outputs[c]), i]
            for i in range(all_scores.shape[2]):
                all_scores[t, c, i] = scores[c, i]
        total += output_error(scores, tiles.y[t], tiles.weight[t], network.loss, spare)
        if len(all_scores) == 0:
            slopes.fill(0)
            for c in range(n_classes):
                for i in range(batch):
                    slopes[np.uint64(last + network.outputs[c]), i] = scores[c, i]
            _backward(network, weights, tiles.inputs[t], values, slopes, driven, gradient)
            rate = descent.learning_rate * (1 - done / len(order))
            descend(weights, velocity, gradient, Descent(rate, descent.momentum, descent.weight_decay))
    return total
