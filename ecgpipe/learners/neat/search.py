"""One generation of NEAT: share fitness, drop stagnant species, cross, mutate, speciate and score.

Beside the species lives the front: the best genome in each band of sizes. Its members pass on unchanged, and
each has one child in every generation.
"""

from dataclasses import dataclass, field

import numpy as np

from ecgpipe.evolution import pareto
from ecgpipe.evolution.loop import Leader
from ecgpipe.evolution.selection import select
from ecgpipe.learners.base import Beats, Problem
from ecgpipe.learners.front import Point
from ecgpipe.learners.neat.crossover import cross
from ecgpipe.learners.neat.evaluation import Sheet, evaluate, make_sheet
from ecgpipe.learners.neat.genome import Genomes, take, unconnected
from ecgpipe.learners.neat.gradient import descend
from ecgpipe.learners.neat.mutation import ADD_NEURON, ADD_SYNAPSE, TOGGLE_NEURON, TOGGLE_SYNAPSE, mutate
from ecgpipe.learners.neat.phenotype import express
from ecgpipe.learners.neat.settings import NeatSettings
from ecgpipe.learners.neat.speciation import Species, offspring, rank_members, speciate
from ecgpipe.learners.neat.strength import measure_strengths
from ecgpipe.parallel import Workers
from ecgpipe.predictors.activations import Activation

MOST_TRAINING_BEATS = 32_768
MOST_VALIDATION_BEATS = 4_096
BREEDING_SHARE = 0.2
STRENGTH_INTERVAL = 25
# Mutations shrink to this share of their scale by the last generation, so that the weights settle.
FINAL_STEP = 0.2
# Weight decay falls geometrically over the run, from the first of these multiples of its setting to the second.
FIRST_DECAY, LAST_DECAY = 3.0, 0.03
# More training rows can bear larger weights. Beyond this many, decay is weaker in proportion, down to a limit.
FULL_DECAY_ROWS, LEAST_DECAY_SHARE = 1_000, 0.2
# The front is scored on the validation rows once in this many generations.
VALIDATION_INTERVAL = 20
# Of many networks, one may validate well by luck. So the training error has this share in choosing the model.
_TRAINING_SHARE = 0.25
# Each band of sizes on the front is this many times as high as the last.
FRONT_BAND_RATIO = 1.5
# The front's children grow this many times less often than others, and drop genes this many times more often.
FRONT_PRUNING = 3
# A validation error counts as lower only if it is lower to this many decimals, or patience would never end.
_DECIMALS = 3
_FIRST = np.array([0])


@dataclass
class Generation:
    genomes: Genomes
    species: list[Species]
    """Best first. Their members are the first `population_size` genomes; the others serve the front."""
    front: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    """Rows of the genomes, smallest first."""
    records: dict[int, tuple[float, Genomes]] = field(default_factory=dict)
    """For each band of sizes, the lowest validation error so far and its genome."""
    errors: np.ndarray = field(default_factory=lambda: np.empty(0))
    train_error: float = np.inf
    generation: int = 0
    evaluations: int = 0
    next_species_id: int = 1


