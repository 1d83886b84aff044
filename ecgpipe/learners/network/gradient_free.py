"""What the learners that search for weights without a gradient share."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from pydantic import Field
from sklearn.utils.extmath import randomized_svd

from ecgpipe.evolution.loop import Leader, Monitor, evolve
from ecgpipe.evolution.variation import Distribution
from ecgpipe.learners.base import Learned, Problem
from ecgpipe.learners.network.dense import Network
from ecgpipe.learners.network.learner import LayeredLearner, LayerSizes
from ecgpipe.learners.network.tiles import Tiles, tile
from ecgpipe.predictors.layered import layer_matrices
from ecgpipe.settings import Positive, PositiveCount

_BEATS_FOR_AXES = 4000
_FEWEST_ROUNDS = 10
# Keeps mutations finite along axes on which the beats hardly vary.
_VARIANCE_FLOOR = 0.1


@dataclass(eq=False, repr=False, kw_only=True)
class GradientFreeLearner(LayeredLearner):
    """A layered network whose weights are found by trial and error.

    generations: how long the search runs.
    components: search along this many principal axes of the inputs; null searches the inputs' own weights.
    fitness_beats: the most training beats that score a candidate, drawn afresh each round; null is all.
    mutation: the distribution of what is added to a weight: normal, uniform, laplace or cauchy.
    mutation_scale: the scale of that distribution at the start, up to 10.
    """

    hidden_layer_sizes: LayerSizes = (20,)
    generations: PositiveCount = 1000
    components: PositiveCount | None = 48
    fitness_beats: PositiveCount | None = 3072
    mutation: Distribution = "laplace"
    mutation_scale: Annotated[Positive, Field(le=10)] = 0.3

    def _search(self, network: Network, problem: Problem, scales: np.ndarray) -> "Rounds":
        raise NotImplementedError

    def _learn(self, problem: Problem, rng: np.random.Generator, monitor: Monitor) -> Learned:
        axes = None if self.components is None else principal_axes(problem, self.components, rng)
        searched = problem
        if axes is not None:
            train, validation = (replace(b, X=b.X @ axes.T) for b in (problem.train, problem.validation))
            searched = replace(problem, train=train, validation=validation)
        network = self._network(searched)
        search = self._search(network, searched, self.mutation_scale * _sensible_scales(network, searched))
        run = evolve(search, self.generations, rng, monitor, stride=search.round_length)

        first, *others = layer_matrices(run.best, network.sizes)
        if axes is not None:
            first = np.column_stack([first[:, :-1] @ axes, first[:, -1]])
        predictor = self._network(problem).predictor(np.concatenate([first, *others], axis=None))
        summary = {
            "best_generation": run.history[run.best_step]["generation"],
            "evaluations": run.history[-1]["evaluations"],
            "connections": predictor.connections,
        }
        return Learned(predictor, run.history, summary)


def principal_axes(problem: Problem, count: int, rng: np.random.Generator) -> np.ndarray:
    """Orthonormal rows, so that weight decay means the same along them as along the inputs."""
    X = problem.train.sample(_BEATS_FOR_AXES, rng).X
    seed = int(rng.integers(2**32))
    return randomized_svd(
        X, min(count, *X.shape), n_iter=3, power_iteration_normalizer="QR", random_state=seed
    )[2]


def _sensible_scales(network: Network, problem: Problem) -> np.ndarray:
    """For each weight, a change that moves its neuron's sum by about one."""
    scales = np.ones(network.neuron_lengths.sum(), np.float32)
    layer_matrices(scales, network.sizes)[0][:, :-1] = (problem.train.X.var(axis=0) + _VARIANCE_FLOOR) ** -0.5
    return scales


@dataclass(frozen=True)
class Progress:
    weights: np.ndarray
    """A row for each network."""
    scales: np.ndarray
    """The scale of each weight's mutations."""
    best: int = 0
    generation: int = 0
    evaluations: int = 0


@dataclass
class Rounds(ABC):
    """A search whose every step is a round of generations on one sample of the training beats.

    Each round computes its cached sums afresh. So rounding errors cannot build up, and a checkpoint need
    not hold the sums.
    """

    settings: GradientFreeLearner
    network: Network
    problem: Problem
    scales: np.ndarray
    longest_round: int

    def __post_init__(self) -> None:
        self.round_length = min(self.longest_round, math.ceil(self.settings.generations / _FEWEST_ROUNDS))
        most, train = self.settings.fitness_beats, self.problem.train
        self._all_beats = tile(train) if most is None or len(train.y) <= most else None
        self._curve_beats = train.sample(_BEATS_FOR_AXES, np.random.default_rng(0))

    @abstractmethod
    def start(self, rng: np.random.Generator) -> Progress: ...

    @abstractmethod
    def run_round(
        self, state: Progress, tiles: Tiles, generations: int, rng: np.random.Generator
    ) -> Progress: ...

    def random_weights(self, rng: np.random.Generator) -> np.ndarray:
        """Weights start smaller on the inputs that vary most, as their mutations do."""
        return self.network.random_weights(rng) * np.minimum(self.scales / self.settings.mutation_scale, 1)

    def weight_decay(self, state: Progress) -> float:
        return self.settings.weight_decay_at(state.generation / self.settings.generations)

    def advance(self, state: Progress, rng: np.random.Generator) -> Progress:
        tiles = self._all_beats or tile(self.problem.train.sample(self.settings.fitness_beats, rng))
        generations = min(self.round_length, self.settings.generations - state.generation)
        return replace(
            self.run_round(state, tiles, generations, rng), generation=state.generation + generations
        )

    def leader(self, state: Progress) -> Leader[np.ndarray]:
        weights = state.weights[state.best]
        error = self.network.error(weights, self.problem.validation)
        row = {
            "generation": state.generation,
            "evaluations": state.evaluations,
            "train_error": self.network.error(weights, self._curve_beats),
            "validation_error": error,
            "mutation_scale": self.settings.mutation_scale * float(np.median(state.scales / self.scales)),
        }
        return Leader(weights, error, row)
