"""All that the stages after `split` need to know of a study."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel

from ecgpipe.features.preprocessing import Preprocessing
from ecgpipe.output import write_text

MeasureKind = Literal["macro_f1", "record_f1", "record_auc"]
LABEL_SEPARATOR = ";"
FALSE_DETECTION = "(false detection)"
MISSED = "(missed)"


class Description(BaseModel):
    study: str
    classes: list[str]
    symbols: dict[str, str] | None = None
    """The class of each annotation symbol, where beats are labelled one by one."""
    preprocessing: Preprocessing
    feature_names: list[str] = []
    raw_names: list[str] = []
    labels_records: bool
    several_labels: bool = False
    default_measure: MeasureKind = "macro_f1"
    simulated: bool = False
    leaks_patients: bool = False
    max_inputs: int | None = None
    balance: float = 0.0

    @classmethod
    def read(cls, folder: Path) -> Self:
        return cls.model_validate_json((folder / "description.json").read_bytes())

    def write(self, folder: Path) -> None:
        write_text(folder / "description.json", self.model_dump_json() + "\n")

    @property
    def caveats(self) -> dict[str, bool]:
        """Flags that every table of this study carries as columns."""
        return {name: True for name in ("leaks_patients", "simulated") if getattr(self, name)}

    def input_names(self, preprocessing: Preprocessing) -> list[str]:
        """Of the study's own representation, or of `raw` alone."""
        parts = preprocessing.representation
        return ([] if parts == ("raw",) else self.feature_names) + (self.raw_names if "raw" in parts else [])
