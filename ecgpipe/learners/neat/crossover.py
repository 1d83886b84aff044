"""Crossover: genes are lined up by innovation number or id, and the fitter parent gives the structure."""

import numpy as np

from ecgpipe.jit import kernel
from ecgpipe.learners.neat.genome import Genomes, scramble


@kernel
def _heads(seed: int, gene: int | np.int64) -> bool:
    return scramble(np.uint64(seed ^ gene)) >> np.uint64(63) == np.uint64(1)


@kernel
def cross(
    children: Genomes, rows: np.ndarray, parents: Genomes, mates: np.ndarray, seeds: np.ndarray
) -> None:
    """Each child in `rows` is a copy of its fitter parent. Give it half of the genes that its mate shares.

    Disjoint and excess genes stay as the fitter parent has them. A child's seed tosses all of its coins.
    """
    for index in range(len(rows)):
        row, mate, seed = rows[index], mates[index], seeds[index]
        inputs, their_inputs = children.inputs[row], parents.inputs[mate]
        for node in range(len(inputs)):
            if inputs[node] != their_inputs[node] and _heads(seed, node):
                inputs[node] = their_inputs[node]

        neurons, their_neurons, other = children.neurons[row], parents.neurons[mate], 0
        for place in range(children.n_neurons[row]):
            # Both end with the same outputs, so this stays in bounds.
            while their_neurons[other].id < neurons[place].id:
                other += 1
            if their_neurons[other].id == neurons[place].id and _heads(seed, np.int64(neurons[place].id)):
                neurons[place] = their_neurons[other]

        synapses, their_synapses, other = children.synapses[row], parents.synapses[mate], 0
        for place in range(children.n_synapses[row]):
            own = synapses[place]
            while other < parents.n_synapses[mate] and their_synapses[other].innovation < own.innovation:
                other += 1
            if other == parents.n_synapses[mate]:
                break
            theirs = their_synapses[other]
            if theirs.innovation == own.innovation:
                other += 1
                if (theirs.weight != own.weight or theirs.enabled != own.enabled) and _heads(
                    seed, own.innovation
                ):
                    own.weight, own.enabled = theirs.weight, theirs.enabled
