"""Classify single ECG beats, with honest scores on unseen patients. Not a medical device."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ecgpipe.analysis.analyse import analyse
    from ecgpipe.analysis.model import load_model
    from ecgpipe.beats.pan_tompkins import detect_beats
    from ecgpipe.datasets.study_data import load_study
    from ecgpipe.errors import InputError

__all__ = ["InputError", "analyse", "detect_beats", "load_model", "load_study"]

# Imported on first use, so that `ecgpipe --help` does not wait for numba.
_HOMES = {
    "InputError": "errors",
    "analyse": "analysis.analyse",
    "detect_beats": "beats.pan_tompkins",
    "load_model": "analysis.model",
    "load_study": "datasets.study_data",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ecgpipe' has no attribute {name!r}")
    return getattr(import_module(f"ecgpipe.{_HOMES[name]}"), name)
