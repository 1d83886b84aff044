"""A stage's stamp: a digest of all the code that it runs, the library pins, and the settings that it reads.

The plan stage writes the stamps, and DVC reruns a stage when its stamp changes. DVC hashes what a stage
depends on only after the stage has run, so each stage also checks that nothing changed in the meantime.
"""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from typing import Any

from ecgpipe.errors import InputError
from ecgpipe.params import Params, read_params
from ecgpipe.pipeline.imports import ImportGraph

PLAN = Path("data/plan")
MODULES = PLAN / "modules.json"
PINS = (Path("requirements.txt"), Path("constraints.txt"))  # A project's, and this repository's.

_SOURCES = ("source", "sources", "external", "augment")
_MEASURE = ("measure", "measure_classes")
STUDY_SETTINGS = {
    "download": _SOURCES,
    "segment": (*_SOURCES, "classify", "leads", "representation", "window_s", "beats_per_record", "split.by"),
    "split": ("split", "max_inputs", "balance"),
    "evaluate": _MEASURE,
    "champion": (*_MEASURE, "champion_may_hold_data"),
    "compare": _MEASURE,
    "bundle": _MEASURE,
}


def under_dvc() -> bool:
    return "DVC_STAGE" in os.environ


def stamp_path(stage: str, name: str = "") -> Path:
    """`name` is the study, or the learner for the train stage."""
    return PLAN / stage / name if name else PLAN / stage


def _setting(block: Any, key: str) -> Any:
    return reduce(
        lambda value, part: value.get(part) if isinstance(value, dict) else None, key.split("."), block
    )


def settings_read(params: Params, stage: str, name: str) -> Any:
    if stage == "train":
        return None  # dvc.yaml names the learner's block itself.
    if stage == "report":
        return [
            list(params.learners),
            {study: _setting(block, "note") for study, block in params.studies.items()},
        ]
    settings = {key: _setting(params.studies.get(name), key) for key in STUDY_SETTINGS.get(stage, ())}
    return settings | ({"learners": list(params.learners)} if stage == "champion" else {})


def stamp(
    graph: ImportGraph, params: Params, stage: str, name: str, modules: list[str], files: list[str]
) -> str:
    pins = b"".join(path.read_bytes() for path in PINS if path.is_file())
    content = {
        "modules": modules,
        "files": files,
        "code": graph.digest(modules, files),
        "pins": hashlib.sha256(pins).hexdigest(),
        "settings": settings_read(params, stage, name),
    }
    return json.dumps(content, indent=1, default=str) + "\n"


def earlier_graph() -> ImportGraph:
    try:
        return ImportGraph(json.loads(MODULES.read_bytes()))
    except (OSError, ValueError):
        return ImportGraph({})


def _state(stage: str, name: str) -> Any:
    """What the stage reads of params.yaml. Under DVC, fails if the stamp no longer describes the stage."""
    params, path = read_params(), stamp_path(stage, name)
    if under_dvc() and path.is_file():
        planned = json.loads(written := path.read_text("utf-8"))
        if stamp(earlier_graph(), params, stage, name, planned["modules"], planned["files"]) != written:
            path.unlink()  # So that DVC runs the plan stage again, even if the edit is undone.
            raise InputError(
                "params.yaml or the code changed after the plan stage ran. Run the pipeline again."
            )
    if stage == "plan":
        return params
    own = params.learners if stage == "train" else params.bundled if stage == "bundle" else {}
    return settings_read(params, stage, name), own.get(name)


@contextmanager
def unchanged(stage: str, name: str = "") -> Iterator[None]:
    """Wraps a stage's work, and fails if what it read was edited while it ran."""
    before = _state(stage, name)
    yield
    if _state(stage, name) != before:
        raise InputError(
            "params.yaml changed while this stage ran, so its result is out of date. Run it again."
        )
