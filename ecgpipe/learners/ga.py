"""A genetic algorithm that evolves a layered network's weights (Montana and Davis 1989)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ecgpipe.errors import InputError
from ecgpipe.evolution.breeding import breed
from ecgpipe.evolution.selection import Replacement, Selection, survivors
from ecgpipe.evolution.variation import perturb
from ecgpipe.learners.base import Problem
from ecgpipe.learners.network.dense import Network
from ecgpipe.learners.network.gradient_free import GradientFreeLearner, Progress, Rounds
from ecgpipe.learners.network.population import Population
from ecgpipe.learners.network.tiles import Tiles
from ecgpipe.settings import Count, PopulationSize, PositiveCount, Probability

# A population that would hold more numbers than this is refused, because memory would run out.
MOST_NUMBERS = 400_000_000
_LONGEST_ROUND = 25
# Mutations shrink steadily, to this share of their first scale.
_LAST_SCALE = 0.2


@dataclass(eq=False, repr=False, kw_only=True)
class GeneticClassifier(GradientFreeLearner):
    """A layered network whose weights evolve. Fitness is the training error, with weight decay.

    population_size: networks in each generation.
    selection: how parents are drawn: roulette, rank or tournament.
    tournament_size: candidates in each tournament.
    elitism: how many of the best pass on unchanged.
    replacement: generational replaces all but the elite; steady_state only the worst fifth.
    crossover: k-point over `weights`, k-point over whole `neurons`, or `blend`.
    crossover_points: the k of k-point crossover.
    crossover_probability: the chance that two parents cross; 0 turns crossover off.
    mutation_probability: the chance that each weight of a child mutates.
    """

    population_size: PopulationSize = 30
    generations: PositiveCount = 5000
    selection: Selection = "tournament"
    tournament_size: PositiveCount = 6
    elitism: Count = 2
    replacement: Replacement = "generational"
    crossover: Literal["weights", "neurons", "blend"] = "neurons"
    crossover_points: PositiveCount = 4
    crossover_probability: Probability = 0.9
    mutation_probability: Probability = 0.005

    def _search(self, network: Network, problem: Problem, scales: np.ndarray) -> Rounds:
        beats = min(len(problem.train.y), self.fitness_beats or len(problem.train.y))
        genes = int(network.neuron_lengths.sum())
        if self.population_size * (network.sizes[1] * beats + genes) > MOST_NUMBERS:
            raise InputError(
                f"The population's weights and first-layer sums would pass {MOST_NUMBERS:,} numbers. "
                "Lower population_size, fitness_beats or hidden_layer_sizes."
            )
        return _Generations(self, network, problem, scales, _LONGEST_ROUND)


class _Generations(Rounds):
    settings: GeneticClassifier

    def start(self, rng: np.random.Generator) -> Progress:
        weights = [self.random_weights(rng) for _ in range(self.settings.population_size)]
        return Progress(np.stack(weights), self.scales)

    def run_round(
        self, state: Progress, tiles: Tiles, generations: int, rng: np.random.Generator
    ) -> Progress:
        settings, blocks = self.settings, self.network.neuron_lengths
        population = Population(self.network, tiles, state.weights, settings.n_jobs)
        evaluations = state.evaluations + settings.population_size
        scales = self.scales * _LAST_SCALE ** (state.generation / settings.generations)
        decay = self.weight_decay(state)
        for _ in range(generations):
            errors = _penalised(population, decay)
            kept = survivors(errors, settings.elitism, settings.replacement)
            brood = breed(
                population.weights,
                errors,
                settings.population_size - len(kept),
                rng,
                selection=settings.selection,
                tournament_size=settings.tournament_size,
                crossover="blend" if settings.crossover == "blend" else "k_point",
                probability=settings.crossover_probability,
                points=settings.crossover_points,
                blocks=blocks if settings.crossover == "neurons" else None,
            )
            perturb(brood.children, settings.mutation_probability, scales, settings.mutation, rng)
            population.replace(kept, brood)
            evaluations += len(brood.children)
        best = int(_penalised(population, decay).argmin())
        return Progress(population.weights, scales, best, evaluations=evaluations)


def _penalised(population: Population, weight_decay: float) -> np.ndarray:
    squares = np.einsum("ij,ij->i", population.weights, population.weights, dtype=np.float64)
    return population.errors + weight_decay / 2 * squares
