"""A multi-class SVM: one machine for each pair of classes, over shared support vectors."""

from dataclasses import dataclass

import numpy as np

from ecgpipe.predictors.base import Predictor, softmax
from ecgpipe.predictors.kernels import Kernel, Pairs, gram, is_kernel

# A beat on a machine's margin has these log odds, before calibration.
_MARGIN_LOG_ODDS = 4.0
_LARGEST_LOG_ODDS = 500.0
_PAIRS_AT_ONCE = 2**19


def class_scores(decisions: np.ndarray, n_classes: int) -> np.ndarray:
    """Log probabilities, up to a constant, from each machine's lean towards the first class of its pair.

    Price et al.'s pairwise coupling: p(i) = 1 / (1 + the sum over j of the odds of j against i).
    A machine whose kernel overflowed to NaN leans neither way.
    """
    limit = _LARGEST_LOG_ODDS / _MARGIN_LOG_ODDS
    odds = np.exp(_MARGIN_LOG_ODDS * np.nan_to_num(decisions).clip(-limit, limit))
    first, second = np.eye(n_classes)[np.array(np.triu_indices(n_classes, 1))]
    return -np.log1p(1 / odds @ first + odds @ second)


def row_blocks(n_rows: int, n_columns: int, cells: int = _PAIRS_AT_ONCE) -> list[slice]:
    """Rows in blocks of about `cells` values, which bounds the memory that a kernel's temporaries take."""
    step = max(1, cells // max(1, n_columns))
    return [slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step)]


@dataclass(frozen=True)
class SupportVectors(Predictor):
    kernel: Kernel
    vectors: np.ndarray
    coefficients: np.ndarray
    """A row for each vector, and a column for each pair of classes: (0, 1), (0, 2), ... (1, 2), ..."""
    intercepts: np.ndarray
    n_classes: int
    sharpness: float = 1.0
    """Calibrates the probabilities, and never changes their order."""

    def __post_init__(self) -> None:
        n_pairs = self.n_classes * (self.n_classes - 1) // 2
        if not is_kernel(self.kernel):
            raise ValueError("The kernel is of no known form.")
        if self.vectors.ndim != 2 or (self.coefficients.shape, self.intercepts.shape) != (
            (len(self.vectors), n_pairs),
            (n_pairs,),
        ):
            raise ValueError("The support vectors, coefficients and classes do not match.")

    @property
    def size(self) -> int:
        return self.vectors.size + int(np.count_nonzero(self.coefficients)) + self.intercepts.size

    def scores(self, X: np.ndarray) -> np.ndarray:
        if X.shape[1] != self.vectors.shape[1]:
            raise ValueError(f"The model takes {self.vectors.shape[1]} inputs, not {X.shape[1]}.")
        vectors, scores = self.vectors.astype(np.float64), np.empty((len(X), self.n_classes))
        for rows in row_blocks(len(X), len(vectors)):
            with np.errstate(all="ignore"):
                decisions = gram(self.kernel, Pairs(X[rows], vectors)) @ self.coefficients + self.intercepts
            scores[rows] = class_scores(decisions, self.n_classes)
        return scores

    def probabilities(self, X: np.ndarray) -> np.ndarray:
        return softmax(self.sharpness * self.scores(X))
