"""What an encoding supplies, and the odds of links that the direct encodings share.

A decoded chromosome is a square boolean matrix with sources in rows and targets in columns. Its neurons
are the inputs, then the hidden ones, then the outputs.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

Chromosome = TypeVar("Chromosome")

# The chance of each link in a random network, from (rows) an input, a hidden neuron or an output to
# (columns) the same. Loops and deep paths start rare, and must earn their place.
_LINK_ODDS = np.array([[0, 0.25, 0.15], [0, 0.02, 0.6], [0, 0.005, 0.005]])


@dataclass(frozen=True)
class Encoding(ABC, Generic[Chromosome]):
    n_inputs: int
    n_hidden: int
    """In a random network."""
    n_outputs: int
    most_hidden: int
    mutation_probability: float = 0.0
    resize_probability: float = 0.0

    @abstractmethod
    def random(self, rng: np.random.Generator) -> Chromosome: ...

    @abstractmethod
    def decode(self, chromosome: Chromosome) -> np.ndarray: ...

    @abstractmethod
    def crossover(
        self, parent: Chromosome, mates: Sequence[Chromosome], rng: np.random.Generator
    ) -> Chromosome:
        """A child of `parent` and the first of `mates` that it can cross with."""

    @abstractmethod
    def mutate(self, chromosome: Chromosome, rng: np.random.Generator) -> Chromosome: ...

    @abstractmethod
    def bits(self, chromosome: Chromosome) -> int:
        """The chromosome's length."""

    def link_odds(self, n_hidden: int) -> np.ndarray:
        kinds = np.repeat(np.arange(3), [self.n_inputs, n_hidden, self.n_outputs])
        return _LINK_ODDS[kinds][:, kinds]

    def random_links(self, n_hidden: int, rng: np.random.Generator) -> np.ndarray:
        odds = self.link_odds(n_hidden)
        return rng.random(odds.shape) < odds

    def resize(self, n_hidden: int, rng: np.random.Generator, fewest: int = 0) -> int:
        """1 to insert a hidden neuron, -1 to delete one, and 0 for neither."""
        change = (1 if rng.random() < 0.5 else -1) if rng.random() < self.resize_probability else 0
        return change if fewest <= n_hidden + change <= self.most_hidden else 0
