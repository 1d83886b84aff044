"""Confusion counts and the F1 scores that follow from them."""

import numpy as np


def confusion(truth: np.ndarray, predicted: np.ndarray, n_classes: int) -> np.ndarray:
    """Counts with true classes in rows and predicted classes in columns."""
    cells = truth.astype(np.int64) * n_classes + predicted
    return np.bincount(cells, minlength=n_classes**2).reshape(n_classes, n_classes)


def f1_by_class(counts: np.ndarray) -> np.ndarray:
    """F1 from counts of shape (..., classes, classes). NaN for a class with no true beat."""
    true, called = counts.sum(axis=-1), counts.sum(axis=-2)
    return np.where(
        true > 0, 2 * np.diagonal(counts, axis1=-2, axis2=-1) / np.maximum(true + called, 1), np.nan
    )


def macro_f1(truth: np.ndarray, predicted: np.ndarray, n_classes: int) -> float:
    """The mean F1 of the classes that occur in `truth`."""
    return float(np.nanmean(f1_by_class(confusion(truth, predicted, n_classes))))
