"""An epoch of backpropagation beside one of scikit-learn's MLPClassifier, on one thread."""

import warnings
from collections.abc import Iterator
from functools import partial

from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from benchmarks.common import Row, best_time, workload
from ecgpipe.learners.backprop import BackpropClassifier
from ecgpipe.parallel import one_blas_thread

EPOCHS = 30
BATCH = 32


def mlp_seconds(X, y, hidden, epochs, batch, learning_rate):
    """The time of one fit by gradient descent with momentum, which never stops early."""
    peer = MLPClassifier(
        (hidden,),
        solver="sgd",
        nesterovs_momentum=False,
        batch_size=batch,
        learning_rate_init=learning_rate,
        max_iter=epochs,
        n_iter_no_change=epochs,
        random_state=0,
    )
    with one_blas_thread(), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return best_time(partial(peer.fit, X, y))


def measure() -> Iterator[Row]:
    X, y, X_val, y_val = workload()
    for hidden in (20, 64):
        ours = BackpropClassifier(hidden_layer_sizes=(hidden,), epochs=EPOCHS, batch_size=BATCH)
        yield Row(
            "backprop, an epoch",
            f"{len(X):,} × {X.shape[1]}, {hidden} hidden, batch {BATCH}",
            best_time(partial(ours.fit, X, y, X_val=X_val, y_val=y_val)) / EPOCHS,
            "MLPClassifier",
            mlp_seconds(X, y, hidden, EPOCHS, BATCH, ours.learning_rate) / EPOCHS,
            "Ours also scales the beats, and validates each epoch.",
        )
