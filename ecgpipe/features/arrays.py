"""Take a signal that a Python caller hands over as an array."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ecgpipe.errors import InputError
from ecgpipe.features.found import find_in_recording
from ecgpipe.features.inputs import Inputs, input_names
from ecgpipe.features.preprocessing import Preprocessing
from ecgpipe.parallel import one_blas_thread
from ecgpipe.records.channels import is_lead_name, millivolts_per, names_an_ecg
from ecgpipe.records.recording import Recording

if TYPE_CHECKING:
    import pandas as pd


def _named_columns(table: Any) -> tuple[ArrayLike, list[str] | None]:
    """A DataFrame's ECG columns and their names. Columns such as a time or a pulse are left out."""
    names = list(table.columns)
    if not all(isinstance(name, str) for name in names):
        return table, None
    if any(map(names_an_ecg, names)):
        names = list(dict.fromkeys(filter(names_an_ecg, names)))
    return table[names], list(table[names].columns)


def as_recording(
    signal: ArrayLike, fs: float, leads: Sequence[str] | None, unit: str | None, own: Sequence[str] = ()
) -> Recording:
    """Without `leads` or named columns, a signal with as many leads as `own` is taken to hold those."""
    if leads is None and hasattr(signal, "columns"):
        signal, leads = _named_columns(signal)
        if leads and len(leads) == len(own) > 1 and not any(map(is_lead_name, leads)):
            leads = leads if set(leads) == set(own) else own  # Names such as "ch1" do not say which lead.
    try:
        values = np.asarray(signal, np.float32)
    except (TypeError, ValueError):
        raise InputError("The signal must be an array of numbers, with NaN for gaps.") from None
    if values.ndim not in (1, 2) or not values.size:
        raise InputError(f"The signal must be one lead or a matrix of leads, not of shape {values.shape}.")
    values = np.atleast_2d(values)
    values = values.T if values.shape[0] > values.shape[1] else values
    scale = None if unit is None else millivolts_per(unit)
    if unit is not None and scale is None:
        raise InputError(f"'{unit}' is no unit of voltage. Give mV, uV or V, or None if it is unknown.")
    unnamed = own if len(own) == len(values) else [f"unnamed {number + 1}" for number in range(len(values))]
    names = tuple(unnamed if leads is None else leads)
    if len(names) != len(values):
        raise InputError(f"`leads` names {len(names)} leads, but the signal has {len(values)}.")
    values = values if scale in (None, 1) else values * np.float32(scale)
    return Recording(values, fs, names, scale is not None)


def signal_inputs(
    preprocessing: Preprocessing, signal: ArrayLike, fs: float, leads: Sequence[str] | None, unit: str | None
) -> "pd.DataFrame":
    """A column for each input. The rows are the readable beats, by sample, or one row for the whole record."""
    import pandas as pd

    with one_blas_thread():
        recording = as_recording(signal, fs, leads, unit, preprocessing.leads or ())
        found, _ = find_in_recording(recording, preprocessing)
        if not len(found.peaks):
            raise InputError("The signal holds no ECG that can be read: no heartbeats were found.")
        inputs = Inputs.of(found, preprocessing)
        whole = preprocessing.classifies == "records"
        rows = np.zeros(1, int) if whole else np.flatnonzero(found.readable)
        index = None if whole else pd.Index(found.peaks[rows], name="sample")
        return pd.DataFrame(inputs.take(rows), index, input_names(inputs.feature_names, preprocessing))
