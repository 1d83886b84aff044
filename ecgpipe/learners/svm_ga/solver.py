"""Train one SVM on a kernel matrix with scikit-learn."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from sklearn.svm import SVC

from ecgpipe.learners.base import Beats

# libsvm holds kernel values as float32, and loses all precision long before they overflow.
LARGEST_KERNEL_VALUE = 1e12
_LEAST_ITERATIONS = 1_000


class Solution(NamedTuple):
    support: np.ndarray
    coefficients: np.ndarray
    """A row for each support vector, and a column for each pair of classes."""
    intercepts: np.ndarray


class _QuietSVC(SVC):
    def _warn_from_fit_status(self) -> None:
        """This silences the warning that it did not converge. A warning filter would not be safe in threads."""


def solve(matrix: np.ndarray, beats: Beats, C: float, iterations_per_beat: int) -> Solution | None:
    """None if the kernel overflowed or is NaN, or if the solver does not converge in time."""
    if not (matrix.min() > -LARGEST_KERNEL_VALUE and matrix.max() < LARGEST_KERNEL_VALUE):
        return None
    limit = _LEAST_ITERATIONS + iterations_per_beat * len(matrix)
    machine = _QuietSVC(kernel="precomputed", C=C, max_iter=limit, random_state=0)
    try:
        machine.fit(matrix, beats.y, sample_weight=beats.weight)
    except ValueError:  # The solution is not finite.
        return None
    if machine.fit_status_:
        return None

    # libsvm packs each vector's coefficients by opposing class. With two classes the signs come flipped.
    n_classes, labels = len(machine.classes_), beats.y[machine.support_]
    sign = -1 if n_classes == 2 else 1
    packed = machine.dual_coef_
    columns = [
        packed[second - 1] * (labels == first) + packed[first] * (labels == second)
        for first, second in combinations(range(n_classes), 2)
    ]
    return Solution(machine.support_, sign * np.stack(columns, axis=1), sign * machine.intercept_)
