"""Gradient descent with momentum on a layered network (Rumelhart, Hinton and Williams 1986)."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from ecgpipe.evolution.loop import Leader, Monitor, evolve
from ecgpipe.learners.base import Learned, Problem
from ecgpipe.learners.network.dense import Network
from ecgpipe.learners.network.descent import Descent
from ecgpipe.learners.network.learner import LayeredLearner
from ecgpipe.settings import NonNegative, Positive, PositiveCount

LEARNING_RATE = 0.02
Momentum = Annotated[NonNegative, Field(lt=1)]


@dataclass
class Training:
    weights: np.ndarray
    velocity: np.ndarray
    train_error: float
    epoch: int = 0

    @classmethod
    def start(cls, network: Network, problem: Problem, rng: np.random.Generator) -> "Training":
        weights = network.random_weights(rng)
        return cls(weights, np.zeros_like(weights), network.error(weights, problem.train))


@dataclass(eq=False, repr=False, kw_only=True)
class BackpropClassifier(LayeredLearner):
    """A layered network trained by backpropagation. The epoch with the lowest validation error is kept.

    epochs: passes over the training beats.
    batch_size: beats in each step.
    learning_rate: the step's length for a gradient of length one.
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


@dataclass(frozen=True)
class _Epochs:
    settings: BackpropClassifier
    network: Network
    problem: Problem

    def start(self, rng: np.random.Generator) -> Training:
        return Training.start(self.network, self.problem, rng)

    def advance(self, state: Training, rng: np.random.Generator) -> Training:
        settings, beats = self.settings, self.problem.train
        descent = Descent(settings.learning_rate, settings.momentum, settings.weight_decay)
        order = rng.permutation(len(beats.y))
        error = self.network.train(state.weights, state.velocity, beats, order, settings.batch_size, descent)
        return Training(state.weights, state.velocity, error, state.epoch + 1)

    def leader(self, state: Training) -> Leader[np.ndarray]:
        error = self.network.error(state.weights, self.problem.validation)
        row = {"evaluations": state.epoch, "train_error": state.train_error, "validation_error": error}
        return Leader(state.weights, error, row)
