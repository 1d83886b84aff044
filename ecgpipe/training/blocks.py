"""A learner's block of params.yaml, as an estimator."""

from dataclasses import dataclass
from typing import Any

from ecgpipe.errors import InputError
from ecgpipe.learners.base import Learner
from ecgpipe.learners.registry import make_learner
from ecgpipe.settings import PositiveCount, Settings, check

_SET_ELSEWHERE = {
    "balance": "it is a setting of each study",
    "leads": "it is a setting of each study",
    "window_s": "it is a setting of each study",
    "validation_fraction": "each study's `split` decides it",
    "n_jobs": "use `ecgpipe repro --jobs` or ECGPIPE_JOBS",
}
_TAKEN = ("champion", "detector")  # Their files lie beside the learners'.


class _Repeats(Settings):
    repeats: PositiveCount = 1


class _Folds(Settings):
    folds: PositiveCount


@dataclass(frozen=True)
class LearnerBlock:
    estimator: Learner
    repeats: int


def estimator_of(name: str, block: Any, where: str) -> Learner:
    for setting in _SET_ELSEWHERE.keys() & set(block if isinstance(block, dict) else ()):
        raise InputError(f"{where}.{setting} would have no effect there: {_SET_ELSEWHERE[setting]}.")
    estimator = make_learner(name, block, where)
    if estimator.random_state is None:
        raise InputError(f"{where}.random_state must be a number, or no run could be reproduced.")
    return estimator


def learner_block(name: str, block: Any) -> LearnerBlock:
    where = f"learners.{name}"
    if name in _TAKEN:
        raise InputError(f"{where} needs another name: the pipeline writes its own {name}.json.")
    settings = dict(block) if isinstance(block, dict) else block
    repeats = settings.pop("repeats", 1) if isinstance(settings, dict) else 1
    return LearnerBlock(
        estimator_of(name, settings, where), check(_Repeats, {"repeats": repeats}, where).repeats
    )


def bundled_block(name: str, block: Any) -> tuple[int, list[Learner]]:
    """The number of folds, and the learners that train on each. Every key but `folds` is a learner's block."""
    where = f"bundled.{name}"
    if not isinstance(block, dict):
        raise InputError(f"{where} should be a block of settings, not {block!r}.")
    members = {key: own for key, own in block.items() if key != "folds"} or {"backprop": {}}
    folds = check(_Folds, {"folds": block.get("folds", 5)}, where).folds
    return folds, [estimator_of(key, own, f"{where}.{key}") for key, own in members.items()]
