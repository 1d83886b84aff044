"""What a model of whole records reads: one row of inputs, which summarises the record's beats."""

import numpy as np

from ecgpipe.features.beat_inputs import beat_features
from ecgpipe.features.found import Found
from ecgpipe.features.preprocessing import Preprocessing


def record_features(found: Found, preprocessing: Preprocessing) -> tuple[np.ndarray, list[str]]:
    """float32 (1, features) of the parts other than `raw`, and their names. Needs at least one beat."""
    values, names = beat_features(found, preprocessing)
    return np.median(values[found.telling], axis=0, keepdims=True), names
