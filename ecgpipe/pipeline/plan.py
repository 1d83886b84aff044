"""The plan stage: check all of params.yaml, and write down what each other stage depends on."""

import json
import re
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

from ecgpipe.datasets.study import Study
from ecgpipe.errors import InputError
from ecgpipe.fingerprint import PACKAGE
from ecgpipe.learners.registry import learner_module
from ecgpipe.output import write_text
from ecgpipe.params import Params, read_params
from ecgpipe.pipeline.stamps import (
    MODULES,
    PINS,
    PLAN,
    STUDY_SETTINGS,
    earlier_graph,
    stamp,
    stamp_path,
    under_dvc,
)
from ecgpipe.pipeline.watching import record_in_lock, update_watched
from ecgpipe.settings import check
from ecgpipe.training.blocks import bundled_block, learner_block

# The templates of a stage start with its name, and lie in pipeline/templates unless they are listed here.
_TEMPLATES = {"report": "report/templates/*"}


def check_params(params: Params) -> None:
    for name, block in params.studies.items():
        check(Study, block, f"studies.{name}")
    for name, block in params.learners.items():
        learner_block(name, block)
    for name, block in params.bundled.items():
        if name not in params.studies:
            raise InputError(f"bundled.{name} names no study. Delete that block.")
        bundled_block(name, block)


def _require_pinned_version() -> None:
    pins = PINS[0].read_text("utf-8") if PINS[0].is_file() else ""
    pinned, installed = re.search(r"^ecgpipe==([\w.+!]+)", pins, re.MULTILINE), version("ecgpipe")
    if pinned and pinned[1] != installed:
        raise InputError(
            f"{PINS[0]} pins ecgpipe {pinned[1]}, but {installed} is installed. "
            "Install the pinned version, or change the pin to rerun the project with this one."
        )


def stages(params: Params) -> Iterator[tuple[str, str, list[str]]]:
    """Each stage that has a stamp, its study or learner, and the modules from which its code is reached."""
    for stage in sorted(path.stem for path in Path("stages").glob("[!_]*.py")):
        roots = [f"stages.{stage}"]
        if stage == "train":
            yield from (
                (stage, name, [*roots, learner_module(name, own)]) for name, own in params.learners.items()
            )
        elif stage in STUDY_SETTINGS:
            yield from ((stage, study, roots) for study in params.studies)
        elif stage not in ("plan", "watch"):
            yield stage, "", roots


def plan() -> None:
    params, graph = read_params(), earlier_graph()
    _require_pinned_version()
    check_params(params)
    predictors = sorted(
        f"ecgpipe.predictors.{path.stem}" for path in (PACKAGE / "predictors").glob("[!_]*.py")
    )
    stamps = {}
    for stage, name, roots in stages(params):
        # A model file names the modules of its predictors, so no import statement does.
        reads_models = stage != "train" and "ecgpipe.predictors.file" in graph.reached_from(roots)
        templates = PACKAGE.glob(_TEMPLATES.get(stage, f"pipeline/templates/{stage}*"))
        files = sorted(path.relative_to(PACKAGE).as_posix() for path in templates)
        stamps[stamp_path(stage, name)] = stamp(
            graph, params, stage, name, roots + predictors * reads_models, files
        )
    stamps[MODULES] = json.dumps(graph.modules, sort_keys=True) + "\n"
    stamps[stamp_path("watch")] = (
        "The watch stages depend on this file, so that they run after the plan stage.\n"
    )
    for path in [path for path in PLAN.rglob("*") if path.is_file() and path not in stamps]:
        path.unlink()
    for path, text in stamps.items():
        write_text(path, text)
    if (changed := update_watched(params)) and under_dvc():
        record_in_lock(changed)
