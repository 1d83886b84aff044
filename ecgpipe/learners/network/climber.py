"""Hill climbing on a layered network, where a child differs from its parent in one weight.

The parent's sums and activations are kept for every beat. A child works out again only the neuron
that it changes, that neuron's part in the next layer's sums, and any layers above those.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32 as f32

from ecgpipe.jit import kernel
from ecgpipe.learners.network.dense import Network
from ecgpipe.learners.network.tiles import Tiles, aligned, gene_sources, next_layer
from ecgpipe.learners.network.units import activate, output_error
from ecgpipe.predictors.layered import layer_matrices

# Rechenberg's rule: a step size stays the same when a third of the children that use it improve.
GROWTH = f32(1.5)
SHRINKAGE = f32(1.5**-0.5)
_SMALLEST_STEP, _LARGEST_STEP = f32(1e-4), f32(2)


class _Wiring(NamedTuple):
    sizes: np.ndarray
    first_rows: np.ndarray
    """By layer, 1 being the first after the inputs. One more entry ends the last."""
    first_genes: np.ndarray
    sources: np.ndarray
    activation: int
    loss: int


def climb(
    network: Network,
    tiles: Tiles,
    weights: np.ndarray,
    steps: np.ndarray,
    genes: np.ndarray,
    draws: np.ndarray,
    weight_decay: float,
) -> float:
    """Run a generation for each row of `genes`, adapting `weights` and `steps`. Returns the last error.

    Child c of generation g adds draws[g, c] times the weight's step to weight genes[g, c].
    """
    matrices = layer_matrices(weights, network.sizes)
    first_rows = np.cumsum([0, 0, *network.sizes[1:]])
    first_genes = np.cumsum([0, 0, *(matrix.size for matrix in matrices)])
    wiring = _Wiring(
        np.array(network.sizes), first_rows, first_genes, gene_sources(network.sizes), *network.codes
    )
    n_tiles, _, width = tiles.inputs.shape
    sums, values = aligned(2, n_tiles, first_rows[-1], width)
    below = tiles.inputs[:, :-1]
    for matrix, start, stop in zip(matrices, first_rows[1:], first_rows[2:], strict=False):
        sums[:, start:stop] = matrix[:, :-1] @ below + matrix[:, -1:]
        below = sums[:, start:stop].copy()
        activate(below.reshape(-1), wiring.activation)
        values[:, start:stop] = below
    work = aligned(first_rows[-1] + 2, width)
    return _climb(weights, steps, genes, draws.astype(f32), weight_decay, wiring, tiles, sums, values, work)


@kernel
def _copy(source: np.ndarray, target: np.ndarray, start: int, stop: int) -> None:
    for row in range(np.uint64(start), np.uint64(stop)):
        for i in range(source.shape[1]):
            target[row, i] = source[row, i]


@kernel
def _change(
    gene: int,
    change: f32,
    keep: np.bool_,
    weights: np.ndarray,
    wiring: _Wiring,
    tiles: Tiles,
    all_sums: np.ndarray,
    all_values: np.ndarray,
    work: np.ndarray,
) -> float:
    """The error with `change` added to one weight; or, with `keep`, bring the cache up to date with it."""
    sizes, rows, activation = wiring.sizes, wiring.first_rows, wiring.activation
    layer, last = 1, len(sizes) - 1
    while gene >= wiring.first_genes[layer + 1]:
        layer += 1
    neuron, column = divmod(gene - wiring.first_genes[layer], sizes[layer - 1] + 1)
    place = rows[layer] + neuron
    row, is_bias = np.uint64(place), column == sizes[layer - 1]
    own, scores, spare, error = work[row], work[rows[last] : -2], work[-2:], 0.0
    for t in range(len(all_sums)):
        sums, values, X = all_sums[t], all_values[t], tiles.inputs[t]
        source = X[-1] if is_bias else (X if layer == 1 else values)[wiring.sources[gene]]
        if layer == last:
            _copy(sums, work, rows[last], rows[last + 1])
        for i in range(len(own)):
            own[i] = sums[row, i] + change * source[i]
        if keep:
            _copy(work, sums, place, place + 1)
        if layer < last:
            activate(own, activation)
            for target in range(sizes[layer + 1]):
                outgoing = weights[wiring.first_genes[layer + 1] + target * (sizes[layer] + 1) + neuron]
                above = np.uint64(rows[layer + 1] + target)
                for i in range(len(own)):
                    work[above, i] = sums[above, i] + outgoing * (own[i] - values[row, i])
            if keep:
                _copy(work, values, place, place + 1)
                _copy(work, sums, rows[layer + 1], rows[layer + 2])
            for higher in range(layer + 1, last):
                next_layer(work, weights, sizes, higher, activation, wiring.sources)
                if keep:
                    _copy(work, values, rows[higher], rows[higher + 1])
                    _copy(work, sums, rows[higher + 1], rows[higher + 2])
        if not keep:
            error += output_error(scores, tiles.y[t], tiles.weight[t], wiring.loss, spare)
    return error / len(all_sums)


@kernel
def _climb(
    weights: np.ndarray,
    steps: np.ndarray,
    genes: np.ndarray,
    draws: np.ndarray,
    weight_decay: float,
    wiring: _Wiring,
    tiles: Tiles,
    sums: np.ndarray,
    values: np.ndarray,
    work: np.ndarray,
) -> float:
    # With plain True and False, numba would compile `_change` once for each.
    score, keep = np.bool_(False), np.bool_(True)
    error = _change(genes[0, 0], f32(0), score, weights, wiring, tiles, sums, values, work)
    for generation in range(len(genes)):
        best, best_change, best_gain, best_error = genes[0, 0], f32(0), 0.0, error
        for child in range(genes.shape[1]):
            gene = genes[generation, child]
            change = steps[gene] * draws[generation, child]
            tried = _change(gene, change, score, weights, wiring, tiles, sums, values, work)
            gain = error - tried - weight_decay * change * (weights[gene] + change / 2)
            step = steps[gene] * (GROWTH if gain > 0 else SHRINKAGE)
            steps[gene] = min(max(step, _SMALLEST_STEP), _LARGEST_STEP)
            if gain > best_gain:
                best, best_change, best_gain, best_error = gene, change, gain, tried
        if best_gain > 0:
            _change(best, best_change, keep, weights, wiring, tiles, sums, values, work)
            weights[best] += best_change
            error = best_error
    return error
