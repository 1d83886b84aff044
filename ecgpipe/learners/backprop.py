"""Gradient descent with momentum on a layered network (Rumelhart, Hinton and Williams 1986)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ecgpipe.evolution.loop import Leader, Monitor, evolve
from ecgpipe.learners.base import Learned, Problem
from ecgpipe.learners.network.dense import Network
from ecgpipe.learners.network.descent import LEARNING_RATE, Descent, Momentum
from ecgpipe.learners.network.learner import LayeredLearner
from ecgpipe.settings import Positive, PositiveCount


@dataclass(eq=False, repr=False, kw_only=True)
class BackpropClassifier(LayeredLearner):
    """A layered network trained by backpropagation. The epoch with the lowest validation error is kept.

    epochs: passes over the training beats.
    batch_size: beats in each step.
    learning_rate: each step is this times the gradient.
    momentum: the share of each step that carries over into the next.
    """

    epochs: PositiveCount = 100
    batch_size: PositiveCount = 32
    learning_rate: Positive = LEARNING_RATE
    momentum: Momentum = 0.9

    def _learn(self, problem: Problem, rng: np.random.Generator, monitor: Monitor) -> Learned:
        network = self._network(problem)
        run = evolve(_Epochs(self, network, problem), self.epochs, rng, monitor)
        predictor = network.predictor(run.best)
        return Learned(
            predictor, run.history, {"best_epoch": run.best_step, "connections": predictor.connections}
        )


class _State(NamedTuple):
    weights: np.ndarray
    velocity: np.ndarray
    train_error: float
    epoch: int


@dataclass(frozen=True)
class _Epochs:
    settings: BackpropClassifier
    network: Network
    problem: Problem

    def start(self, rng: np.random.Generator) -> _State:
        weights = self.network.random_weights(rng)
        return _State(weights, np.zeros_like(weights), self.network.error(weights, self.problem.train), 0)

    def advance(self, state: _State, rng: np.random.Generator) -> _State:
        settings, beats = self.settings, self.problem.train
        decay = settings.weight_decay_at(state.epoch / settings.epochs)
        descent = Descent(settings.learning_rate, settings.momentum, decay)
        order = rng.permutation(len(beats.y))
        error = self.network.train(state.weights, state.velocity, beats, order, settings.batch_size, descent)
        return _State(state.weights, state.velocity, error, state.epoch + 1)

    def leader(self, state: _State) -> Leader[np.ndarray]:
        error = self.network.error(state.weights, self.problem.validation)
        row = {"evaluations": state.epoch, "train_error": state.train_error, "validation_error": error}
        return Leader(state.weights, error, row)
