"""Rewriting rules that grow the connection matrix from an axiom (Kitano 1990).

Each symbol has a rule that rewrites it as a 2 × 2 block of symbols. The axiom is symbol 0, and it is
rewritten until the matrix is large enough. The last half of the alphabet then stands for links. One more
bit for each input says whether it is read.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ecgpipe.evolution.variation import draw_cuts, k_point, toggle_one
from ecgpipe.learners.topology.encoding import Encoding

_FEWEST_SYMBOLS, _MOST_SYMBOLS = 4, 32
_SHORTER_THAN_MATRIX = 20


class Grammar(NamedTuple):
    rules: np.ndarray
    """(symbols, 2, 2)."""
    n_hidden: int
    reads: np.ndarray
    """True for each input that the network reads."""


def grow(rules: np.ndarray, rewrites: int, rows: int, columns: int) -> np.ndarray:
    """The top left corner of what the axiom has become. Only that corner is grown."""
    symbols = np.zeros((1, 1), rules.dtype)
    for left in reversed(range(rewrites)):
        symbols = rules[symbols].transpose(0, 2, 1, 3).reshape(2 * len(symbols), -1)
        symbols = symbols[: -(-rows >> left), : -(-columns >> left)]
    return symbols


class LSystemEncoding(Encoding[Grammar]):
    def random(self, rng: np.random.Generator) -> Grammar:
        """With the largest alphabet that keeps the chromosome within a twentieth of the largest matrix."""
        room = (self.n_inputs + self.most_hidden + self.n_outputs) ** 2 / _SHORTER_THAN_MATRIX
        fitting = (n for n in range(_MOST_SYMBOLS, _FEWEST_SYMBOLS, -1) if self._length(n) <= room)
        symbols = next(fitting, _FEWEST_SYMBOLS)
        rules = rng.integers(symbols, size=(symbols, 2, 2))
        return Grammar(rules, int(rng.integers(self.n_hidden + 1)), self.random_inputs(rng))

    def decode(self, chromosome: Grammar) -> np.ndarray:
        rules, n_hidden, reads = chromosome
        size, targets = self.n_inputs + n_hidden + self.n_outputs, n_hidden + self.n_outputs
        rewrites = (self.n_inputs + self.most_hidden + self.n_outputs - 1).bit_length()
        links = np.zeros((size, size), bool)
        links[:, self.n_inputs :] = grow(rules, rewrites, size, targets) >= len(rules) - len(rules) // 2
        links[: self.n_inputs] &= reads[:, None]
        # Hidden neurons grow last, so that inserting or deleting one leaves the others' links alone.
        order = np.concatenate([np.arange(self.n_inputs), np.roll(np.arange(self.n_inputs, size), n_hidden)])
        return links[order][:, order]

    def crossover(self, parent: Grammar, mates: Sequence[Grammar], rng: np.random.Generator) -> Grammar:
        """One-point among whole rules, and one-point among the inputs' bits."""
        rules = k_point(parent.rules.T, mates[0].rules.T, draw_cuts(len(parent.rules), 1, 1, rng)[0])[0].T
        reads = k_point(parent.reads, mates[0].reads, draw_cuts(self.n_inputs, 1, 1, rng)[0])[0]
        return Grammar(rules, parent.n_hidden, reads)

    def mutate(self, chromosome: Grammar, rng: np.random.Generator) -> Grammar:
        rules, n_hidden, reads = chromosome
        if change := self.resize(n_hidden, rng):
            return Grammar(rules, n_hidden + change, reads)
        if rng.random() < self.input_probability:
            toggled = np.arange(self.n_inputs) == toggle_one(reads, self.input_odds, rng)
            return Grammar(rules, n_hidden, reads ^ toggled)
        redrawn = rng.random(rules.shape) < self.mutation_probability
        return Grammar(np.where(redrawn, rng.integers(len(rules), size=rules.shape), rules), n_hidden, reads)

    def bits(self, chromosome: Grammar) -> int:
        return self._length(len(chromosome.rules))

    def _length(self, symbols: int) -> int:
        return 4 * symbols * (symbols - 1).bit_length() + self.most_hidden.bit_length() + self.n_inputs
