"""Score a population of layered networks, working out each child's first layer from its parents'.

Nearly all the arithmetic is in the first layer, and its sums are linear in the weights. A child's sums
are therefore its parents' sums, mixed as their weights were, plus a term for each weight that differs.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32 as f32

from ecgpipe.evolution.breeding import Brood
from ecgpipe.jit import kernel
from ecgpipe.learners.network.dense import Network
from ecgpipe.learners.network.rows import add_rows
from ecgpipe.learners.network.tiles import Tiles, aligned, gene_sources, next_layer
from ecgpipe.learners.network.units import output_error
from ecgpipe.parallel import Workers

# A weight this near to the mix of its parents' differs only by rounding.
_ROUNDING = f32(3e-7)
# Handing work to threads takes about 10 ms, so each task must hold this many first-layer sums to be worth it.
_SUMS_PER_TASK = 30_000_000


class _Batch(NamedTuple):
    """Networks to score. Slots number the places in the store of first-layer sums."""

    weights: np.ndarray
    slots: np.ndarray
    first: np.ndarray
    second: np.ndarray
    shares: np.ndarray
    """(networks, first-layer neurons): the first parent's share in each neuron."""


class Population:
    """Networks with their first-layer sums and errors. Rounding builds up in the sums, so renew it often."""

    def __init__(self, network: Network, tiles: Tiles, weights: np.ndarray, n_jobs: int | None) -> None:
        self._network, self._tiles, self._n_jobs = network, tiles, n_jobs
        self._sources = gene_sources(network.sizes)
        size, (n_tiles, fan_in, width), neurons = len(weights), tiles.inputs.shape, network.sizes[1]
        # There is room for twice the population, so that no child overwrites a parent.
        self._weights = np.concatenate([weights, weights])
        self._sums = aligned(n_tiles, 2 * size, neurons, width)
        first_layers = weights[:, : neurons * fan_in].reshape(-1, fan_in)
        with np.errstate(over="ignore", invalid="ignore"):
            for inputs, sums in zip(tiles.inputs, self._sums, strict=True):
                np.matmul(first_layers, inputs, out=sums[:size].reshape(-1, width))
        self.weights, self._slots = weights, np.arange(size)
        own = self._slots
        self.errors = self._score(_Batch(weights, own, own, own, np.ones((size, neurons), f32)))

    def replace(self, kept: np.ndarray, brood: Brood) -> None:
        """Keep the members `kept`, and put the brood, bred from the present members, in the other places."""
        free = np.ones(len(self._weights), bool)
        free[self._slots] = False
        slots = np.flatnonzero(free)[: len(brood.children)]
        fan_in, neurons = self._network.sizes[0] + 1, self._network.sizes[1]
        # Where a cut runs through a neuron, the parent that gave its middle gave most of it.
        shares = brood.shares[:, fan_in // 2 : neurons * fan_in : fan_in].copy()
        errors = self._score(
            _Batch(brood.children, slots, self._slots[brood.first], self._slots[brood.second], shares)
        )
        self._weights[slots] = brood.children
        self._slots = np.concatenate([self._slots[kept], slots])
        self.weights, self.errors = self._weights[self._slots], np.concatenate([self.errors[kept], errors])

    def _score(self, batch: _Batch) -> np.ndarray:
        per_task = max(1, _SUMS_PER_TASK // self._sums[:, 0].size)
        starts = range(0, len(batch.slots), per_task)
        parts = [_Batch(*(column[start : start + per_task] for column in batch)) for start in starts]
        with Workers(self, self._n_jobs if len(parts) > 1 else 1, cluster=False) as workers:
            errors = np.concatenate(workers.map(Population._score_part, parts))
        return np.where(np.isfinite(errors), errors, np.inf)

    def _score_part(self, batch: _Batch) -> np.ndarray:
        sizes = np.array(self._network.sizes)
        values = aligned(sizes[1:].sum() + 2, self._sums.shape[-1])
        starts, inputs, amounts = _differences(batch, self._weights, sizes[0] + 1)
        shape = (sizes, self._sources, *self._network.codes)
        return _errors(batch, starts, inputs, amounts, self._sums, self._tiles, values, *shape)


@kernel
def _differences(batch: _Batch, stored: np.ndarray, fan_in: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where first-layer weights differ from their parents' mix, as a sparse matrix with a row a neuron."""
    count, neurons = batch.shares.shape
    starts, gaps = np.empty(count * neurons + 1, np.int64), np.empty(fan_in, f32)
    inputs, amounts = np.empty(count * neurons * fan_in, np.int32), np.empty(count * neurons * fan_in, f32)
    found = starts[0] = 0
    for child in range(count):
        weights, a, b = batch.weights[child], stored[batch.first[child]], stored[batch.second[child]]
        for neuron in range(neurons):
            share, changed = batch.shares[child, neuron], False
            for j in range(fan_in):
                gene = np.uint64(neuron * fan_in + j)
                from_a, from_b = share * a[gene], (f32(1) - share) * b[gene]
                gap = weights[gene] - (from_a + from_b)
                differs = abs(gap) > _ROUNDING * (abs(from_a) + abs(from_b))
                gaps[j] = gap if differs else f32(0)
                changed |= differs
            for j in range(fan_in if changed else 0):
                if gaps[j] != 0:
                    inputs[found], amounts[found] = j, gaps[j]
                    found += 1
            starts[child * neurons + neuron + 1] = found
    return starts, inputs, amounts


@kernel
def _errors(
    batch: _Batch,
    starts: np.ndarray,
    inputs: np.ndarray,
    amounts: np.ndarray,
    store: np.ndarray,
    tiles: Tiles,
    values: np.ndarray,
    sizes: np.ndarray,
    sources: np.ndarray,
    activation: int,
    loss: int,
) -> np.ndarray:
    count, neurons = batch.shares.shape
    errors, scores, spare = np.zeros(count), values[-2 - sizes[-1] : -2], values[-2:]
    for t in range(len(store)):
        sums, X, y, weight = store[t], tiles.inputs[t], tiles.y[t], tiles.weight[t]
        for child in range(count):
            own, a, b = sums[batch.slots[child]], sums[batch.first[child]], sums[batch.second[child]]
            for neuron in range(neurons):
                row, share, at = values[neuron], batch.shares[child, neuron], child * neurons + neuron
                if share == 1:
                    for i in range(len(row)):
                        row[i] = a[neuron, i]
                elif share == 0:
                    for i in range(len(row)):
                        row[i] = b[neuron, i]
                else:
                    for i in range(len(row)):
                        row[i] = share * a[neuron, i] + (f32(1) - share) * b[neuron, i]
                if starts[at] < starts[at + 1]:
                    add_rows(row, X, inputs, amounts, starts[at], starts[at + 1])
                for i in range(len(row)):
                    own[neuron, i] = row[i]
            for layer in range(1, len(sizes) - 1):
                next_layer(values, batch.weights[child], sizes, layer, activation, sources)
            errors[child] += output_error(scores, y, weight, loss, spare)
    return errors / len(store)
