"""A study: its sources, a split and an input representation, as declared in params.yaml."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from ecgpipe.datasets.augmented import Augment
from ecgpipe.datasets.description import MeasureKind
from ecgpipe.errors import InputError
from ecgpipe.features.preprocessing import Classifies, Part
from ecgpipe.params import read_params, require_name
from ecgpipe.settings import Count, Fraction, PositiveCount, Probability, Settings, check
from ecgpipe.sources.base import Source
from ecgpipe.sources.kinds import source_of

_LISTED = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Seconds = Annotated[float, Field(ge=-2, le=2)]

BEAT_PARTS: tuple[Part, ...] = ("rhythm", "shape", "context")
BEATS_OF_RECORDS_PARTS: tuple[Part, ...] = ("rhythm", "waves")
RECORD_PARTS: tuple[Part, ...] = ("strip", "waves", "twelve_lead")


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
    source: Source | None = None
    sources: dict[str, Source] = Field(default_factory=dict)
    external: dict[str, Source] = Field(default_factory=dict)
    classify: Classifies | None = None
    leads: Annotated[tuple[str, ...], _LISTED, Field(min_length=1)] | None = None
    representation: Annotated[tuple[Part, ...], _LISTED, Field(min_length=1)] | None = None
    window_s: tuple[Seconds, Seconds] = (-0.3, 0.5)
    beats_per_record: PositiveCount | None = None
    augment: Annotated[tuple[Augment, ...], _LISTED] = ()
    max_inputs: PositiveCount | None = None
    balance: Probability = 0.5
    split: SplitSettings = SplitSettings()
    measure: MeasureKind | None = None
    measure_classes: tuple[str, ...] | None = None
    champion_may_hold_data: bool = False
    note: str = ""

    @field_validator("source", mode="before")
    @classmethod
    def _source_of_its_kind(cls, block: Any) -> Source:
        return source_of(block, "source")

    @field_validator("sources", "external", mode="before")
    @classmethod
    def _named_sources(cls, blocks: Any, info: ValidationInfo) -> dict[str, Source]:
        if not isinstance(blocks, dict) or "kind" in blocks:
            raise InputError(
                f"{info.field_name} should give each source a name, as in {{clinic: {{kind: ...}}}}."
            )
        return {
            require_name(name, "source"): source_of(block, f"{info.field_name}.{name}")
            for name, block in blocks.items()
        }

    @field_validator("split", mode="before")
    @classmethod
    def _split_block(cls, block: Any) -> SplitSettings:
        return check(SplitSettings, block, "split")

    @property
    def named_sources(self) -> dict[str, Source]:
        return {self.source.kind: self.source} if self.source else self.sources

    @property
    def folders(self) -> list[str]:
        """The folders of the user's own files."""
        sources = [*self.named_sources.values(), *self.external.values()]
        return sorted({source.folder for source in sources if source.folder})

    @property
    def labels_beats(self) -> bool:
        return any(source.labels_beats for source in self.named_sources.values())

    @property
    def prefers_records(self) -> bool:
        """Whether the study is scored by record, and has a row for each, unless it says otherwise."""
        sources = self.named_sources.values()
        by_record = any(each.classifies_records or getattr(each, "several_labels", False) for each in sources)
        return by_record and not self.labels_beats and self.split.by == "patient"

    @property
    def classifies(self) -> Classifies:
        return self.classify or ("records" if self.prefers_records else "beats")

    @property
    def parts(self) -> tuple[Part, ...]:
        by_beat = BEAT_PARTS if self.labels_beats else BEATS_OF_RECORDS_PARTS
        return self.representation or (RECORD_PARTS if self.classifies == "records" else by_beat)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if bool(self.source) == bool(self.sources):
            raise ValueError("give either `source`, or several named `sources`")
        if not self.window_s[0] < 0 < self.window_s[1]:
            raise ValueError("`window_s` must start before the R peak and end after it, as [-0.3, 0.5] does")
        if self.measure in ("record_auc", "record_f1") and self.labels_beats:
            raise ValueError(f"`measure: {self.measure}` needs a source that labels whole records")
        if self.classify == "records" and (self.labels_beats or self.split.by == "beat"):
            raise ValueError("`classify: records` needs labels for whole records, and a split by patient")
        if self.augment and self.split.by == "beat":
            raise ValueError(
                "`augment` needs a split by patient, or test beats would be spliced into training"
            )
        if "rhythms" in self.augment and not self.labels_beats:
            raise ValueError("`augment: rhythms` needs a source that labels single beats")
        if len(self.leads or ()) > 1:
            if "leads" in self.augment:
                raise ValueError("`augment: leads` needs a study of one lead")
            if any(source.lead for source in [*self.named_sources.values(), *self.external.values()]):
                raise ValueError("a source's `lead` needs a study of one lead")
        if any(source.labels_beats != self.labels_beats for source in self.external.values()):
            raise ValueError(
                "an external source must label what the study does: single beats, or whole records"
            )
        return self


def load_study_settings(name: str) -> Study:
    return check(Study, read_params().block("studies", name), f"studies.{name}")
