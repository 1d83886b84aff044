"""Deal training rows into folds, so that a candidate can be scored on patients that it did not train on."""

import numpy as np

from ecgpipe.learners.base import Beats


def fold_numbers(beats: Beats, count: int, rng: np.random.Generator) -> np.ndarray:
    """Each row's fold. A patient stays in one fold, unless there are fewer patients than folds."""
    patient = np.arange(len(beats.y))
    if beats.groups is not None and len(np.unique(beats.groups)) >= count:
        patient = np.unique(beats.groups, return_inverse=True)[1]
    shares = np.zeros((patient.max() + 1, beats.y.max() + 1))
    np.add.at(shares, (patient, beats.y), 1 / np.bincount(beats.y)[beats.y])
    # Patients are lined up by the class that they hold most of, and dealt in turn, which spreads each class.
    order = np.lexsort((rng.random(len(shares)), shares.max(axis=1), shares.argmax(axis=1)))
    return (np.argsort(order) % count)[patient]
