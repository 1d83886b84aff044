"""Train a wiring by backpropagation, and score it on the validation beats."""

import math
from dataclasses import dataclass

import numpy as np

from ecgpipe.datasets.confusion import macro_f1
from ecgpipe.learners.base import Problem
from ecgpipe.learners.network import graph
from ecgpipe.learners.network.descent import Descent
from ecgpipe.learners.network.units import OUTPUT_OF, Activation, Loss, kernel_codes
from ecgpipe.learners.topology.wiring import Wiring
from ecgpipe.predictors.wired import Wired


@dataclass(frozen=True)
class Trained:
    wiring: Wiring
    predictor: Wired
    train_error: float
    validation_error: float
    macro_f1: float


@dataclass(frozen=True)
class Trainer:
    problem: Problem
    """With a column for each input neuron."""
    edges: np.ndarray
    activation: Activation
    loss: Loss
    loop_steps: int
    epochs: int
    batch_size: int
    descent: Descent
    seed: int

    def train(self, wiring: Wiring) -> Trained:
        """The result depends on the wiring alone, and all wirings see the beats in the same order."""
        steps, codes = self.loop_steps if wiring.has_loop else 1, kernel_codes(self.activation, self.loss)
        network = graph.build_graph(wiring.from_inputs, wiring.from_neurons, wiring.outputs, steps, codes)
        shuffler, beats, validation = (
            np.random.default_rng(self.seed),
            self.problem.train,
            self.problem.validation,
        )
        weights = graph.random_weights(network, np.random.default_rng([self.seed, *wiring.key]))
        velocity, train_error = np.zeros_like(weights), math.inf
        for epoch in range(self.epochs):
            # A falling rate ends each run calmly, so that scores differ by wiring more than by luck.
            descent = self.descent._replace(
                learning_rate=self.descent.learning_rate * (1 - epoch / self.epochs)
            )
            order = shuffler.permutation(len(beats.y))
            train_error = graph.train(network, weights, velocity, beats, order, self.batch_size, descent)
        error, predicted = graph.score(network, weights, validation)
        f1 = macro_f1(validation.y, predicted, self.problem.n_classes) if math.isfinite(error) else 0.0
        return Trained(wiring, self.predictor(wiring, weights, steps), train_error, error, f1)

    def predictor(self, wiring: Wiring, weights: np.ndarray, steps: int) -> Wired:
        n, n_inputs = wiring.from_inputs.shape
        matrix = weights[: n * (n_inputs + 1)].reshape(n, -1)
        (fed, inputs), (targets, sources) = np.nonzero(wiring.from_inputs), np.nonzero(wiring.from_neurons)
        return Wired(
            edges=self.edges,
            sources=np.concatenate([inputs, n_inputs + sources]),
            targets=np.concatenate([fed, targets]),
            weights=np.concatenate([matrix[fed, inputs], weights[matrix.size :]]),
            biases=matrix[:, -1].copy(),
            outputs=wiring.outputs,
            steps=steps,
            activation=self.activation,
            output=OUTPUT_OF[self.loss],
        )
