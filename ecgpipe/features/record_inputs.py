"""What a model of whole records reads: one row of inputs for a record, or for each window of a long one."""

from dataclasses import replace

import numpy as np

from ecgpipe.features.beat_inputs import beat_features
from ecgpipe.features.found import Found
from ecgpipe.features.preprocessing import Preprocessing
from ecgpipe.features.strip.inputs import LONGEST_STRIP_S, strip_features
from ecgpipe.features.summaries import SUMMARY_PARTS, summary_features


def record_features(found: Found, preprocessing: Preprocessing) -> tuple[np.ndarray, list[str]]:
    """float32 (1, features) of the parts other than `raw`, and their names. Needs at least one beat.

    A part that describes single beats gives the median of each of its inputs.
    """
    named: dict[str, float] = {}
    if beat_parts := tuple(part for part in preprocessing.representation if part not in SUMMARY_PARTS):
        values, names = beat_features(found, replace(preprocessing, representation=beat_parts))
        named |= zip(names, np.median(values[found.telling], axis=0), strict=True)
    named |= summary_features(found, preprocessing)
    return np.array([list(named.values())], np.float32), list(named)


def window_features(
    found: Found, preprocessing: Preprocessing, windows: np.ndarray
) -> tuple[np.ndarray, list[str]]:
    """`record_features` of each window: rising rows of (start, stop) samples, each with at least one beat."""
    if preprocessing.representation == ("strip",) and np.diff(windows).max() <= LONGEST_STRIP_S * found.fs:
        return strip_features(found, preprocessing.detection_row, windows)
    each = [record_features(found.between(*window), preprocessing) for window in windows]
    return np.concatenate([values for values, _ in each]), each[0][1]
