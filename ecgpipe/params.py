"""Read params.yaml, and check all of it before any work is done."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import Field
from ruamel.yaml import YAML, YAMLError

from ecgpipe.datasets.study import Study
from ecgpipe.errors import InputError, did_you_mean
from ecgpipe.learners.base import Learner
from ecgpipe.learners.registry import learner_class
from ecgpipe.settings import PositiveCount, Settings, check, settings_of

T = TypeVar("T")
_SET_ELSEWHERE = {
    "balance": "it is a setting of each study",
    "leads": "it is a setting of each study",
    "window_s": "it is a setting of each study",
    "validation_fraction": "each study's `split` decides it",
    "n_jobs": "use `ecgpipe repro --jobs` or ECGPIPE_JOBS",
}


class _File(Settings):
    studies: dict[str, Any]
    learners: dict[str, Any]
    bundled: dict[str, Any]


class _Repeats(Settings):
    repeats: PositiveCount = 1


class Bundled(Settings):
    """The model that the package ships: networks that each hold out one fold of the patients."""

    folds: PositiveCount = 5
    backprop: dict[str, Any] = Field(default_factory=dict)


@dataclass(frozen=True)
class LearnerBlock:
    estimator: Learner
    repeats: int


@dataclass(frozen=True)
class Params:
    studies: dict[str, Study]
    learners: dict[str, LearnerBlock]
    bundled: dict[str, tuple[int, Learner]]

    def study(self, name: str) -> Study:
        return _named(self.studies, name, "study")

    def learner(self, name: str) -> LearnerBlock:
        return _named(self.learners, name, "learner")

    def bundled_model(self, name: str) -> tuple[int, Learner]:
        return _named(self.bundled, name, "bundled model")


def _named(blocks: dict[str, T], name: str, kind: str) -> T:
    if name not in blocks:
        raise InputError(f"params.yaml has no {kind} '{name}'. {did_you_mean(name, blocks)}")
    return blocks[name]


def _estimator(name: str, block: Any, where: str) -> Learner:
    kind = learner_class(name)
    for setting in _SET_ELSEWHERE.keys() & set(block if isinstance(block, dict) else ()):
        raise InputError(f"{where}.{setting} would have no effect there: {_SET_ELSEWHERE[setting]}.")
    estimator = kind(**dict(check(settings_of(kind), block, where))).check_settings(where)
    if estimator.random_state is None:
        raise InputError(f"{where}.random_state must be a number, or no run could be reproduced.")
    return estimator


def _learner(name: str, block: Any) -> LearnerBlock:
    where = f"learners.{name}"
    settings = dict(block) if isinstance(block, dict) else block
    repeats = settings.pop("repeats", 1) if isinstance(settings, dict) else 1
    return LearnerBlock(
        _estimator(name, settings, where), check(_Repeats, {"repeats": repeats}, where).repeats
    )


def parse_params(document: Any) -> Params:
    file = check(_File, document, "params")
    for name in [*file.studies, *file.learners]:
        # Names become folders, stage names and parts of shell commands.
        if not re.fullmatch(r"[A-Za-z][\w-]*", name, re.ASCII):
            raise InputError(f"'{name}' cannot name a study or learner. Use letters, digits, _ and -.")
    studies = {name: check(Study, block, f"studies.{name}") for name, block in file.studies.items()}
    bundled = {}
    for name, block in file.bundled.items():
        if name not in studies:
            raise InputError(f"bundled.{name} names no study. Write `bundled: {{}}` to build no such model.")
        settings = check(Bundled, block, f"bundled.{name}")
        bundled[name] = settings.folds, _estimator("backprop", settings.backprop, f"bundled.{name}.backprop")
    return Params(studies, {name: _learner(name, block) for name, block in file.learners.items()}, bundled)


def load_params(path: Path = Path("params.yaml")) -> Params:
    if not path.is_file():
        raise InputError(f"There is no {path} here. Run this in a project, or make one with `ecgpipe init`.")
    try:
        return parse_params(YAML(typ="safe").load(path))  # DVC's own parser, so both read 1e-3 alike.
    except YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None
