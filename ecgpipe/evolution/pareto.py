"""Selection on two objectives, error and size, as in NSGA-II (Deb et al. 2002). Lower is better in both.

One candidate dominates another if it is no worse in either objective. The front is those that none dominates.
"""

import numpy as np


def front(errors: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The indices of the front, smallest first. Of equal candidates only the first is on it."""
    order = np.lexsort((errors, sizes))
    lowest = np.minimum.accumulate(errors[order])
    return order[np.concatenate([[True], lowest[1:] < lowest[:-1]])]


def _crowding(errors: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """How far apart each point's neighbours lie along a front. Both ends count as infinitely far."""
    distance = np.full(len(errors), np.inf)
    if len(errors) > 2 and np.isfinite(errors).all():
        distance[1:-1] = sum(
            (values[2:] - values[:-2]) / (values[-1] - values[0]) for values in (errors, sizes)
        )
    return distance


def best_first(errors: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """All indices: the front, then the front of the rest, and so on. In each, the least crowded come first."""
    left, order = np.arange(len(errors)), []
    while len(left):
        places = front(errors[left], sizes[left])
        layer = left[places]
        order.append(layer[np.argsort(-_crowding(errors[layer], sizes[layer]), kind="stable")])
        left = np.delete(left, places)
    return np.concatenate(order)


def size_bands(sizes: np.ndarray, ratio: float) -> np.ndarray:
    """The number of each size's band. Each band starts `ratio` times as high as the last."""
    return (np.log1p(sizes) // np.log(ratio)).astype(int)


def thinned_front(errors: np.ndarray, sizes: np.ndarray, ratio: float) -> np.ndarray:
    """The best point of the front in each band of sizes."""
    points = front(errors, sizes)
    bands = size_bands(sizes[points], ratio)
    return points[np.concatenate([bands[1:] > bands[:-1], [True]])]


def smallest_within(errors: np.ndarray, sizes: np.ndarray, tolerance: float) -> int:
    """The index of the smallest candidate whose error is within `tolerance` of the lowest."""
    points = front(errors, sizes)
    return int(points[np.argmax(errors[points] <= errors.min() + tolerance)])


def hypervolume(errors: np.ndarray, sizes: np.ndarray, worst_error: float, largest: float) -> float:
    """The share of a box that the candidates dominate. It spans error from 0, and size from 1 on a log scale."""
    points = front(errors, sizes)
    starts = np.log(np.clip(sizes[points], 1, largest)) / np.log(largest)
    heights = 1 - np.minimum(errors[points] / worst_error, 1)
    return float(np.diff(starts, append=1) @ heights)
