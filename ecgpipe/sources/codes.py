"""Turn a record's diagnosis codes into its labels, by a table in params.yaml."""

from collections.abc import Collection
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from ecgpipe.errors import InputError, did_you_mean
from ecgpipe.sources.base import Source

Codes = Annotated[
    tuple[str, ...], BeforeValidator(lambda codes: codes if isinstance(codes, list | tuple) else [codes])
]


class CodedSource(Source):
    classes: dict[str, Codes] = Field(min_length=1)
    otherwise: str | None = None
    several_labels: bool = False
    subgroups: dict[str, Codes] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _one_way_to_label(self) -> Self:
        if self.several_labels and self.otherwise:
            raise ValueError("`otherwise` cannot go with `several_labels`, where a record may have no label")
        return self

    @property
    def class_names(self) -> list[str]:
        return list(dict.fromkeys([*filter(None, [self.otherwise]), *self.classes]))

    def require_codes(self, known: Collection[str]) -> None:
        for codes in (*self.classes.values(), *self.subgroups.values()):
            for code in set(codes).difference(known):
                raise InputError(f"{self.kind} has no code '{code}'. {did_you_mean(code, sorted(known))}")

    def labels_of(self, codes: Collection[str]) -> tuple[str, ...] | None:
        """With one label a record, the first class that fits wins. None leaves the record out."""
        fitting = _fitting(self.classes, codes)
        if self.several_labels:
            return fitting
        return fitting[:1] or ((self.otherwise,) if self.otherwise else None)

    def subgroups_of(self, codes: Collection[str]) -> tuple[str, ...]:
        return _fitting(self.subgroups, codes)


def _fitting(table: dict[str, tuple[str, ...]], codes: Collection[str]) -> tuple[str, ...]:
    return tuple(name for name, own in table.items() if any(code in codes for code in own))
