"""Score genomes on many beats at once, and compute only the neurons that a child does not share.

A neuron's fingerprint hashes its genes and its sources' fingerprints. Equal fingerprints mean equal values,
so a sheet keeps recent neurons' values by fingerprint. What a sheet holds changes the time, never the result.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32 as f32
from numpy import uint64 as u64

from ecgpipe.jit import kernel
from ecgpipe.learners.base import Beats
from ecgpipe.learners.neat.genome import Genomes, scramble
from ecgpipe.learners.network.units import CROSS_ENTROPY, activate_with, output_error

# A neuron's values are kept until this many genomes in a row have not used them, so siblings can share them.
_GENOMES_KEPT = 4
_LOOKUP_SIZE = 4096
_ROW_MULTIPLE = 64
# An input's fingerprint is its number. This is mixed into a neuron's, which could otherwise be 0 as well.
_NOT_AN_INPUT = u64(0x9E3779B97F4A7C15)


class Sheet(NamedTuple):
    """Beats, a column each, and working space. One thread uses it at a time."""

    values: np.ndarray
    """A row for each input, then rows for neurons."""
    y: np.ndarray
    weight: np.ndarray
    fingerprints: np.ndarray
    last_used: np.ndarray
    """For each row: its fingerprint, and the `clock` (a count of genomes) when it was last needed."""
    clock: np.ndarray
    lookup: np.ndarray
    """The row that was last given to a fingerprint, by its lowest bits."""
    row_of: np.ndarray
    """For the latest genome: each node's row, or -1 if it is disabled."""
    terms: np.ndarray
    factors: np.ndarray
    """Room for one neuron's source rows and weights."""
    scores: np.ndarray
    spare: np.ndarray


def make_sheet(beats: Beats, genomes: Genomes, n_classes: int) -> Sheet:
    n_beats, n_inputs = beats.X.shape
    n_neurons, n_terms = genomes.neurons.shape[1], genomes.synapses.shape[1] + 4
    n_rows = n_inputs + _GENOMES_KEPT * n_neurons
    # Rows are whole, aligned vectors, so every row is summed by the same instructions, and quickly.
    width = -(-n_beats // _ROW_MULTIPLE) * _ROW_MULTIPLE
    memory = np.zeros(n_rows * width + _ROW_MULTIPLE, f32)
    start = -(memory.ctypes.data // memory.itemsize) % _ROW_MULTIPLE
    values = memory[start : start + n_rows * width].reshape(n_rows, width)
    values[:n_inputs, :n_beats] = beats.X.T
    return Sheet(
        values,
        beats.y,
        beats.weight / f32(n_beats),
        np.arange(n_rows, dtype=u64),
        np.full(n_rows, -_GENOMES_KEPT),
        np.zeros(1, np.int64),
        np.zeros(_LOOKUP_SIZE, np.int64),
        np.empty(n_inputs + n_neurons, np.int64),
        np.empty(n_terms, np.int64),
        np.empty(n_terms, f32),
        np.empty((n_classes, n_beats), f32),
        np.empty((2, n_beats), f32),
    )


def outputs(genomes: Genomes, row: int, sheet: Sheet) -> np.ndarray:
    """One genome's output neurons, shape (classes, beats)."""
    evaluate(genomes, np.array([row]), sheet)
    end = genomes.inputs.shape[1] + genomes.n_neurons[row]
    return sheet.values[sheet.row_of[end - len(sheet.scores) : end], : len(sheet.y)]


@kernel
def _bits(number: f32) -> u64:
    return u64(f32(number).view(np.uint32))


@kernel
def _weighted_sum(
    out: np.ndarray, values: np.ndarray, terms: np.ndarray, factors: np.ndarray, count: int, bias: f32
) -> None:
    """Four terms to a pass, which spares most of the loads and stores of `out`."""
    for term in range(count, count + 3):
        terms[term], factors[term] = 0, 0
    for i in range(len(out)):
        out[i] = bias
    for t in range(0, count, 4):
        a, b, c, d = terms[t], terms[t + 1], terms[t + 2], terms[t + 3]
        p, q, r, s = factors[t], factors[t + 1], factors[t + 2], factors[t + 3]
        for i in range(len(out)):
            out[i] += p * values[a, i] + q * values[b, i] + r * values[c, i] + s * values[d, i]


@kernel
def evaluate(genomes: Genomes, rows: np.ndarray, sheet: Sheet) -> np.ndarray:
    """A row for each genome: its mean cross-entropy, its active synapses and neurons, and its squared weights.

    Afterwards the sheet holds the last genome's values, and in `scores` its error's slopes by the outputs.
    """
    values, fingerprints, last_used, row_of = sheet.values, sheet.fingerprints, sheet.last_used, sheet.row_of
    terms, factors, scores = sheet.terms, sheet.factors, sheet.scores
    n_inputs = genomes.inputs.shape[1]
    results = np.empty((len(rows), 4))
    for place in range(len(rows)):
        genome = rows[place]
        inputs, neurons, synapses = genomes.inputs[genome], genomes.neurons[genome], genomes.synapses[genome]
        n_neurons, n_synapses = genomes.n_neurons[genome], genomes.n_synapses[genome]
        for node in range(n_inputs):
            row_of[node] = node if inputs[node] else -1
        sheet.clock[0] += 1
        now, free, link = sheet.clock[0], n_inputs, 0
        active_synapses, active_neurons, squares = 0, 0, 0.0

        for node in range(n_inputs, n_inputs + n_neurons):
            neuron, count = neurons[node - n_inputs], 0
            parameter = neuron.parameters[neuron.activation]
            mark = scramble(_bits(neuron.bias) << u64(32) | _bits(parameter)) + u64(neuron.activation)
            while link < n_synapses and synapses[link].target == node:
                source, weight = row_of[synapses[link].source], synapses[link].weight
                if neuron.enabled and synapses[link].enabled and source >= 0:
                    terms[count], factors[count] = source, weight
                    # Rounding depends on the order of the terms, so the fingerprint does too.
                    mark += scramble(fingerprints[source] ^ _bits(weight) << u64(32)) * u64(2 * count + 1)
                    squares += weight * weight
                    count += 1
                link += 1
            row = -1
            if neuron.enabled:
                active_synapses, active_neurons = active_synapses + count, active_neurons + 1
                # A steeper activation acts as larger weights would, so it decays too. An output's is 0.
                squares += parameter * parameter
                mark = scramble(mark ^ _NOT_AN_INPUT)
                row = sheet.lookup[mark % u64(_LOOKUP_SIZE)]
                if fingerprints[row] != mark:
                    while last_used[free] > now - _GENOMES_KEPT:
                        free += 1
                    row = free
                    sheet.lookup[mark % u64(_LOOKUP_SIZE)], fingerprints[row] = row, mark
                    _weighted_sum(values[row], values, terms, factors, count, neuron.bias)
                    activate_with(values[row], neuron.activation, parameter)
                last_used[row] = now
            row_of[node] = row

        for label in range(len(scores)):
            row = row_of[n_inputs + n_neurons - len(scores) + label]
            for i in range(scores.shape[1]):
                scores[label, i] = values[row, i]
        error = output_error(scores, sheet.y, sheet.weight, CROSS_ENTROPY, sheet.spare)
        results[place, 0] = error if error < np.inf else np.inf
        results[place, 1], results[place, 2], results[place, 3] = active_synapses, active_neurons, squares
    return results
