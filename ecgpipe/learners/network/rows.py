"""Weighted sums of rows, the step that every incremental or sparse forward pass is made of.

Indices are made unsigned, because the test for a negative index keeps a loop from vectorising.
"""

import numpy as np

from ecgpipe.jit import kernel


@kernel
def add_rows(
    total: np.ndarray, matrix: np.ndarray, rows: np.ndarray, factors: np.ndarray, start: int, stop: int
) -> None:
    """Add factors[k] * matrix[rows[k]] to `total`, for k from start to stop."""
    k = start
    # Four at a time, because reading and writing `total` costs more than the arithmetic.
    while k + 4 <= stop:
        a, b, c, d = (
            np.uint32(rows[k]),
            np.uint32(rows[k + 1]),
            np.uint32(rows[k + 2]),
            np.uint32(rows[k + 3]),
        )
        p, q, r, s = factors[k], factors[k + 1], factors[k + 2], factors[k + 3]
        for i in range(len(total)):
            total[i] += p * matrix[a, i] + q * matrix[b, i] + r * matrix[c, i] + s * matrix[d, i]
        k += 4
    while k < stop:
        a, p = np.uint32(rows[k]), factors[k]
        for i in range(len(total)):
            total[i] += p * matrix[a, i]
        k += 1


@kernel
def dot_rows(
    vector: np.ndarray, matrix: np.ndarray, rows: np.ndarray, dots: np.ndarray, start: int, stop: int
) -> None:
    """Set dots[k] to the dot product of `vector` and matrix[rows[k]], for k from start to stop."""
    for k in range(start, stop, 4):
        # The last row stands in for any that are missing from the last four.
        j, m, n = min(k + 1, stop - 1), min(k + 2, stop - 1), min(k + 3, stop - 1)
        a, b, c, d = np.uint32(rows[k]), np.uint32(rows[j]), np.uint32(rows[m]), np.uint32(rows[n])
        p = q = r = s = np.float32(0)
        for i in range(len(vector)):
            p += vector[i] * matrix[a, i]
            q += vector[i] * matrix[b, i]
            r += vector[i] * matrix[c, i]
            s += vector[i] * matrix[d, i]
        dots[k], dots[j], dots[m], dots[n] = p, q, r, s
