"""A neuron's strength is how far the outputs move without it. Weak neurons can mutate at little risk."""

import numpy as np

from ecgpipe.learners.neat.evaluation import Sheet, outputs
from ecgpipe.learners.neat.genome import Genomes, take


def measure_strengths(genomes: Genomes, members: np.ndarray, sheet: Sheet) -> None:
    """Measure the first member's neurons, and note the result in every member that has them."""
    probe = take(genomes, members[:1])
    neurons = probe.neurons[0, : probe.n_neurons[0]]
    whole = outputs(probe, 0, sheet)
    strengths = np.zeros(len(neurons))
    strengths[-len(whole) :] = np.abs(whole).mean(axis=1)
    for place in np.flatnonzero(neurons["enabled"][: -len(whole)]):
        neurons["enabled"][place] = False
        strengths[place] = np.abs(outputs(probe, 0, sheet) - whole).sum(axis=0).mean()
        neurons["enabled"][place] = True
    ids = genomes.neurons["id"][members]
    places = np.searchsorted(neurons["id"], ids)
    genomes.neurons["strength"][members] = np.where(neurons["id"][places] == ids, strengths[places], 0)
