"""What an encoding supplies, and the random links and mutations that the encodings share.

A decoded chromosome is a square boolean matrix with sources in rows and targets in columns. Its neurons
are the inputs, then the hidden ones, then the outputs.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np

from ecgpipe.evolution.variation import flip_sparse, toggle_one

Chromosome = TypeVar("Chromosome")

# The chance of each link in the densest random network, from (rows) an input, a hidden neuron or an output
# to (columns) the same. Loops and deep paths start rare, and spread only if they lower the error.
_LINK_ODDS = np.array([[0, 0.7, 0.5], [0, 0.02, 0.7], [0, 0.005, 0.005]])
# Links from inputs are thinned by a factor from this to 1.
_SPARSEST = 0.3
# Inputs come ranked, best first. The input at this place is tried half as often as the first.
_HALF_ODDS_RANK = 4
_SMALL_COUNTS_POWER = 1.5


@dataclass(frozen=True)
class Encoding(ABC, Generic[Chromosome]):
    n_inputs: int
    n_hidden: int
    """The most in a random network."""
    n_outputs: int
    most_hidden: int
    mutation_probability: float = 0.0
    resize_probability: float = 0.0
    input_probability: float = 0.0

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

    @cached_property
    def input_odds(self) -> np.ndarray:
        odds = 1 / (_HALF_ODDS_RANK + np.arange(self.n_inputs))
        return odds / odds.sum()

    def random_inputs(self, rng: np.random.Generator) -> np.ndarray:
        """True for the inputs that a random network reads. Small counts are the likelier."""
        reads, count = (
            np.zeros(self.n_inputs, bool),
            math.ceil(self.n_inputs * rng.random() ** _SMALL_COUNTS_POWER),
        )
        reads[np.argsort(rng.exponential(size=self.n_inputs) / self.input_odds)[:count]] = True
        return reads

    def link_odds(self, reads: np.ndarray, hidden: np.ndarray) -> np.ndarray:
        """The chance of each link among the inputs and hidden neurons that are marked True, and the outputs."""
        kinds = np.repeat(np.arange(3), [self.n_inputs, len(hidden), self.n_outputs])
        present = np.concatenate([reads, hidden, np.ones(self.n_outputs, bool)])
        return _LINK_ODDS[kinds][:, kinds] * (present & present[:, None])

    def random_links(self, n_hidden: int, rng: np.random.Generator) -> np.ndarray:
        """Random networks range from a few links to hundreds, so that they cover the whole front."""
        hidden = np.arange(n_hidden) < rng.integers(self.n_hidden + 1)
        odds = self.link_odds(self.random_inputs(rng), hidden)
        odds[: self.n_inputs] *= rng.uniform(_SPARSEST, 1)
        return rng.random(odds.shape) < odds

    def in_use(self, links: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """True for the inputs, and for the hidden neurons, that have a target."""
        feeds = links.sum(axis=1) > 0
        return feeds[: self.n_inputs], feeds[self.n_inputs : -self.n_outputs]

    def mutate_links(self, links: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Either one input is dropped or taken up, or some links among the neurons in use flip."""
        reads, hidden = self.in_use(links)
        if rng.random() >= self.input_probability or not reads.any():
            rate = min(1, self.mutation_probability and max(self.mutation_probability, 1 / (1 + links.sum())))
            return flip_sparse(links, self.link_odds(reads, hidden), rate, rng)
        links, chosen = links.copy(), toggle_one(reads, self.input_odds, rng)
        # A new input takes the targets of one that is read already.
        links[chosen] = False if reads[chosen] else links[rng.choice(np.flatnonzero(reads))]
        return links

    def links_of_new_neuron(self, links: np.ndarray, neuron: int, rng: np.random.Generator) -> np.ndarray:
        """`links` with random ones added to and from the hidden neuron of this number."""
        reads, hidden = self.in_use(links)
        hidden[neuron] = True
        odds, own = self.link_odds(reads, hidden), np.arange(len(links)) == self.n_inputs + neuron
        odds[: self.n_inputs] *= rng.uniform(0, 1)
        return links | ((rng.random(odds.shape) < odds) & (own | own[:, None]))

    def resize(self, n_hidden: int, rng: np.random.Generator) -> int:
        """1 to insert a hidden neuron, -1 to delete one, and 0 for neither."""
        change = (1 if rng.random() < 0.5 else -1) if rng.random() < self.resize_probability else 0
        return change if 0 <= n_hidden + change <= self.most_hidden else 0
