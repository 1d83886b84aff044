"""Small problems, and plain float64 versions of the network code to check it against."""

import pickle

import numpy as np
from scipy.special import expit, log_softmax

from ecgpipe.evolution.loop import Monitor
from ecgpipe.learners.base import Beats

PLAIN = {"sigmoid": expit, "tanh": np.tanh, "relu": lambda sums: np.maximum(sums, 0)}


def random_beats(count, inputs, classes, seed=0):
    rng = np.random.default_rng(seed)
    weight = rng.uniform(0.5, 2, count)
    return Beats(
        rng.standard_normal((count, inputs)).astype(np.float32),
        rng.integers(classes, size=count).astype(np.int32),
        (weight / weight.mean()).astype(np.float32),
    )


def quadrants(count=400, seed=0):
    """Exclusive or of two signs, which no linear model can learn, beside an input of noise."""
    rng = np.random.default_rng(seed)
    signs = rng.choice([-1, 1], (count, 3))
    return signs + 0.25 * rng.standard_normal((count, 3)), (signs[:, 0] == signs[:, 1]).astype(int)


def plain_loss(scores, beats, loss):
    wanted = np.eye(scores.shape[1])[beats.y]
    misses = (
        (expit(scores) - wanted) ** 2 if loss == "squared_error" else -wanted * log_softmax(scores, axis=1)
    )
    return np.mean(misses.sum(axis=1) * beats.weight)


def plain_error(network, weights, beats):
    values, genes = beats.X.astype(float), iter(weights.astype(float))
    for depth, neurons in enumerate(network.sizes[1:]):
        values = np.column_stack(
            [PLAIN[network.activation](values) if depth else values, np.ones(len(values))]
        )
        values = np.column_stack(
            [values @ np.fromiter(genes, float, values.shape[1]) for _ in range(neurons)]
        )
    return plain_loss(values, beats, network.loss)


def numerical_gradient(error, weights):
    nudges = 1e-6 * np.eye(len(weights))
    return np.array([(error(weights + nudge) - error(weights - nudge)) / 2e-6 for nudge in nudges])


class Checkpoint(Monitor):
    """Pickles the run after its second step, and resumes from there when used again."""

    saved = None
    updates = 0

    def resume(self):
        self.updates = 0
        return self.saved and pickle.loads(self.saved)

    def update(self, run, steps):
        self.updates += 1
        if len(run.history) == 3:
            self.saved = pickle.dumps(run)
