"""Train a wiring by backpropagation: briefly on each fold to score it, and at length to make a model of it."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ecgpipe.datasets.confusion import macro_f1
from ecgpipe.learners.base import Beats, Problem
from ecgpipe.learners.folds import fold_numbers
from ecgpipe.learners.network import sparse
from ecgpipe.learners.network.descent import Descent
from ecgpipe.learners.network.tiles import Tiles, tile
from ecgpipe.learners.network.units import OUTPUT_OF, kernel_codes
from ecgpipe.learners.topology.settings import TopologySettings
from ecgpipe.learners.topology.wiring import Wiring
from ecgpipe.predictors.activations import Activation
from ecgpipe.predictors.graph import Graph

_MOST_CURVE_ROWS = 2_000
# With fewer training rows than this, weight decay is stronger in proportion, up to a limit.
_PLAIN_DECAY_ROWS, _MOST_DECAY_FACTOR = 3_000, 8
# A network of the front trains in stages, whose weight decay is these multiples of a candidate's. The stage
# with the lowest validation error is kept. Each lasts a candidate's epochs, within these counts of steps.
_STAGE_DECAYS = (10, 3, 1, 0.3, 0.1, 0.03)
_FEWEST_STAGE_STEPS, _MOST_STAGE_STEPS = 200, 2_000
_STAGE_RATE_SHARE = 0.5


@dataclass(frozen=True)
class WiringScore:
    error: float
    """The mean error on the held-out folds. Only this steers the search."""
    train_error: float
    validation_error: float
    macro_f1: float
    """These three describe the last fold's network, for the learning curve."""


class _Lesson(NamedTuple):
    """Batches, and the order in which every wiring meets them."""

    batches: Tiles
    order: np.ndarray
    descent: Descent


class Trainer:
    """Its results depend on the wiring alone, so they are the same on any thread or worker."""

    def __init__(self, settings: TopologySettings, problem: Problem, rng: np.random.Generator) -> None:
        self._settings, self._seed = settings, int(rng.integers(2**32))
        sample = problem.train.sample(settings.fitness_beats, rng)
        decay = settings.weight_decay * np.clip(
            _PLAIN_DECAY_ROWS / len(problem.train.y), 1, _MOST_DECAY_FACTOR
        )
        descent = Descent(settings.learning_rate, settings.momentum, float(decay))
        numbers = fold_numbers(sample, settings.folds, rng)
        self._folds = []
        for fold in np.unique(numbers):
            batches = self._batches(sample.take(np.flatnonzero(numbers != fold)), rng)
            steps = min(settings.epochs * len(batches.y), settings.max_steps or math.inf)
            lesson = _Lesson(batches, _shuffled(batches, int(steps), rng), descent)
            self._folds.append((lesson, tile(sample.take(np.flatnonzero(numbers == fold)))))
        self._fold_shares = np.bincount(numbers, sample.weight) / sample.weight.sum()

        batches = self._batches(problem.train, rng)
        steps = int(np.clip(settings.epochs * len(batches.y), _FEWEST_STAGE_STEPS, _MOST_STAGE_STEPS))
        gentler = descent._replace(learning_rate=_STAGE_RATE_SHARE * descent.learning_rate)
        self._stages = [
            _Lesson(batches, _shuffled(batches, steps, rng), gentler._replace(weight_decay=decay))
            for decay in np.multiply(_STAGE_DECAYS, descent.weight_decay).tolist()
        ]
        curve_rows = problem.validation.sample(_MOST_CURVE_ROWS, rng)
        self._curve_tiles, self._curve_truth = tile(curve_rows), curve_rows.y
        self._validation = tile(problem.validation)

    def score(self, wiring: Wiring) -> WiringScore:
        network, first_weights = self._network(wiring)
        errors = []
        for lesson, held_out in self._folds:
            weights = first_weights.copy()
            train_error = sparse.train(network, weights, np.zeros_like(weights), *lesson)
            errors.append(sparse.score(network, weights, held_out)[0])
        validation_error, predicted = sparse.score(network, weights, self._curve_tiles)
        f1 = macro_f1(self._curve_truth, predicted[: len(self._curve_truth)], len(wiring.outputs))
        return WiringScore(float(self._fold_shares @ errors), train_error, validation_error, f1)

    def finish(self, wiring: Wiring) -> tuple[Graph, float]:
        """The network trained on all training rows, and its validation error."""
        network, weights = self._network(wiring)
        stages = []
        for lesson in self._stages:
            sparse.train(network, weights, np.zeros_like(weights), *lesson)
            stages.append((weights.copy(), sparse.score(network, weights, self._validation)[0]))
        weights, error = min(stages, key=lambda stage: stage[1])
        return self._graph(network, weights, wiring), error

    def _batches(self, beats: Beats, rng: np.random.Generator) -> Tiles:
        return tile(beats.take(rng.permutation(len(beats.y))), min(self._settings.batch_size, len(beats.y)))

    def _network(self, wiring: Wiring) -> tuple[sparse.SparseNetwork, np.ndarray]:
        settings = self._settings
        steps, codes = (
            settings.loop_steps if wiring.has_loop else 1,
            kernel_codes(settings.activation, settings.loss),
        )
        network = sparse.build_network(wiring.from_inputs, wiring.from_neurons, wiring.outputs, steps, codes)
        seed = [self._seed, int.from_bytes(wiring.key)]
        return network, sparse.random_weights(network, np.random.default_rng(seed))

    def _graph(self, network: sparse.SparseNetwork, weights: np.ndarray, wiring: Wiring) -> Graph:
        columns, n = np.flatnonzero(wiring.from_inputs.any(axis=0)), len(network.is_hidden)
        on_neuron, targets = np.divmod(np.arange(2 * n).repeat(np.diff(network.starts)), n)
        is_bias = (on_neuron == 0) & (network.rows == wiring.from_inputs.shape[1])
        sources = np.where(on_neuron, len(columns) + network.rows % n, np.searchsorted(columns, network.rows))
        links = np.flatnonzero(~is_bias)[np.argsort(targets[~is_bias], kind="stable")]
        hidden = Activation[self._settings.activation]
        return Graph(
            columns=columns,
            bias=weights[is_bias],
            activation=np.where(network.is_hidden, hidden.value, Activation.identity.value),
            parameter=np.full(n, hidden.plain_parameter),
            source=sources[links],
            target=len(columns) + targets[links],
            weight=weights[links],
            outputs=len(columns) + network.outputs,
            steps=network.steps,
            output=OUTPUT_OF[self._settings.loss],
        )


def _shuffled(batches: Tiles, steps: int, rng: np.random.Generator) -> np.ndarray:
    """The batch for each step, in a new order in every epoch."""
    count = len(batches.y)
    return np.concatenate([rng.permutation(count) for _ in range(math.ceil(steps / count))])[:steps]
