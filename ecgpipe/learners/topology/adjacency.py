"""The adjacency list: an entry for each neuron that has targets, holding its number and then theirs.

Neurons are numbered from 1: the inputs, `most_hidden` numbers for hidden neurons, the outputs. A hidden
neuron exists while it has an entry, and keeps its number when others come and go, so that the entries of
two parents line up.
"""

from collections.abc import Sequence

import numpy as np

from ecgpipe.learners.topology.encoding import Encoding

Entries = tuple[tuple[int, ...], ...]


def encode(links: np.ndarray) -> Entries:
    entries: dict[int, list[int]] = {}
    for source, target in (np.argwhere(links) + 1).tolist():
        entries.setdefault(source, [source]).append(target)
    return tuple(map(tuple, entries.values()))


class ListEncoding(Encoding[Entries]):
    def random(self, rng: np.random.Generator) -> Entries:
        return encode(self.random_links(self.most_hidden, rng))

    def decode(self, chromosome: Entries) -> np.ndarray:
        links = np.zeros((self._size, self._size), bool)
        sources = [entry[0] - 1 for entry in chromosome for _ in entry[1:]]
        links[sources, [target - 1 for entry in chromosome for target in entry[1:]]] = True
        return links

    def crossover(self, parent: Entries, mates: Sequence[Entries], rng: np.random.Generator) -> Entries:
        """Each neuron's whole entry, or its lack of one, comes from one parent or the other."""
        own = (rng.random(self._size + 1) < 0.5).tolist()
        return tuple(sorted([e for e in parent if own[e[0]]] + [e for e in mates[0] if not own[e[0]]]))

    def mutate(self, chromosome: Entries, rng: np.random.Generator) -> Entries:
        """A hidden neuron's entry is added or removed, or else entries lose and gain targets."""
        links = self.decode(chromosome)
        exists = self.in_use(links)[1]
        change = self.resize(int(exists.sum()), rng)
        if change == 0:
            return encode(self.mutate_links(links, rng))
        neuron = int(rng.choice(np.flatnonzero(exists != (change > 0))))
        links[self.n_inputs + neuron] = links[:, self.n_inputs + neuron] = False
        return encode(self.links_of_new_neuron(links, neuron, rng) if change > 0 else links)

    def bits(self, chromosome: Entries) -> int:
        # Each entry also needs a mark at its end.
        return sum(len(entry) + 1 for entry in chromosome) * self._size.bit_length()

    @property
    def _size(self) -> int:
        return self.n_inputs + self.most_hidden + self.n_outputs
