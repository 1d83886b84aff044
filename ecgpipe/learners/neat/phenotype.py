"""The network that a genome expresses."""

import numpy as np

from ecgpipe.learners.neat.genome import Genomes
from ecgpipe.predictors.graph import Graph


def express(genomes: Genomes, row: int, n_classes: int) -> Graph:
    """Only what is enabled and leads to an output."""
    n_inputs = genomes.inputs.shape[1]
    neurons = genomes.neurons[row, : genomes.n_neurons[row]]
    synapses = genomes.synapses[row, : genomes.n_synapses[row]]
    enabled = np.concatenate([genomes.inputs[row], neurons["enabled"]])
    synapses = synapses[synapses["enabled"] & enabled[synapses["source"]]]
    needed = np.arange(len(enabled)) >= len(enabled) - n_classes
    for synapse in synapses[::-1]:
        needed[synapse["source"]] |= needed[synapse["target"]]
    synapses, neurons = synapses[needed[synapses["target"]]], neurons[needed[n_inputs:]]
    number = needed.cumsum() - 1
    return Graph(
        columns=np.flatnonzero(needed[:n_inputs]),
        bias=neurons["bias"].astype(np.float64),
        activation=neurons["activation"].astype(np.int64),
        parameter=neurons["parameters"][np.arange(len(neurons)), neurons["activation"]].astype(np.float64),
        source=number[synapses["source"]],
        target=number[synapses["target"]],
        weight=synapses["weight"].astype(np.float64),
        outputs=number[-n_classes:],
    )
