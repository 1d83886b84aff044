"""How a row of model inputs is put together. Training needs this, and none of the code that measures."""

import numpy as np


def model_inputs(features: np.ndarray, raw: np.ndarray | None) -> np.ndarray:
    return features if raw is None else np.hstack([features, raw], dtype=np.float32)


def spread(rows: np.ndarray, most: int) -> np.ndarray:
    """At most `most` of the rows, evenly spaced."""
    if len(rows) <= most:
        return rows
    return rows[((np.arange(most) + 0.5) * len(rows) / max(most, 1)).astype(int)]
