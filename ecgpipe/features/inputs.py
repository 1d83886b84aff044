"""The one path from found beats to model inputs. Training, `evaluate` and `predict` all take it."""

from dataclasses import dataclass

import numpy as np

from ecgpipe.beats.windows import BEAT_LENGTH, median
from ecgpipe.features.beat_inputs import beat_features, raw_values
from ecgpipe.features.columns import model_inputs, spread
from ecgpipe.features.found import Found
from ecgpipe.features.preprocessing import Preprocessing
from ecgpipe.features.record_inputs import record_features

_MEDIAN_OF_BEATS = 200  # A long record's median beat is that of an even sample of its beats.


@dataclass(frozen=True)
class Inputs:
    """A recording's rows: one for each beat, or one for the whole record."""

    found: Found
    preprocessing: Preprocessing
    features: np.ndarray
    feature_names: list[str]

    @classmethod
    def of(cls, found: Found, preprocessing: Preprocessing) -> "Inputs":
        """Needs at least one beat."""
        measure = record_features if preprocessing.classifies == "records" else beat_features
        return cls(found, preprocessing, *measure(found, preprocessing))

    def raw(self, rows: np.ndarray) -> np.ndarray:
        """The `raw` part of these rows. A record's is its median beat."""
        window_s = self.preprocessing.window_s
        if self.preprocessing.classifies == "beats":
            return raw_values(self.found, window_s, rows)
        beats = raw_values(self.found, window_s, spread(np.flatnonzero(self.found.telling), _MEDIAN_OF_BEATS))
        return median(beats.astype(np.float32)).astype(np.float16)[None][rows]

    def take(self, rows: np.ndarray) -> np.ndarray:
        """float32 (rows, inputs). Raw values are large, so they are cut only for the rows asked for."""
        raw = self.raw(rows) if "raw" in self.preprocessing.representation else None
        return model_inputs(self.features[rows], raw)


def raw_names(preprocessing: Preprocessing) -> list[str]:
    times = np.linspace(*preprocessing.window_s, BEAT_LENGTH) * 1000
    return [f"{lead} {time:+.0f} ms".strip() for lead in preprocessing.leads or ("",) for time in times]


def input_names(feature_names: list[str], preprocessing: Preprocessing) -> list[str]:
    """The name of each column that `Inputs.take` gives."""
    return feature_names + (raw_names(preprocessing) if "raw" in preprocessing.representation else [])
