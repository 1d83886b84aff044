"""One generation of NEAT: share fitness, drop stagnant species, cross, mutate, speciate and score."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from ecgpipe.evolution.loop import Leader
from ecgpipe.evolution.selection import select
from ecgpipe.learners.base import Beats, Problem
from ecgpipe.learners.neat.crossover import cross
from ecgpipe.learners.neat.evaluation import Sheet, evaluate, make_sheet
from ecgpipe.learners.neat.genome import Genomes, take, unconnected
from ecgpipe.learners.neat.gradient import descend
from ecgpipe.learners.neat.mutation import ADD_SYNAPSE, mutate
from ecgpipe.learners.neat.speciation import Species, offspring, rank_members, speciate
from ecgpipe.learners.neat.strength import measure_strengths
from ecgpipe.parallel import Workers
from ecgpipe.predictors.graph import ACTIVATIONS

if TYPE_CHECKING:
    from ecgpipe.learners.neat.classifier import NeatClassifier

MOST_TRAINING_BEATS = 32_768
MOST_VALIDATION_BEATS = 4_096
BREEDING_SHARE = 0.2
STRENGTH_INTERVAL = 25
# Mutations shrink to this share of their scale by the last generation, which quietens the batches' noise.
FINAL_STEP = 0.2
# More inputs than this are alike, as in a raw beat. Only large opposing weights part them, so decay eases.
FULL_DECAY_INPUTS = 36
# More beats than this can bear larger weights, so decay eases for them too.
FULL_DECAY_BEATS = 10_000
# A validation error counts as lower only if it is lower to this many decimals, or patience would never end.
_DECIMALS = 3


@dataclass
class Population:
    genomes: Genomes
    species: list[Species]
    """Best first."""
    errors: np.ndarray = field(default_factory=lambda: np.empty(0))
    train_error: float = np.inf
    generation: int = 0
    next_species_id: int = 1


def deal(beats: Beats, most: int, rng: np.random.Generator) -> list[Beats]:
    """Batches of at most `most` beats, with the classes in like proportions."""
    shuffled = rng.permutation(len(beats.y))
    by_class = shuffled[np.argsort(beats.y[shuffled], kind="stable")]
    count = -(-len(by_class) // most)
    return [beats.take(by_class[start::count]) for start in range(count)]


def _score_share(settings: "NeatClassifier", share: tuple[Genomes, np.ndarray, Sheet]) -> np.ndarray:
    genomes, rows, sheet = share
    for row in rows.repeat(settings.gradient_steps):
        descend(genomes, row, sheet, settings.learning_rate)
    return evaluate(genomes, rows, sheet)


class NeatSearch:
    def __init__(
        self,
        settings: "NeatClassifier",
        problem: Problem,
        rng: np.random.Generator,
        workers: Workers["NeatClassifier"],
        threads: int,
    ) -> None:
        self._settings, self._workers, self._n_classes = settings, workers, problem.n_classes
        self._blank = blank = unconnected(
            1, problem.train.X.shape[1], problem.n_classes, settings.max_hidden, settings.max_synapses
        )
        batches = deal(problem.train.sample(MOST_TRAINING_BEATS, rng), settings.batch_size, rng)
        self._sheets = [
            [make_sheet(batch, blank, problem.n_classes) for _ in range(threads)] for batch in batches
        ]
        validation = problem.validation.sample(MOST_VALIDATION_BEATS, rng)
        self._validation = make_sheet(validation, blank, problem.n_classes)
        self._activations = np.array([list(ACTIVATIONS).index(name) for name in settings.activations])
        beats, inputs = problem.train.X.shape
        easing = min(1, (FULL_DECAY_INPUTS / inputs) ** 0.5) * min(1, FULL_DECAY_BEATS / beats)
        self._decay = settings.weight_decay * easing
        self._rates = settings.mutation_rates()
        self._everyone = np.arange(settings.population_size)

    def start(self, rng: np.random.Generator) -> Population:
        genomes = take(self._blank, np.zeros_like(self._everyone))
        only_synapses = np.zeros_like(self._rates)
        only_synapses[ADD_SYNAPSE] = self._n_classes * self._settings.initial_synapses
        self._mutate(genomes, self._everyone, only_synapses, rng, 0)
        return self._score(Population(genomes, [Species(0, self._everyone)]))

    def advance(self, state: Population, rng: np.random.Generator) -> Population:
        settings = self._settings
        places = offspring(state.species, state.errors, settings.stagnation)
        living = [one for one, count in zip(state.species, places, strict=True) if count]
        if settings.mutate_weak_neurons and state.generation % STRENGTH_INTERVAL == 0:
            for one in living:
                measure_strengths(state.genomes, one.members, self._sheets[0][0])

        couples = []
        for one, count in zip(living, places[places > 0], strict=True):
            breeders = one.members[: max(2, round(BREEDING_SHARE * len(one.members)))]
            drawn = select(state.errors[breeders], 2 * (count - 1), settings.selection, rng)
            # Breeders are ranked, so the lower number of a couple is the fitter parent.
            couples.append(breeders[np.sort(drawn.reshape(-1, 2))])
        fitter, mates = np.concatenate(couples).T
        # Each species' best passes on unchanged, and represents it.
        genomes = take(state.genomes, np.concatenate([[one.members[0] for one in living], fitter]))
        children = self._everyone[len(living) :]
        crossed = (rng.random(len(children)) < settings.crossover_probability) & (fitter != mates)
        cross(genomes, children[crossed], state.genomes, mates[crossed], rng.integers(2**62, size=len(mates)))
        self._mutate(genomes, children, self._rates, rng, state.generation / settings.generations)

        next_id = state.next_species_id
        species = speciate(genomes, living, settings.compatibility_threshold, settings.max_species, next_id)
        next_id = max(next_id, species[-1].id + 1)
        return self._score(
            Population(genomes, species, generation=state.generation + 1, next_species_id=next_id)
        )

    def leader(self, state: Population) -> Leader[Genomes]:
        best = state.species[0].members[:1]
        error = float(evaluate(state.genomes, best, self._validation)[0, 0])
        row = {
            "evaluations": (state.generation + 1) * len(state.errors) * (1 + self._settings.gradient_steps),
            "train_error": state.train_error,
            "validation_error": error,
            "species": len(state.species),
            "species_sizes": {one.id: len(one.members) for one in state.species},
        }
        return Leader(take(state.genomes, best), round(error, _DECIMALS), row)

    def _mutate(
        self, genomes: Genomes, rows: np.ndarray, rates: np.ndarray, rng: np.random.Generator, progress: float
    ) -> None:
        mutate(
            genomes,
            rows,
            rates,
            rng,
            n_outputs=self._n_classes,
            activations=self._activations,
            scale=self._settings.mutation_scale * FINAL_STEP**progress,
            distribution=self._settings.mutation,
        )

    def _score(self, state: Population) -> Population:
        # Relatives are scored one after another, while the sheet still holds the neurons that they share.
        order = np.concatenate([one.members for one in state.species])
        sheets = self._sheets[state.generation % len(self._sheets)]
        step = -(-len(order) // len(sheets))
        shares = [(state.genomes, order[i * step : (i + 1) * step], sheet) for i, sheet in enumerate(sheets)]
        results = np.empty((len(order), 3))
        results[order] = np.concatenate(self._workers.map(_score_share, shares))
        loss, genes, squares = results.T
        # On a plateau decay would erase new neurons before they pay, so it grows with what has been learned.
        decay = self._decay * max(0, 1 - loss.min() / np.log(self._n_classes))
        state.errors = loss + self._settings.size_penalty * genes + decay / 2 * squares
        rank_members(state.species, state.errors)
        state.train_error = float(loss[state.species[0].members[0]])
        return state
