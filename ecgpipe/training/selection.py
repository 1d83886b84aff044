"""Project many inputs onto the few dozen that tell most, so that gradient-free learners can search them."""

import numpy as np

# Added to each input's variance. Correlated inputs then share the work, which carries over to new patients.
_RIDGE = 0.5


def choose_inputs(X: np.ndarray, y: np.ndarray, count: int) -> np.ndarray:
    """Forward selection: each step takes the column that most improves a ridge regression on the classes."""
    scaled = X - X.mean(axis=0)
    scaled /= np.maximum(scaled.std(axis=0), 1e-12)
    targets = (y[:, None] == np.unique(y)).astype(np.float32)
    explains = (scaled.T @ ((targets - targets.mean(axis=0)) / targets.std(axis=0)) / len(X)).astype(
        np.float64
    )
    variance = np.full(X.shape[1], 1 + _RIDGE)
    chosen: list[int] = []
    factors = np.zeros((X.shape[1], 0))  # A Cholesky factor of the covariance, grown a column at a time.
    for _ in range(count):
        gain = np.square(explains).sum(axis=1) / np.maximum(variance, _RIDGE)
        gain[chosen] = -1
        best = int(gain.argmax())
        covariance = scaled.T @ scaled[:, best] / len(X) - factors @ factors[best]
        factor = covariance / np.sqrt(variance[best])
        explains -= np.outer(factor, explains[best] / np.sqrt(variance[best]))
        variance -= np.square(factor)
        factors = np.column_stack([factors, factor])
        chosen.append(best)
    return np.sort(chosen)
