"""Apply a trained model to a signal."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ecgpipe.errors import InputError
from ecgpipe.features.arrays import as_recording, signal_inputs
from ecgpipe.features.found import Found, find_in_recording
from ecgpipe.features.inputs import Inputs, input_names
from ecgpipe.features.preprocessing import Preprocessing
from ecgpipe.parallel import one_blas_thread
from ecgpipe.predictors.base import Predictor
from ecgpipe.predictors.file import read_model
from ecgpipe.records.recording import Recording

if TYPE_CHECKING:
    import pandas as pd

BUNDLED = Path(__file__).parents[1] / "bundled" / "arrhythmia.safetensors"
UNREADABLE = "unreadable"
_CHUNK_BEATS = 2048


@dataclass(frozen=True)
class Prediction:
    found: Found
    leads: tuple[str, ...]
    classes: tuple[str, ...]
    probabilities: np.ndarray
    """(beats, classes); NaN for an unreadable beat."""
    record_probabilities: np.ndarray | None
    """The whole record's, if the model labels records and a beat was found."""

    @property
    def labels(self) -> np.ndarray:
        names = np.array([*self.classes, UNREADABLE])
        return names[np.where(self.found.readable, self.probabilities.argmax(axis=1), -1)]

    def columns(self) -> dict[str, np.ndarray]:
        peaks = self.found.peaks
        shares = {
            f"p_{name}": column
            for name, column in zip(self.classes, self.probabilities.T.round(4), strict=True)
        }
        return {"sample": peaks, "time_s": (peaks / self.found.fs).round(3), "label": self.labels, **shares}


@dataclass(frozen=True)
class Model:
    predictor: Predictor
    classes: tuple[str, ...]
    preprocessing: Preprocessing
    labels_records: bool
    several_labels: bool
    """Whether a record can have any number of the classes, so that probabilities need not sum to 1."""
    input_names: list[str] | None
    """None for a model of format 1, which did not store them."""
    symbols: dict[str, str] | None
    """The class of each annotation symbol that it was trained on, if it labels single beats."""
    identity: dict[str, Any]
    """Its study, its learner, its checksum, and whether its study leaks patients or is simulated."""

    def predict_signal(
        self, signal: ArrayLike, fs: float, leads: Sequence[str] | None = None, unit: str | None = "mV"
    ) -> "pd.DataFrame":
        """A row for each beat: sample, time_s, label, and p_<class> for each class.

        signal: one lead, or several as the columns (or rows) of a matrix. NaN marks missing samples.
        fs: samples per second.
        leads: their names. Without them, they are taken to be the model's own, in its order.
        unit: such as "mV" or "uV"; None if unknown. Only models that read amplitudes need it.
        """
        import pandas as pd

        recording = as_recording(signal, fs, leads, unit, self.preprocessing.leads or ())
        return pd.DataFrame(self.apply(recording).columns())

    def inputs(
        self, signal: ArrayLike, fs: float, leads: Sequence[str] | None = None, unit: str | None = "mV"
    ) -> "pd.DataFrame":
        """What the model reads of a signal. It takes the arguments of `predict_signal`."""
        return signal_inputs(self.preprocessing, signal, fs, leads, unit)

    def apply(self, recording: Recording, lead_chosen: bool = False) -> Prediction:
        with one_blas_thread():
            return self.classify(*find_in_recording(recording, self.preprocessing, lead_chosen))

    def classify(self, found: Found, leads: tuple[str, ...]) -> Prediction:
        """Label beats that were already found. Under a model of whole records, each shows its record's."""
        by_beat = np.full((len(found.peaks), len(self.classes)), np.nan)
        by_record = None
        judged = found.telling if self.labels_records else found.readable
        if judged.any():
            inputs = Inputs.of(found, self.preprocessing)
            whole = self.preprocessing.classifies == "records"
            by_beat[judged] = self.probabilities(
                inputs, np.zeros(1, int) if whole else np.flatnonzero(judged)
            )
            by_record = by_beat[judged].mean(axis=0) if self.labels_records else None
            by_beat[~found.readable] = np.nan
        return Prediction(found, leads, self.classes, by_beat, by_record)

    def probabilities(self, inputs: Inputs, rows: np.ndarray) -> np.ndarray:
        self.require_inputs(input_names(inputs.feature_names, self.preprocessing))
        chunks = (rows[start : start + _CHUNK_BEATS] for start in range(0, max(len(rows), 1), _CHUNK_BEATS))
        try:
            return np.concatenate([self.predictor.probabilities(inputs.take(chunk)) for chunk in chunks])
        except (ValueError, IndexError) as error:
            raise InputError(f"The model is damaged: its arrays do not fit its inputs ({error}).") from None

    def require_inputs(self, names: list[str]) -> None:
        """A model that was trained by other code would read the wrong columns, and say nothing."""
        if self.input_names is not None and names != self.input_names:
            stored, made = next(pair for pair in zip_longest(self.input_names, names) if pair[0] != pair[1])
            raise InputError(
                f"The model expects the input '{stored}' where this ecgpipe computes '{made}'. "
                "Use the ecgpipe that trained it, or train it again."
            )


def load_model(path: str | os.PathLike[str] | None = None) -> Model:
    """The model in `path`, or the arrhythmia model that ships with ecgpipe. Loading runs no code."""
    path = BUNDLED if path is None else Path(path)
    predictor, metadata, checksum = read_model(path)
    try:
        steps: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in metadata["preprocessing"].items()
        }
        identity = {name: metadata[name] for name in ("study", "learner", "leaks_patients", "simulated")}
        classes = tuple(metadata["classes"])
        return Model(
            predictor,
            classes,
            Preprocessing(**steps),
            metadata["labels_records"],
            metadata["several_labels"],
            metadata["input_names"],
            metadata["symbols"],
            identity | {"sha256": checksum},
        )
    except (KeyError, TypeError, AttributeError):
        raise InputError(f"{path} is damaged: it does not describe its classes and preprocessing.") from None
