"""Optional gradient steps on a genome's weights and biases, which its children inherit."""

import numpy as np
from numpy import float32 as f32

from ecgpipe.jit import kernel
from ecgpipe.learners.neat.evaluation import Sheet, evaluate
from ecgpipe.learners.neat.genome import Genomes
from ecgpipe.learners.network.units import activate_with

# Activations are differentiated over this distance either side, so that each is written only once.
_NUDGE = f32(0.01)


def descend(genomes: Genomes, row: int, sheet: Sheet, learning_rate: float) -> None:
    """One step down the cross-entropy on the sheet's beats. No step is longer than `learning_rate`."""
    evaluate(genomes, np.array([row]), sheet)
    neurons = genomes.neurons[row, : genomes.n_neurons[row]]
    synapses = genomes.synapses[row, : genomes.n_synapses[row]]
    slopes = np.zeros((len(neurons), len(sheet.y)), f32)
    slopes[-len(sheet.scores) :] = sheet.scores
    by_weight = np.zeros(len(synapses))
    _backpropagate(neurons, synapses, genomes.inputs.shape[1], sheet, slopes, by_weight)
    by_bias = slopes.sum(axis=1, dtype=np.float64)
    length = np.sqrt(by_weight @ by_weight + by_bias @ by_bias)
    if np.isfinite(length):
        synapses["weight"] -= learning_rate / max(length, 1) * by_weight
        neurons["bias"] -= learning_rate / max(length, 1) * by_bias


@kernel
def _backpropagate(
    neurons: np.ndarray,
    synapses: np.ndarray,
    n_inputs: int,
    sheet: Sheet,
    slopes: np.ndarray,
    by_weight: np.ndarray,
) -> None:
    """`slopes` starts with the error's slopes by the outputs, and ends with those by each neuron's sum."""
    values, row_of, n_beats = sheet.values, sheet.row_of, slopes.shape[1]
    above, below, start = sheet.spare[0], sheet.spare[1], len(synapses)
    for place in range(len(neurons) - 1, -1, -1):
        neuron, end = neurons[place], start
        while start and synapses[start - 1].target == n_inputs + place:
            start -= 1
        if not neuron.enabled:
            continue
        for i in range(n_beats):
            above[i] = neuron.bias
        for link in range(start, end):
            row, weight = row_of[synapses[link].source], synapses[link].weight
            if synapses[link].enabled and row >= 0:
                for i in range(n_beats):
                    above[i] += weight * values[row, i]
        for i in range(n_beats):
            above[i], below[i] = above[i] + _NUDGE, above[i] - _NUDGE
        activate_with(above, neuron.activation, neuron.parameters[neuron.activation])
        activate_with(below, neuron.activation, neuron.parameters[neuron.activation])
        for i in range(n_beats):
            slopes[place, i] *= (above[i] - below[i]) / (_NUDGE + _NUDGE)
        for link in range(start, end):
            source, weight = synapses[link].source, synapses[link].weight
            row, total = row_of[source], f32(0)
            if synapses[link].enabled and row >= 0:
                for i in range(n_beats):
                    total += slopes[place, i] * values[row, i]
                if source >= n_inputs:
                    for i in range(n_beats):
                        slopes[source - n_inputs, i] += weight * slopes[place, i]
            by_weight[link] = total