def deal(beats: Beats, most: int, rng: np.random.Generator) -> list[Beats]:
    """Batches of at most `most` beats, with the classes in like proportions."""
    shuffled = rng.permutation(len(beats.y))
    by_class = shuffled[np.argsort(beats.y[shuffled], kind="stable")]
    count = -(-len(by_class) // most)
    return [beats.take(by_class[start::count]) for start in range(count)]


def _score_share(settings: NeatSettings, share: tuple[Genomes, np.ndarray, Sheet]) -> np.ndarray:
    genomes, rows, sheet = share
    for row in rows.repeat(settings.gradient_steps):
        descend(genomes, row, sheet, settings.learning_rate)
    return evaluate(genomes, rows, sheet)


class NeatSearch:
    def __init__(
        self,
        settings: NeatSettings,
        problem: Problem,
        rng: np.random.Generator,
        workers: Workers[NeatSettings],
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
        self._activations = np.array([Activation[name].value for name in settings.activations])
        share = np.clip(FULL_DECAY_ROWS / len(problem.train.y), LEAST_DECAY_SHARE, 1)
        self._decay = settings.weight_decay * float(share)
        self._rates = settings.mutation_rates()
        self._front_rates = self._rates.copy()
        self._front_rates[[ADD_NEURON, ADD_SYNAPSE]] /= FRONT_PRUNING
        self._front_rates[[TOGGLE_NEURON, TOGGLE_SYNAPSE]] *= FRONT_PRUNING
        self._everyone = np.arange(settings.population_size)

    def start(self, rng: np.random.Generator) -> Generation:
        genomes = take(self._blank, np.zeros_like(self._everyone))
        only_synapses = np.zeros_like(self._rates)
        only_synapses[ADD_SYNAPSE] = self._n_classes * self._settings.initial_synapses
        self._mutate(genomes, self._everyone, only_synapses, rng, 0)
        return self._score(Generation(genomes, [Species(0, self._everyone)]))

    def advance(self, state: Generation, rng: np.random.Generator) -> Generation:
        settings = self._settings
        places = offspring(state.species, state.errors[self._everyone], settings.stagnation)
        living = [one for one, count in zip(state.species, places, strict=True) if count]
        if settings.mutate_weak_neurons and state.generation % STRENGTH_INTERVAL == 0:
            for one in living:
                measure_strengths(state.genomes, one.members, self._sheets[0][0])

        fitter, mates = self._couples(state, living, places[places > 0], rng)
        # Each species' best passes on unchanged, and represents it.
        parents = [[one.members[0] for one in living], fitter, state.front, state.front]
        genomes = take(state.genomes, np.concatenate(parents))
        children = self._everyone[len(living) :]
        crossed = (rng.random(len(children)) < settings.crossover_probability) & (fitter != mates)
        cross(genomes, children[crossed], state.genomes, mates[crossed], rng.integers(2**62, size=len(mates)))
        progress, first_front_child = (
            state.generation / settings.generations,
            len(genomes.inputs) - len(state.front),
        )
        self._mutate(genomes, children, self._rates, rng, progress)
        self._mutate(
            genomes, np.arange(first_front_child, len(genomes.inputs)), self._front_rates, rng, progress
        )

        in_species = Genomes(*(array[: settings.population_size] for array in genomes))
        threshold, next_id = settings.compatibility_threshold, state.next_species_id
        species = speciate(in_species, living, threshold, settings.max_species, next_id)
        state.genomes, state.species, state.generation = genomes, species, state.generation + 1
        state.next_species_id = max(next_id, species[-1].id + 1)
        return self._score(state)

    def leader(self, state: Generation) -> Leader[None]:
        best = state.species[0].members[:1]
        error = float(evaluate(state.genomes, best, self._validation)[0, 0])
        row = {
            "evaluations": state.evaluations,
            "train_error": state.train_error,
            "validation_error": error,
            "species": len(state.species),
            "species_sizes": {one.id: len(one.members) for one in state.species},
        }
        return Leader(None, round(error, _DECIMALS), row)

    def points(self, state: Generation) -> list[Point]:
        """The genome that validated best in each band of sizes."""
        self._update_records(state)
        points = []
        for error, genome in state.records.values():
            train_error = float(
                np.mean([evaluate(genome, _FIRST, sheets[0])[0, 0] for sheets in self._sheets])
            )
            pooled = (1 - _TRAINING_SHARE) * error + _TRAINING_SHARE * train_error
            points.append(Point(express(genome, 0, self._n_classes), train_error, error, pooled))
        return points

    def _update_records(self, state: Generation) -> None:
        errors, synapses, _, _ = evaluate(state.genomes, state.front, self._validation).T
        bands = pareto.size_bands(synapses, FRONT_BAND_RATIO)
        for row, band, error in zip(state.front, bands.tolist(), errors.tolist(), strict=True):
            if band not in state.records or error < state.records[band][0]:
                state.records[band] = error, take(state.genomes, [row])

    def _couples(
        self, state: Generation, species: list[Species], places: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Two rows: each child's fitter parent, and that parent's mate. They differ if the species has two."""
        couples = []
        for one, count in zip(species, places, strict=True):
            breeders = one.members[: max(2, round(BREEDING_SHARE * len(one.members)))]
            first = select(state.errors[breeders], count - 1, self._settings.selection, rng)
            second = (first + rng.integers(1, max(2, len(breeders)), count - 1)) % len(breeders)
            # Breeders are ranked, so the lower number of a couple is the fitter parent.
            couples.append(breeders[np.sort([first, second], axis=0)])
        return np.concatenate(couples, axis=1)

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

    def _score(self, state: Generation) -> Generation:
        # Relatives are scored one after another, while the sheet still holds the neurons that they share.
        with_children = np.arange(len(self._everyone), len(state.genomes.inputs)).reshape(2, -1).T.ravel()
        order = np.concatenate([*(one.members for one in state.species), with_children])
        sheets = self._sheets[state.generation % len(self._sheets)]
        step = -(-len(order) // len(sheets))
        shares = [(state.genomes, order[i * step : (i + 1) * step], sheet) for i, sheet in enumerate(sheets)]
        results = np.empty((len(order), 4))
        results[order] = np.concatenate(self._workers.map(_score_share, shares))
        loss, synapses, neurons, squares = results.T
        progress = state.generation / max(1, self._settings.generations)
        decay = self._decay * FIRST_DECAY * (LAST_DECAY / FIRST_DECAY) ** progress
        # Until something is learned, decay would erase new neurons before they help. So it waits for that.
        decay *= max(0, 1 - loss.min() / np.log(self._n_classes))
        decayed = loss + decay / 2 * squares
        state.errors = decayed + self._settings.size_penalty * (synapses + neurons)
        state.front = pareto.thinned_front(decayed, synapses, FRONT_BAND_RATIO)
        state.evaluations += len(order) * (1 + self._settings.gradient_steps)
        rank_members(state.species, state.errors)
        state.train_error = float(loss[state.species[0].members[0]])
        if state.generation % VALIDATION_INTERVAL == 0:
            self._update_records(state)
        return state
