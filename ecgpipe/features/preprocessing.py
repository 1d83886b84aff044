"""How a model's inputs are made from a signal. Every model file stores this."""

from dataclasses import dataclass
from typing import Literal

from ecgpipe.records.channels import find_lead

Part = Literal["rhythm", "shape", "context", "waves", "spectrum", "strip", "twelve_lead", "raw"]
Classifies = Literal["beats", "records"]
AMPLITUDE_PARTS = {"waves", "spectrum", "twelve_lead", "raw"}


@dataclass(frozen=True)
class Preprocessing:
    representation: tuple[Part, ...]
    leads: tuple[str, ...] | None
    """None is any one lead."""
    window_s: tuple[float, float]
    in_millivolts: bool
    """If false, each lead is scaled to a QRS complex of height one, and its unit does not matter."""
    classifies: Classifies = "beats"
    """Whether a row of inputs describes one beat, or a whole record."""

    @property
    def detection_row(self) -> int:
        """Beats are found on lead II if it is among the leads, and else on the first."""
        return find_lead(self.leads or (), "II") or 0

    @property
    def reads_amplitudes(self) -> bool:
        return bool(AMPLITUDE_PARTS & set(self.representation))
