"""Gradient-boosted decision trees."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ecgpipe.jit import kernel
from ecgpipe.predictors.base import Predictor, softmax

_ROWS_IN_CACHE = 48  # These rows and one tree stay in the processor's cache together.


@kernel
def _add_leaves(
    X: np.ndarray,
    roots: np.ndarray,
    column: np.ndarray,
    value: np.ndarray,
    children: np.ndarray,
    scores: np.ndarray,
) -> None:
    for start in range(0, len(X), _ROWS_IN_CACHE):
        for stage in range(roots.shape[0]):
            for output in range(roots.shape[1]):
                for row in range(start, min(start + _ROWS_IN_CACHE, len(X))):
                    node = roots[stage, output]
                    while column[node] >= 0:
                        node = children[node, int(X[row, column[node]] > value[node])]
                    scores[row, output] += value[node]


@dataclass(frozen=True)
class Trees(Predictor):
    bias: np.ndarray
    """A score for each class. With two classes there is one score, that of the second."""
    roots: np.ndarray
    """Shape (stages, scores): the first node of each tree."""
    column: np.ndarray
    """The input that each node tests, or -1 at a leaf."""
    value: np.ndarray
    """A node's threshold, or a leaf's score."""
    children: np.ndarray
    """Shape (nodes, 2): where to go at or below the threshold, and above it."""

    def __post_init__(self) -> None:
        count = len(self.column)
        shapes = (self.column.shape, self.value.shape, self.children.shape, self.roots.shape[1:])
        if shapes != ((count,), (count,), (count, 2), self.bias.shape) or self.bias.ndim != 1:
            raise ValueError("the trees' arrays do not fit together")
        if any(array.dtype != np.int32 for array in (self.roots, self.column, self.children)):
            raise ValueError("the trees' indices are not int32")
        forks = np.flatnonzero(self.column >= 0)
        targets = np.append(self.children[forks], self.roots)
        # Children come after their parent, so that every walk ends.
        if (self.children[forks] <= forks[:, None]).any() or ((targets < 0) | (targets >= count)).any():
            raise ValueError("a tree's nodes are out of order")

    @cached_property
    def _last_column(self) -> int:
        return int(self.column.max(initial=-1))

    def probabilities(self, X: np.ndarray) -> np.ndarray:
        if self._last_column >= X.shape[1]:
            raise ValueError("a tree reads an input that does not exist")
        scores = np.zeros((len(X), 1)) + self.bias
        _add_leaves(
            np.ascontiguousarray(X, np.float64), self.roots, self.column, self.value, self.children, scores
        )
        return softmax(scores if len(self.bias) > 1 else np.hstack([np.zeros_like(scores), scores]))

    @property
    def size(self) -> int:
        return len(self.value)

    @property
    def holds_training_data(self) -> bool:
        return False
