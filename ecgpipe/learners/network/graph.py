"""The forward and backward pass of a network of any wiring, with backpropagation through its steps.

Its weights are one float32 vector: a matrix with a row for each neuron (a weight for each input, zero
where there is no link, then the bias), followed by a weight for each link between neurons. The matrix is
applied by one product, whose result serves every step.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32 as f32

from ecgpipe.jit import kernel
from ecgpipe.learners.base import Beats
from ecgpipe.learners.network.descent import Descent, descend, load_batch, mean_error
from ecgpipe.learners.network.rows import add_rows
from ecgpipe.learners.network.units import activate, output_error, through_activation

_BEATS_AT_ONCE = 256


class Graph(NamedTuple):
    present: np.ndarray
    """float32 (neurons, inputs + 1): one where the matrix has a weight."""
    starts: np.ndarray
    """Where each neuron's links begin."""
    rows: np.ndarray
    """Each link's source: its number if read from the step before, else that plus the count of neurons."""
    outputs: np.ndarray
    is_hidden: np.ndarray
    steps: int
    activation: int
    loss: int


def build_graph(
    from_inputs: np.ndarray, from_neurons: np.ndarray, outputs: np.ndarray, steps: int, codes: tuple[int, int]
) -> Graph:
    """The matrices hold targets in rows, in the order in which they are updated."""
    n = len(from_neurons)
    targets, sources = np.nonzero(from_neurons)
    present, is_hidden = np.ones((n, from_inputs.shape[1] + 1), f32), np.ones(n, bool)
    present[:, :-1], is_hidden[outputs] = from_inputs, False
    starts, rows = (
        np.searchsorted(targets, np.arange(n + 1)),
        (sources + n * (sources < targets)).astype(np.int32),
    )
    return Graph(present, starts, rows, outputs, is_hidden, steps, *codes)


def random_weights(graph: Graph, rng: np.random.Generator) -> np.ndarray:
    """With a variance of one over the neuron's number of weights (LeCun et al. 1998)."""
    links = np.diff(graph.starts)
    reach = np.sqrt(3 / (graph.present.sum(axis=1) + links))
    reaches = np.concatenate([graph.present * reach[:, None], reach.repeat(links)], axis=None)
    return (reaches * rng.uniform(-1, 1, len(reaches))).astype(f32)


def train(
    graph: Graph,
    weights: np.ndarray,
    velocity: np.ndarray,
    beats: Beats,
    order: np.ndarray,
    batch_size: int,
    descent: Descent,
) -> float:
    """One pass over the beats in `order`, in place. Returns the mean error met on the way."""
    data = (beats.X, beats.y, beats.weight, order, min(batch_size, len(order)))
    return mean_error(_run(graph, weights, velocity, *data, descent, np.empty(0, np.int32)), len(order))


def score(graph: Graph, weights: np.ndarray, beats: Beats) -> tuple[float, np.ndarray]:
    """The weighted mean error, and each beat's predicted class."""
    n = len(beats.y)
    data, predicted = (
        (beats.X, beats.y, beats.weight, np.arange(n), min(_BEATS_AT_ONCE, n)),
        np.empty(n, np.int32),
    )
    return mean_error(_run(graph, weights, weights, *data, Descent(0.0, 0.0, 0.0), predicted), n), predicted


@kernel
def _forward(graph: Graph, links: np.ndarray, driven: np.ndarray, values: np.ndarray) -> None:
    """`values` has a row for each neuron before the first step, all zero, and after each step."""
    n, batch = driven.shape
    for step in range(graph.steps):
        window = values[step * n :]
        for neuron in range(n):
            sums = window[n + neuron]
            for i in range(batch):
                sums[i] = driven[neuron, i]
            add_rows(sums, window, graph.rows, links, graph.starts[neuron], graph.starts[neuron + 1])
            if graph.is_hidden[neuron]:
                activate(sums, graph.activation)


@kernel
def _backward(
    graph: Graph,
    links: np.ndarray,
    values: np.ndarray,
    slopes: np.ndarray,
    by_driven: np.ndarray,
    by_link: np.ndarray,
) -> None:
    """`slopes` is shaped like `values`, and holds the error's slopes by the last step's outputs."""
    n, batch = by_driven.shape
    by_driven.fill(0)
    by_link.fill(0)
    for step in range(graph.steps - 1, -1, -1):
        for neuron in range(n - 1, -1, -1):
            row = (step + 1) * n + neuron
            slope = slopes[row]
            if graph.is_hidden[neuron]:
                through_activation(slope, values[row], graph.activation)
            for i in range(batch):
                by_driven[neuron, i] += slope[i]
            for link in range(graph.starts[neuron], graph.starts[neuron + 1]):
                source, weight, total = np.uint64(step * n + graph.rows[link]), links[link], f32(0)
                for i in range(batch):
                    total += slope[i] * values[source, i]
                    slopes[source, i] += weight * slope[i]
                by_link[link] += total


@kernel
def _run(
    graph: Graph,
    weights: np.ndarray,
    velocity: np.ndarray,
    X: np.ndarray,
    y: np.ndarray,
    weight: np.ndarray,
    order: np.ndarray,
    batch: int,
    descent: Descent,
    predicted: np.ndarray,
) -> float:
    """Train if `predicted` is empty, and else fill it. Returns the summed error."""
    (n, fan_in), n_classes = graph.present.shape, len(graph.outputs)
    gradient, last = np.empty(len(weights), f32), graph.steps * n
    matrix, by_matrix = weights[: n * fan_in].reshape(n, fan_in), gradient[: n * fan_in].reshape(n, fan_in)
    links, by_link = weights[n * fan_in :], gradient[n * fan_in :]
    inputs, labels, shares = np.empty((batch, fan_in), f32), np.empty(batch, np.int32), np.empty(batch, f32)
    values, slopes = np.empty((last + n, batch), f32), np.empty((last + n, batch), f32)
    driven, scores, spare = (
        np.empty((n, batch), f32),
        np.empty((n_classes, batch), f32),
        np.empty((2, batch), f32),
    )
    values.fill(0)

    total = 0.0
    for first in range(0, len(order), batch):
        load_batch(X, y, weight, order[first : first + batch], inputs, labels, shares)
        np.dot(matrix, inputs.T, driven)
        _forward(graph, links, driven, values)
        for c in range(n_classes):
            for i in range(batch):
                scores[c, i] = values[last + graph.outputs[c], i]
        for i in range(min(batch, len(predicted) - first)):
            best = 0
            for c in range(n_classes):
                best = c if scores[c, i] > scores[best, i] else best
            predicted[first + i] = best
        total += batch * output_error(scores, labels, shares, graph.loss, spare)
        if len(predicted):
            continue

        slopes.fill(0)
        for c in range(n_classes):
            for i in range(batch):
                slopes[last + graph.outputs[c], i] = scores[c, i]
        _backward(graph, links, values, slopes, driven, by_link)
        np.dot(driven, inputs, by_matrix)
        for neuron in range(n):
            for j in range(fan_in):
                by_matrix[neuron, j] *= graph.present[neuron, j]
        descend(weights, velocity, gradient, descent)
    return total
