"""A child of the hill climber beside a NumPy loop that evaluates the whole network, on one thread."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.common import Row, best_time, workload
from benchmarks.plain_network import HIDDEN, count_weights, error
from ecgpipe.learners.hill_climb import HillClimbClassifier
from ecgpipe.parallel import one_blas_thread

CHILDREN = 2
GENERATIONS = 20_000
PEER_GENERATIONS = 200


def plain_climb(X, y):
    rng = np.random.default_rng(0)
    parent = rng.uniform(-0.1, 0.1, count_weights(X, y)).astype(np.float32)
    lowest = error(parent, X, y)
    for _ in range(PEER_GENERATIONS):
        children = np.tile(parent, (CHILDREN, 1))
        children[np.arange(CHILDREN), rng.integers(len(parent), size=CHILDREN)] += rng.normal(
            0, 0.2, CHILDREN
        )
        errors = [error(child, X, y) for child in children]
        if min(errors) < lowest:
            parent, lowest = children[np.argmin(errors)], min(errors)


def measure() -> Iterator[Row]:
    all_X, all_y, X_val, y_val = workload()
    ours = HillClimbClassifier(
        hidden_layer_sizes=(HIDDEN,),
        activation="relu",
        children=CHILDREN,
        generations=GENERATIONS,
        components=None,
        fitness_beats=None,
    )
    for stride in (10, 1):
        X, y = all_X[::stride].copy(), all_y[::stride]
        with one_blas_thread():
            peer_s = best_time(partial(plain_climb, X, y)) / PEER_GENERATIONS
        yield Row(
            "hill_climb, 1,000 children",
            f"{len(X):,} × {X.shape[1]}, {HIDDEN} hidden",
            best_time(partial(ours.fit, X, y, X_val=X_val, y_val=y_val)) / GENERATIONS * 1000 / CHILDREN,
            "plain NumPy loop",
            peer_s * 1000 / CHILDREN,
            "Each child changes one weight and is scored on all beats.",
        )
