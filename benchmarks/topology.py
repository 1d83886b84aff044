"""A candidate of each topology search beside one MLPClassifier of like size, on one thread.

The peer reads the same stretch means for the same epochs in the same batches, and has as many hidden
neurons as give it the candidates' mean number of connections.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.backprop import mlp_seconds
from benchmarks.common import Row, best_time, workload
from ecgpipe.learners.topology.classifier import ENCODINGS, TopologyClassifier
from ecgpipe.predictors.wired import stretch_means


def measure() -> Iterator[Row]:
    X, y, X_val, y_val = workload()
    for encoding in ENCODINGS:
        ours = TopologyClassifier(encoding=encoding, generations=5, fitness_beats=None)
        seconds = best_time(partial(ours.fit, X, y, X_val=X_val, y_val=y_val), repeats=2)
        inputs = stretch_means(X, ours.predictor_.inner.edges)
        # The means' own connections are left out, as the peer is handed the means.
        links = np.mean([row["connections"] for row in ours.details_["trade_off"]]) - X.shape[1]
        hidden = max(1, round(links / (inputs.shape[1] + len(ours.classes_))))
        yield Row(
            f"topology_{encoding}, a candidate",
            f"{len(X):,} × {X.shape[1]}, {links:.0f} links, {ours.epochs} epochs",
            seconds / ours.summary_["trained"],
            "MLPClassifier",
            mlp_seconds(inputs, y, hidden, ours.epochs, ours.batch_size, ours.learning_rate),
            "Ours also breeds, culls and validates.",
        )
