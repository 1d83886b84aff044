"""The network that a genome expresses, and its description for a drawing."""

import numpy as np

from ecgpipe.evolution.loop import Row
from ecgpipe.learners.neat.genome import Genomes
from ecgpipe.predictors.graph import ACTIVATIONS, Graph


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
        n_classes=n_classes,
    )


def describe(graph: Graph) -> Row:
    names = list(ACTIVATIONS)
    nodes: list[Row] = [{"kind": "input", "inputs": [column, column]} for column in graph.columns.tolist()]
    nodes += [{"kind": "hidden", "activation": names[code]} for code in graph.activation[: -graph.n_classes]]
    nodes += [{"kind": "output", "class": label} for label in range(graph.n_classes)]
    links = zip(graph.source.tolist(), graph.target.tolist(), graph.weight.tolist(), strict=True)
    return {
        "nodes": [{"id": number, **node} for number, node in enumerate(nodes)],
        "links": [{"from": source, "to": target, "weight": weight} for source, target, weight in links],
    }
