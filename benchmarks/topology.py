"""A candidate of each topology search beside one MLPClassifier of like size, on one thread.

The peer reads the same selected inputs as often and in batches as large, and has as many hidden
neurons as give it the candidates' mean number of connections.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.backprop import mlp_seconds
from benchmarks.common import Row, best_time, workload
from ecgpipe.learners.topology.classifier import ENCODINGS, TopologyClassifier


def measure() -> Iterator[Row]:
    X, y, X_val, y_val = workload()
    for encoding in ENCODINGS:
        ours = TopologyClassifier(encoding=encoding, generations=10, fitness_beats=None, max_steps=None)
        seconds = best_time(partial(ours.fit, X, y, X_val=X_val, y_val=y_val), repeats=2)
        inputs = ours.predictor_.transform(X).astype(np.float32)
        links = np.mean([row["connections"] for row in ours.details_["trade_off"]])
        hidden = max(1, round(links / (inputs.shape[1] + len(ours.classes_))))
        passes = ours.epochs * (ours.folds - 1)  # Each row trains the networks of all folds but its own.
        yield Row(
            f"topology_{encoding}, a candidate",
            f"{len(X):,} × {X.shape[1]}, {links:.0f} links, {passes} passes",
            seconds / ours.summary_["trained"],
            "MLPClassifier",
            mlp_seconds(inputs, y, hidden, passes, ours.batch_size, ours.learning_rate),
            "Ours also breeds, culls and validates.",
        )
