"""The fitness function that the peers of the gradient-free learners use: float32 NumPy, no reuse."""

import numpy as np

HIDDEN = 20


def count_weights(X, y):
    return HIDDEN * (X.shape[1] + 1) + (y.max() + 1) * (HIDDEN + 1)


def error(weights, X, y):
    """The mean cross-entropy of a network with one hidden layer of ReLU."""
    first, second = np.split(weights.astype(np.float32, copy=False), [HIDDEN * (X.shape[1] + 1)])
    first, second = first.reshape(HIDDEN, -1), second.reshape(-1, HIDDEN + 1)
    hidden = np.maximum(first[:, :-1] @ X.T + first[:, -1:], 0)
    scores = second[:, :-1] @ hidden + second[:, -1:]
    scores -= scores.max(axis=0)
    return float(np.mean(np.log(np.exp(scores).sum(axis=0)) - scores[y, np.arange(len(y))]))
