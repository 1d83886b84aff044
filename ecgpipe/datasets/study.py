"""A study: a source, a split and an input representation, as declared in params.yaml."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from ecgpipe.errors import InputError, did_you_mean
from ecgpipe.features.preprocessing import Part
from ecgpipe.settings import Count, Fraction, PositiveCount, Probability, Settings, check
from ecgpipe.sources import KINDS, Source

_LISTED = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Seconds = Annotated[float, Field(ge=-2, le=2)]


class SplitSettings(Settings):
    by: Literal["patient", "beat"] = "patient"
    validation: Fraction | PositiveCount = 0.25
    test: Fraction | PositiveCount = 0.25
    seed: Count = 0

    @model_validator(mode="after")
    def _shares_or_counts(self) -> Self:
        if any((size >= 1) != (self.by == "beat") for size in (self.validation, self.test)):
            raise ValueError("`validation` and `test` are shares below 1 by patient, and counts by beat")
        return self


class Study(Settings):
    source: Source
    leads: Annotated[tuple[str, ...], _LISTED, Field(min_length=1)] | None = None
    representation: Annotated[tuple[Part, ...], _LISTED, Field(min_length=1)] | None = None
    window_s: tuple[Seconds, Seconds] = (-0.3, 0.5)
    beats_per_record: PositiveCount | None = None
    augment: Annotated[tuple[Literal["leads", "rhythms"], ...], _LISTED] = ()
    max_inputs: PositiveCount | None = None
    balance: Probability = 0.5
    split: SplitSettings = SplitSettings()
    measure: Literal["macro_f1", "record_auc"] = "macro_f1"
    measure_classes: tuple[str, ...] | None = None
    note: str = ""

    @field_validator("source", mode="before")
    @classmethod
    def _source_of_its_kind(cls, block: Any) -> Source:
        kind = str(block.get("kind")) if isinstance(block, dict) else ""
        if kind not in KINDS:
            raise InputError(f"source.kind cannot be '{kind}'. {did_you_mean(kind, KINDS)}")
        return check(KINDS[kind], block, "source")

    @field_validator("split", mode="before")
    @classmethod
    def _split_block(cls, block: Any) -> SplitSettings:
        return check(SplitSettings, block, "split")

    @property
    def labels_beats(self) -> bool:
        return self.source.kind == "annotated"

    @property
    def parts(self) -> tuple[Part, ...]:
        return self.representation or (("rhythm", "shape") if self.labels_beats else ("rhythm", "waves"))

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.window_s[0] < 0 < self.window_s[1]:
            raise ValueError("`window_s` must start before the R peak and end after it, as [-0.3, 0.5] does")
        if self.measure == "record_auc" and self.labels_beats:
            raise ValueError("`measure: record_auc` needs a source that labels whole records")
        if self.augment and self.split.by == "beat":
            raise ValueError(
                "`augment` needs a split by patient, or test beats would be spliced into training"
            )
        if "rhythms" in self.augment and not self.labels_beats:
            raise ValueError("`augment: rhythms` needs a source that labels single beats")
        if "leads" in self.augment and len(self.leads or ()) > 1:
            raise ValueError("`augment: leads` needs a study of one lead")
        return self
