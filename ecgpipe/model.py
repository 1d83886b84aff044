"""Apply a trained model to a signal."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ecgpipe.beats.matching import outside
from ecgpipe.beats.quality import merge_spans, unreadable_spans
from ecgpipe.beats.represent import Found, Preprocessing, features, find_beats, model_inputs, raw
from ecgpipe.errors import InputError
from ecgpipe.parallel import one_blas_thread
from ecgpipe.predictors.base import Predictor
from ecgpipe.predictors.file import read_model
from ecgpipe.records.channels import find_lead, millivolts_per
from ecgpipe.records.leads import lead_rows
from ecgpipe.records.recording import Recording

if TYPE_CHECKING:
    import pandas as pd

BUNDLED = Path(__file__).parent / "bundled" / "arrhythmia.safetensors"
UNREADABLE = "unreadable"
_CHUNK_BEATS = 2048


@dataclass(frozen=True)
class Analysis:
    found: Found
    leads: tuple[str, ...]
    classes: tuple[str, ...]
    probabilities: np.ndarray
    """(beats, classes); NaN for an unreadable beat."""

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

        try:
            values = np.asarray(signal, np.float32)
        except (TypeError, ValueError):
            raise InputError("The signal must be an array of numbers, with NaN for gaps.") from None
        if values.ndim not in (1, 2) or not values.size:
            raise InputError(
                f"The signal must be one lead or a matrix of leads, not of shape {values.shape}."
            )
        values = np.atleast_2d(values)
        values = values.T if values.shape[0] > values.shape[1] else values
        scale = None if unit is None else millivolts_per(unit)
        if unit is not None and scale is None:
            raise InputError(f"'{unit}' is no unit of voltage. Give mV, uV or V, or None if it is unknown.")
        own = self.preprocessing.leads or ()
        unnamed = (
            own if len(own) == len(values) else [f"unnamed {number + 1}" for number in range(len(values))]
        )
        names = tuple(unnamed if leads is None else leads)
        if len(names) != len(values):
            raise InputError(f"`leads` names {len(names)} leads, but the signal has {len(values)}.")
        values = values if scale in (None, 1) else values * np.float32(scale)
        return pd.DataFrame(self.analyse(Recording(values, fs, names, scale is not None)).columns())

    def _choices(self, recording: Recording, lead_chosen: bool) -> list[list[int]]:
        """The sets of the recording's leads that this model could read, best first."""
        wanted, needs = self.preprocessing.leads, self.preprocessing
        if wanted and (len(wanted) > 1 or (needs.reads_amplitudes and not lead_chosen)):
            choices = [lead_rows(recording.leads, wanted)]
        else:
            preferred = find_lead(recording.leads, wanted[0]) if wanted else None
            choices = [[row] for row in sorted(range(len(recording.leads)), key=lambda row: row != preferred)]
        if needs.reads_amplitudes and needs.in_millivolts and not recording.in_millivolts:
            raise InputError(
                "The model reads amplitudes in mV, and the recording states no unit. Give --unit."
            )
        return choices

    def analyse(self, recording: Recording, lead_chosen: bool = False) -> Analysis:
        """A model that can read any lead moves on to the next where most of one is unreadable."""
        tried = []
        with one_blas_thread():
            for rows in self._choices(recording, lead_chosen):
                signal = recording.signal[rows[0], None] if len(rows) == 1 else recording.signal[rows]
                tried.append((find_beats(signal, recording.fs, self.preprocessing), rows))
                if tried[-1][0].unreadable_share < 0.5:
                    break
            found, rows = min(tried, key=lambda each: each[0].unreadable_share)
            probabilities = self._classify(found)
        names = tuple(recording.leads[row] for row in rows)
        if len(rows) > 1:
            found = _with_every_lead_checked(found, names)
            probabilities[~found.readable] = np.nan
        return Analysis(found, names, self.classes, probabilities)

    def _classify(self, found: Found) -> np.ndarray:
        result = np.full((len(found.peaks), len(self.classes)), np.nan)
        readable = np.flatnonzero(found.readable)
        if not len(readable):
            return result
        measured, _ = features(found, self.preprocessing)
        for start in range(0, len(readable), _CHUNK_BEATS):
            rows = readable[start : start + _CHUNK_BEATS]
            beats = (
                raw(found, self.preprocessing.window_s, rows)
                if "raw" in self.preprocessing.representation
                else None
            )
            try:
                result[rows] = self.predictor.probabilities(model_inputs(measured[rows], beats))
            except (ValueError, IndexError) as error:
                raise InputError(
                    f"The model is damaged: its arrays do not fit its inputs ({error})."
                ) from None
        return result


def _with_every_lead_checked(found: Found, names: Sequence[str]) -> Found:
    """One loose electrode looks like disease to a model of many leads."""
    spans = [unreadable_spans(lead, found.fs, found.peaks) for lead in found.signal]
    lost = [name for name, own in zip(names, spans, strict=True) if not outside(found.peaks, own).any()]
    if 0 < len(lost) < len(names):
        raise InputError(f"The model needs every lead, and no ECG can be read in: {', '.join(lost)}.")
    return replace(found, unreadable=merge_spans(np.concatenate(spans), found.signal.shape[1]))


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
            identity | {"sha256": checksum},
        )
    except (KeyError, TypeError, AttributeError):
        raise InputError(f"{path} is damaged: it does not describe its classes and preprocessing.") from None
