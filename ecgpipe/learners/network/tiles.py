"""Beats laid out for scoring many networks: in tiles that stay in the processor's cache."""

import math
from typing import NamedTuple

import numpy as np

from ecgpipe.jit import kernel
from ecgpipe.learners.base import Beats
from ecgpipe.learners.network.rows import add_rows
from ecgpipe.learners.network.units import activate

_WIDEST_TILE = 512
_VECTOR = 64
_CACHE_LINE = 64


class Tiles(NamedTuple):
    inputs: np.ndarray
    """(tiles, inputs + 1, width). The last row holds ones, which biases multiply."""
    y: np.ndarray
    """(tiles, width)."""
    weight: np.ndarray
    """(tiles, width), summing to 1 in the mean tile. The beats that fill up the last tile weigh nothing."""


def aligned(*shape: int) -> np.ndarray:
    """Uninitialised float32 that starts on a cache line, so that no vector straddles two."""
    size = math.prod(shape)
    memory = np.empty(size + _CACHE_LINE, np.float32)
    start = -memory.ctypes.data % _CACHE_LINE // memory.itemsize
    return memory[start : start + size].reshape(shape)


def tile(beats: Beats, width: int | None = None) -> Tiles:
    """Without a `width`, the tiles are as few and as full as whole vectors allow."""
    n, n_inputs = beats.X.shape
    width = width or math.ceil(n / math.ceil(n / _WIDEST_TILE) / _VECTOR) * _VECTOR
    count = math.ceil(n / width)
    rows = np.arange(count * width).reshape(count, width)
    present, rows = rows < n, rows % n
    inputs = aligned(count, n_inputs + 1, width)
    inputs[:, :-1], inputs[:, -1] = beats.X[rows].transpose(0, 2, 1), 1
    return Tiles(inputs, beats.y[rows], beats.weight[rows] * present * np.float32(count / n))


@kernel
def next_layer(
    values: np.ndarray,
    weights: np.ndarray,
    sizes: np.ndarray,
    layer: int,
    activation: int,
    sources: np.ndarray,
) -> None:
    """Activate the sums of a hidden layer (the first is 1), and work out the next layer's sums, in place.

    `values` has a row for each neuron, layer after layer. `sources` is `gene_sources(sizes)`.
    """
    above = gene = 0
    for below in range(layer):
        above += sizes[below + 1]
        gene += sizes[below + 1] * (sizes[below] + 1)
    fan_in = sizes[layer]
    activate(values[above - fan_in : above].reshape(-1), activation)
    for neuron in range(sizes[layer + 1]):
        start, sums = gene + neuron * (fan_in + 1), values[above + neuron]
        bias = weights[start + fan_in]
        for i in range(len(sums)):
            sums[i] = bias
        add_rows(sums, values, sources, weights, start, start + fan_in)


def gene_sources(sizes: tuple[int, ...]) -> np.ndarray:
    """For each weight, the row that it multiplies: of the inputs in the first layer, else of the neurons."""
    firsts = [0, 0, *np.cumsum(sizes[1:-2])]
    layers = [
        np.tile(first + np.arange(m + 1), n) for first, m, n in zip(firsts, sizes, sizes[1:], strict=False)
    ]
    return np.concatenate(layers, dtype=np.int32)
