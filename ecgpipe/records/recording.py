"""What every reader returns."""

from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True)
class Recording:
    """Evenly sampled leads. It holds no name, date or other text from the file but the leads' names."""

    signal: np.ndarray
    """float32, shape (leads, samples). NaN marks missing samples."""
    fs: float
    """Samples per second."""
    leads: tuple[str, ...]
    in_millivolts: bool
    """False when the file states no unit of voltage: the values are then on an unknown scale."""

    def in_memory(self) -> "Recording":
        """With a real array as its signal, also if it was read with `leave_on_disk`."""
        return replace(self, signal=np.asarray(self.signal))


@dataclass(frozen=True)
class Options:
    """What the user says about a file, as --fs, --unit and --lead."""

    fs: float | None = None
    unit: str | None = None
    lead: str | None = None
    leave_on_disk: bool = False
    """Whether a reader may give a long signal as an `OnDisk`."""


@dataclass(frozen=True)
class ReferenceBeats:
    """The beats that a database's annotators marked."""

    samples: np.ndarray
    symbols: np.ndarray
    """The WFDB symbol of each beat, such as N, A or V."""
    unscored: np.ndarray
    """Shape (episodes, 2): the first and last sample of each flutter episode, where no beat is scored."""
