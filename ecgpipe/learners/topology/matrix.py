"""The connection matrix, flattened to bits (Miller, Todd and Hegde 1989).

Rows are sources, written from the last neuron down to the first; columns are targets, first to last.
"""

import math
from collections.abc import Sequence

import numpy as np

from ecgpipe.evolution.variation import draw_cuts, k_point
from ecgpipe.learners.topology.encoding import Encoding


def encode(links: np.ndarray) -> np.ndarray:
    return links[::-1].reshape(-1)


def insert_neuron(links: np.ndarray, place: int, pattern: np.ndarray) -> np.ndarray:
    """A new row and column at `place`, taken from `pattern`, a matrix of the new size."""
    others, grown = np.delete(np.arange(len(pattern)), place), pattern.copy()
    grown[np.ix_(others, others)] = links
    return grown


def delete_neuron(links: np.ndarray, place: int) -> np.ndarray:
    return np.delete(np.delete(links, place, axis=0), place, axis=1)


class MatrixEncoding(Encoding[np.ndarray]):
    def random(self, rng: np.random.Generator) -> np.ndarray:
        return encode(self.random_links(self.n_hidden, rng))

    def decode(self, chromosome: np.ndarray) -> np.ndarray:
        return chromosome.reshape(math.isqrt(len(chromosome)), -1)[::-1]

    def crossover(
        self, parent: np.ndarray, mates: Sequence[np.ndarray], rng: np.random.Generator
    ) -> np.ndarray:
        """One-point. Chromosomes of one length form a species, and only they cross."""
        mate = next((mate for mate in mates if len(mate) == len(parent)), parent)
        return k_point(parent, mate, draw_cuts(len(parent), 1, 1, rng)[0])[0]

    def mutate(self, chromosome: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        links = self.decode(chromosome)
        n_hidden = len(links) - self.n_inputs - self.n_outputs
        change = self.resize(n_hidden, rng)
        if change == 0:
            links = self.mutate_links(links, rng)
        elif change > 0:
            empty = np.zeros((len(links) + 1,) * 2, bool)
            links = self.links_of_new_neuron(
                insert_neuron(links, self.n_inputs + n_hidden, empty), n_hidden, rng
            )
        else:
            links = delete_neuron(links, self.n_inputs + int(rng.integers(n_hidden)))
        return encode(links)

    def bits(self, chromosome: np.ndarray) -> int:
        return len(chromosome)
