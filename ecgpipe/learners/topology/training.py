"""Train a wiring by backpropagation, and score it on the validation beats."""

import math
from dataclasses import dataclass

import numpy as np

from ecgpipe.datasets.confusion import macro_f1
from ecgpipe.learners.network import graph
from ecgpipe.learners.network.descent import Descent
from ecgpipe.learners.network.tiles import Tiles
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
    batches: Tiles
    validation: Tiles
    truth: np.ndarray
    """The validation beats' classes."""
    edges: np.ndarray
    activation: Activation
    loss: Loss
    loop_steps: int
    epochs: int
    descent: Descent
    seed: int

    def train(self, wiring: Wiring) -> Trained:
        """The result depends on the wiring alone, and all wirings see the beats in the same order."""
        steps, codes = self.loop_steps if wiring.has_loop else 1, kernel_codes(self.activation, self.loss)
        network = graph.build_graph(wiring.from_inputs, wiring.from_neurons, wiring.outputs, steps, codes)
        weights = graph.random_weights(network, np.random.default_rng([self.seed, *wiring.key]))
        shuffler, velocity, train_error = np.random.default_rng(self.seed), np.zeros_like(weights), math.inf
        for epoch in range(self.epochs):
            # A falling rate ends each run calmly, so that scores differ by wiring more than by luck.
            rate = self.descent.learning_rate * (1 - epoch / self.epochs)
            descent, order = (
                self.descent._replace(learning_rate=rate),
                shuffler.permutation(len(self.batches.y)),
            )
            train_error = graph.train(network, weights, velocity, self.batches, order, descent)
        error, predicted = graph.score(network, weights, self.validation)
        f1 = (
            macro_f1(self.truth, predicted[: len(self.truth)], len(wiring.outputs))
            if error < math.inf
            else 0.0
        )
        return Trained(wiring, self.predictor(network, weights), train_error, error, f1)

    def predictor(self, network: graph.Graph, weights: np.ndarray) -> Wired:
        n, n_inputs = len(network.is_hidden), len(self.edges) - 1
        on_neuron, targets = np.divmod(np.arange(2 * n).repeat(np.diff(network.starts)), n)
        is_link = (on_neuron == 1) | (network.rows < n_inputs)
        return Wired(
            edges=self.edges,
            sources=np.where(on_neuron, n_inputs + network.rows % n, network.rows)[is_link],
            targets=targets[is_link],
            weights=weights[is_link],
            biases=weights[~is_link],
            outputs=network.outputs,
            steps=network.steps,
            activation=self.activation,
            output=OUTPUT_OF[self.loss],
        )
