"""Backpropagation whose learning rate and momentum a genetic algorithm evolves while it trains."""

from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field

from ecgpipe.evolution.breeding import breed
from ecgpipe.evolution.loop import Leader, Monitor, evolve
from ecgpipe.evolution.selection import Selection, survivors
from ecgpipe.evolution.variation import complement
from ecgpipe.learners.base import Learned, Problem
from ecgpipe.learners.network.dense import Network
from ecgpipe.learners.network.descent import LEARNING_RATE, Descent
from ecgpipe.learners.network.learner import LayeredLearner
from ecgpipe.parallel import Workers
from ecgpipe.settings import PopulationSize, Positive, PositiveCount, Probability

_ELITE = 1


@dataclass(eq=False, repr=False, kw_only=True)
class TunedBackpropClassifier(LayeredLearner):
    """Each epoch, every pair of learning rate and momentum trains a copy of the network. The best goes on.

    epochs: how many, which is also the number of generations.
    epoch_beats: the most training beats in an epoch, drawn afresh each time; null is all.
    batch_size: beats in each step.
    max_learning_rate: rates lie between zero and this. Momentum lies between zero and one.
    search: `ga`, or `random`, which keeps the best pair and draws the others afresh in each epoch.
    population_size: pairs in each generation.
    base: of the chromosome's digits.
    digits: how many encode the rate, and how many the momentum.
    selection: how parents are drawn: roulette, rank or tournament.
    crossover_probability: the chance that two parents cross, at one point.
    mutation_probability: the chance that each digit of a child is complemented.
    """

    epochs: PositiveCount = 100
    epoch_beats: PositiveCount | None = 12_000
    batch_size: PositiveCount = 32
    max_learning_rate: Positive = 4 * LEARNING_RATE
    search: Literal["ga", "random"] = "ga"
    population_size: PopulationSize = 8
    base: Annotated[PositiveCount, Field(ge=2, le=16)] = 2
    digits: Annotated[PositiveCount, Field(le=12)] = 6
    selection: Selection = "rank"
    crossover_probability: Probability = 0.8
    mutation_probability: Probability = 0.3

    def _learn(self, problem: Problem, rng: np.random.Generator, monitor: Monitor) -> Learned:
        network = self._network(problem)
        run = evolve(_Tuning(self, network, problem), self.epochs, rng, monitor)
        predictor, best = network.predictor(run.best), run.history[run.best_step]
        summary = {
            "best_epoch": run.best_step,
            "learning_rate": best["learning_rate"],
            "momentum": best["momentum"],
            "connections": predictor.connections,
        }
        return Learned(predictor, run.history, summary)


def decode(digits: np.ndarray, base: int) -> np.ndarray:
    """Digits along the last axis, most significant first, as the middle of one of equal parts of (0, 1)."""
    count = digits.shape[-1]
    return (digits @ float(base) ** np.arange(count)[::-1] + 0.5) / base**count


class _Trained(NamedTuple):
    weights: np.ndarray
    velocity: np.ndarray
    descent: Descent
    train_error: float
    validation_error: float


class _State(NamedTuple):
    best: _Trained
    chromosomes: np.ndarray
    epoch: int = 0
    evaluations: int = 0


@dataclass(frozen=True)
class _Tuning:
    settings: TunedBackpropClassifier
    network: Network
    problem: Problem

    def start(self, rng: np.random.Generator) -> _State:
        settings, weights = self.settings, self.network.random_weights(rng)
        chromosomes = rng.integers(settings.base, size=(settings.population_size, 2 * settings.digits))
        errors = (
            self.network.error(weights, beats) for beats in (self.problem.train, self.problem.validation)
        )
        untrained = _Trained(weights, np.zeros_like(weights), self._descent(chromosomes[0], 0), *errors)
        return _State(untrained, chromosomes)

    def advance(self, state: _State, rng: np.random.Generator) -> _State:
        settings = self.settings
        # All pairs see the same beats in the same order, so that only the pair makes the difference.
        order = rng.permutation(len(self.problem.train.y))[: settings.epoch_beats]
        distinct, places = np.unique(state.chromosomes, axis=0, return_inverse=True)
        tasks = [(state.best, order, self._descent(digits, state.epoch)) for digits in distinct]
        with Workers(self, settings.n_jobs, cluster=False) as workers:
            trials = workers.map(_Tuning._try, tasks)
        errors = np.array([trial.validation_error for trial in trials])[places.reshape(-1)]

        kept = survivors(errors, _ELITE, "generational")
        children = self._children(state.chromosomes, errors, settings.population_size - len(kept), rng)
        best = min(trials, key=lambda trial: trial.validation_error)
        chromosomes = np.concatenate([state.chromosomes[kept], children])
        return _State(best, chromosomes, state.epoch + 1, state.evaluations + len(trials))

    def leader(self, state: _State) -> Leader[np.ndarray]:
        best = state.best
        row = {
            "evaluations": state.evaluations,
            "train_error": best.train_error,
            "validation_error": best.validation_error,
            "learning_rate": best.descent.learning_rate,
            "momentum": best.descent.momentum,
        }
        return Leader(best.weights, best.validation_error, row)

    def _children(
        self, parents: np.ndarray, errors: np.ndarray, count: int, rng: np.random.Generator
    ) -> np.ndarray:
        settings = self.settings
        if settings.search == "random":
            return rng.integers(settings.base, size=(count, parents.shape[1]))
        brood = breed(
            parents,
            errors,
            count,
            rng,
            selection=settings.selection,
            probability=settings.crossover_probability,
        )
        return complement(brood.children, settings.mutation_probability, rng, settings.base)

    def _descent(self, chromosome: np.ndarray, epoch: int) -> Descent:
        rate, momentum = decode(chromosome.reshape(2, -1), self.settings.base).tolist()
        decay = self.settings.weight_decay_at(epoch / self.settings.epochs)
        return Descent(rate * self.settings.max_learning_rate, momentum, decay)

    def _try(self, trial: tuple[_Trained, np.ndarray, Descent]) -> _Trained:
        start, order, descent = trial
        weights, velocity = start.weights.copy(), start.velocity.copy()
        error = self.network.train(
            weights, velocity, self.problem.train, order, self.settings.batch_size, descent
        )
        return _Trained(
            weights, velocity, descent, error, self.network.error(weights, self.problem.validation)
        )
