"""The two models that find episodes: ventricular tachyarrhythmia, and atrial fibrillation or flutter.

Each gives a probability for every second of a lead, and a rule turns those into spans of seconds.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from ecgpipe.beats.sliding import runs
from ecgpipe.errors import InputError
from ecgpipe.features import atrial, oscillation
from ecgpipe.features.found import Found
from ecgpipe.predictors.base import Blend
from ecgpipe.predictors.file import read_model

FOLDER = Path(__file__).parents[1] / "bundled"
VENTRICULAR, ATRIAL = "ventricular_tachyarrhythmia", "atrial_fibrillation"
INPUT_NAMES = {VENTRICULAR: oscillation.NAMES, ATRIAL: atrial.NAMES}
CLASSES = {VENTRICULAR: ("other", VENTRICULAR), ATRIAL: ("other", ATRIAL, "atrial_flutter")}

FOLDS = 6
ATRIAL_WINDOW_S, _ATRIAL_HOP_S = 20, 5
_SURE_OF_FLUTTER = 0.9  # Flutter is learned from simulated signals, so it counts only when it is plain.
_RULED_OUT = 0.02  # Where the first network of a blend gives less, the others are not asked.
_SMOOTHING_S = 3


@dataclass(frozen=True)
class Rule:
    """An episode is a run of seconds above `lasts_above`, of which `sure_s` or more are above `sure_above`."""

    lasts_above: float
    sure_above: float
    sure_s: int
    sure_share: float = 0.0
    ends_above: float = 0.0
    """Its first and last second are above this, so that a low `lasts_above` bridges dips without widening it."""

    def spans(self, probabilities: np.ndarray) -> np.ndarray:
        """Rows of (start, stop) seconds."""
        if not (probabilities > self.sure_above).any():
            return np.empty((0, 2), np.int64)
        spans = runs(probabilities > self.lasts_above)
        sure = np.diff(np.append(0, np.cumsum(probabilities > self.sure_above))[spans])[:, 0]
        spans = spans[sure >= np.maximum(self.sure_s, self.sure_share * np.diff(spans)[:, 0])]
        ends = np.flatnonzero(probabilities > self.ends_above)
        return ends[np.searchsorted(ends, spans) - [0, 1]] + np.array([0, 1])


RULES = {VENTRICULAR: Rule(0.2, 0.85, 3, 0.2, ends_above=0.5), ATRIAL: Rule(0.15, 0.45, 5, 0.25)}


def atrial_windows(seconds: int, length: int = ATRIAL_WINDOW_S, hop: int = _ATRIAL_HOP_S) -> np.ndarray:
    """Rows of (start, stop) seconds, which cover the recording."""
    last = max(seconds - length, 0)
    starts = np.minimum(np.arange(0, last + hop, hop), last)
    return np.column_stack([starts, np.minimum(starts + length, seconds)])


def member(blend: Blend, fold: int) -> Blend:
    """The networks that have not seen the patients of this fold."""
    return Blend(blend.members[fold::FOLDS], blend.shares[fold::FOLDS])


def _probabilities(blend: Blend, features: np.ndarray) -> np.ndarray:
    """A row of NaN inputs gives NaN."""
    known = np.flatnonzero(~np.isnan(features[:, 0]))
    first = blend.members[0].probabilities(features[known])
    doubtful = first[:, 0] < 1 - _RULED_OUT
    if doubtful.any() and len(blend.members) > 1:
        first[doubtful] = blend.probabilities(features[known[doubtful]])
    probabilities = np.full((len(features), first.shape[1]), np.nan)
    probabilities[known] = first
    return probabilities


def ventricular_probabilities(blend: Blend, features: np.ndarray) -> np.ndarray:
    """One for each second, from `oscillation_features`."""
    each = np.nan_to_num(_probabilities(blend, features)[:, 1])
    if len(each) < _SMOOTHING_S:
        return each
    return np.convolve(
        np.concatenate([each[:1], each, each[-1:]]), np.ones(_SMOOTHING_S) / _SMOOTHING_S, "valid"
    )


def atrial_probabilities(blend: Blend, features: np.ndarray, windows: np.ndarray) -> np.ndarray:
    """One for each second: the mean over the windows that hold it, from their `atrial_features`."""
    _, fibrillation, flutter = _probabilities(blend, features).T
    each = fibrillation + np.where(flutter > _SURE_OF_FLUTTER, flutter, flutter * fibrillation)
    known, edges = ~np.isnan(each), windows[-1, 1] + 1
    starts, stops = windows[known].T
    total, count = (
        np.cumsum(np.bincount(starts, weights, edges) - np.bincount(stops, weights, edges))[:-1]
        for weights in (each[known], None)
    )
    return total / np.maximum(count, 1)


@dataclass(frozen=True)
class EpisodeModels:
    ventricular: Blend
    atrial: Blend

    def probabilities(self, found: Found) -> np.ndarray:
        """(whole seconds, 2): those of ventricular tachyarrhythmia, and of atrial fibrillation."""
        if found.signal.shape[1] < _SMOOTHING_S * found.fs:
            return np.zeros((int(found.signal.shape[1] / found.fs), 2))
        slopes = oscillation.slopes_by_second(found.signal[0], found.fs)
        windows = atrial_windows(len(slopes))
        return np.column_stack(
            [
                ventricular_probabilities(self.ventricular, oscillation.oscillation_features(slopes)),
                atrial_probabilities(self.atrial, atrial.atrial_features(found, slopes, windows), windows),
            ]
        )


def model_path(kind: str, folder: Path = FOLDER) -> Path:
    return folder / f"{kind}.safetensors"


@cache
def episode_models(folder: Path = FOLDER) -> EpisodeModels:
    blends = []
    for kind, names in INPUT_NAMES.items():
        blend, metadata, _ = read_model(model_path(kind, folder))
        if not isinstance(blend, Blend) or metadata["input_names"] != names:
            raise InputError(
                f"{model_path(kind, folder)} was trained on other inputs. Run the episodes stage."
            )
        blends.append(blend)
    return EpisodeModels(*blends)
