"""A population of genomes, as arrays of genes with a row for each genome.

A neuron's id is also its place in the order of evaluation: inputs count up from 0, outputs hold the highest
ids, and a hidden neuron's lies between those of the two that it was put between. Synapses only lead to higher
ids, so no mutation or crossover can make a cycle. A synapse's innovation number is its two ids side by side,
so the same link gets the same number in any genome and generation, with no register to keep.
"""

from typing import NamedTuple

import numpy as np

from ecgpipe.jit import kernel
from ecgpipe.predictors.activations import Activation

ID_LIMIT = 2**31

NEURON = np.dtype(
    [
        ("id", np.int32),
        ("bias", np.float32),
        ("parameters", np.float32, len(Activation)),
        ("strength", np.float32),
        ("activation", np.uint8),
        ("enabled", np.bool_),
    ],
    align=True,
)
# `source` and `target` are nodes of this genome: the inputs, then its neurons in order.
SYNAPSE = np.dtype(
    [
        ("innovation", np.int64),
        ("source", np.int32),
        ("target", np.int32),
        ("weight", np.float32),
        ("enabled", np.bool_),
    ],
    align=True,
)


class Genomes(NamedTuple):
    inputs: np.ndarray
    """Whether each input is enabled. Inputs have no other gene."""
    neurons: np.ndarray
    """Sorted by id, so the outputs come last. Rows have spare room at the end."""
    synapses: np.ndarray
    """Sorted by innovation number, and so by target."""
    n_neurons: np.ndarray
    n_synapses: np.ndarray


def take(genomes: Genomes, rows: np.ndarray | list[int]) -> Genomes:
    """Copies of some genomes."""
    return Genomes(*[array.take(rows, axis=0) for array in genomes])


def unconnected(count: int, n_inputs: int, n_outputs: int, max_hidden: int, max_synapses: int) -> Genomes:
    """Genomes with only inputs and outputs, and room to grow."""
    neurons = np.zeros((count, n_outputs + max_hidden), NEURON)
    neurons["id"][:, :n_outputs] = np.arange(ID_LIMIT - n_outputs, ID_LIMIT)
    neurons["enabled"][:, :n_outputs] = True
    return Genomes(
        np.ones((count, n_inputs), bool),
        neurons,
        np.zeros((count, max_synapses), SYNAPSE),
        np.full(count, n_outputs),
        np.zeros(count, np.int64),
    )


@kernel
def scramble(number: np.uint64) -> np.uint64:
    """SplitMix64's finaliser: each bit of the result depends on every bit of `number`."""
    number = (number ^ (number >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    number = (number ^ (number >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return number ^ (number >> np.uint64(31))
