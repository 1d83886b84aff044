"""Species: who belongs together, how many offspring each earns, and when one has stagnated."""

from dataclasses import dataclass

import numpy as np

from ecgpipe.evolution.selection import rank_odds
from ecgpipe.jit import kernel
from ecgpipe.learners.neat.genome import Genomes, take

WEIGHT_COEFFICIENT = 0.4
# In genomes with more synapses than this, an unshared one counts for less, in proportion to their size.
SMALL_GENOME = 20
# Fitness is rank to this power. Relatives' errors are so close that 1 / error would hardly separate them.
SELECTION_PRESSURE = 4
# New structure does harm until its weights are tuned, so a young species earns at least the mean fitness.
YOUTH = 20
# An error counts as progress only below this share of the record, so that rounding does not count.
PROGRESS = 0.999


@dataclass
class Species:
    id: int
    members: np.ndarray
    """Rows of the population, best first once they are ranked. The best represents the species."""
    age: int = 0
    record: float = np.inf
    idle: int = 0
    """Generations since `record`, its lowest error, was set."""


@kernel
def distances(genomes: Genomes, others: Genomes) -> np.ndarray:
    """For every pair: the synapses that only one has, plus 0.4 times the others' mean weight difference."""
    result = np.empty((len(genomes.synapses), len(others.synapses)))
    for row in range(result.shape[0]):
        for column in range(result.shape[1]):
            a, b = genomes.synapses[row], others.synapses[column]
            n_a, n_b = genomes.n_synapses[row], others.n_synapses[column]
            i, j, matching, difference = 0, 0, 0, 0.0
            while i < n_a and j < n_b:
                if a[i].innovation == b[j].innovation:
                    difference += abs(a[i].weight - b[j].weight)
                    i, j, matching = i + 1, j + 1, matching + 1
                elif a[i].innovation < b[j].innovation:
                    i += 1
                else:
                    j += 1
            unshared = (n_a + n_b - 2 * matching) / max(1, max(n_a, n_b) / SMALL_GENOME)
            result[row, column] = unshared + WEIGHT_COEFFICIENT * difference / max(matching, 1)
    return result


def rank_members(species: list[Species], errors: np.ndarray) -> None:
    """Sort each species' members, then the species, best first; and note which have improved."""
    for one in species:
        one.members = one.members[errors[one.members].argsort(kind="stable")]
        best = float(errors[one.members[0]])
        one.record, one.idle = (best, 0) if best < PROGRESS * one.record else (one.record, one.idle + 1)
        one.age += 1
    species.sort(key=lambda one: errors[one.members[0]])


def offspring(species: list[Species], errors: np.ndarray, stagnation: int) -> np.ndarray:
    """Places in the next generation for each of the ranked species. They add up to the population's size.

    Members share their fitness, so a species earns by its mean and cannot take over by numbers alone.
    A stagnant species earns nothing, unless it is the best, which always keeps a place.
    """
    fitness = rank_odds(errors) ** SELECTION_PRESSURE
    shared = np.array([fitness[one.members].sum() / len(one.members) for one in species])
    shared = np.maximum(shared, [(one.age <= YOUTH) * fitness.sum() / len(errors) for one in species])
    shared[1:] *= [one.idle < stagnation for one in species[1:]]
    bounds = np.rint(shared.cumsum() * ((len(errors) - 1) / shared.sum())).astype(np.int64)
    bounds[1:] -= bounds[:-1].copy()
    bounds[0] += 1
    return bounds


def speciate(
    genomes: Genomes, species: list[Species], threshold: float, most: int, next_id: int
) -> list[Species]:
    """Each genome joins the nearest representative: genome i stands for species i.

    While there is room, the genome farthest from all of them founds a species, if it is beyond `threshold`.
    """
    apart = distances(genomes, take(genomes, np.arange(len(species))))
    home, gap = apart.argmin(axis=1), apart.min(axis=1)
    species = list(species)
    while len(species) < most and gap.max() > threshold:
        to_founder = distances(genomes, take(genomes, [int(gap.argmax())]))[:, 0]
        home[to_founder < gap] = len(species)
        gap = np.minimum(gap, to_founder)
        species.append(Species(next_id, home))
        next_id += 1
    for index, one in enumerate(species):
        one.members = (home == index).nonzero()[0]
    return [one for one in species if len(one.members)]
