"""What the analysis of one recording gives."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ecgpipe.records.recording import Recording

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Analysis:
    """A recording's beats and findings. docs/predict.md describes `beats` and `summary`."""

    recording: Recording
    lead: str
    """The lead in which the beats were found."""
    classes: tuple[str, ...]
    """The classes of the model that labelled the beats."""
    columns: dict[str, np.ndarray]
    """The columns of beats.csv: sample, time_s, label, and p_<class> for each class."""
    unreadable: np.ndarray
    """Spans of samples that hold no readable ECG, shape (spans, 2), with the stop excluded."""
    summary: dict[str, Any]
    """The content of summary.json."""

    @cached_property
    def beats(self) -> "pd.DataFrame":
        """The content of beats.csv."""
        import pandas as pd

        return pd.DataFrame(self.columns)

    def __repr__(self) -> str:
        return f"<Analysis: {self.summary['headline']}>"
