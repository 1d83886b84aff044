"""Small projects on simulated patients, for tests of the stages and of DVC."""

import os
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

from ecgpipe.training.train import train

from ecgpipe.params import load_params
from ecgpipe.pipeline.download import download
from ecgpipe.pipeline.segment import segment_study
from ecgpipe.pipeline.split import split_study
from ecgpipe.project.init import edit_params, init_project
from ecgpipe.records.simulate import write_cohort

BY_BEAT = {
    "source": {
        "kind": "annotated",
        "watch": "ecgs",
        "simulated": True,
        "classes": {"N": "N", "S": "A", "V": "V"},
    },
    "leads": ["II"],
    "augment": ["leads", "rhythms"],
}
BY_RECORD = {
    "source": {"kind": "manifest", "watch": "ecgs", "simulated": True},
    "leads": ["II", "V2"],
    "max_inputs": 12,
    "measure": "record_auc",
}
QUICK = {"generations": 4, "epochs": 4, "rounds": 10, "population_size": 8, "lengths": [51, 13]}


def make_project(folder, studies, learners=None):
    """`learners` names the blocks to keep; all of them by default. Their budgets are cut."""

    def change(params):
        params["studies"] = studies
        params["learners"] = {name: params["learners"][name] for name in learners or params["learners"]}
        for block in params["learners"].values():
            block.update({name: value for name, value in QUICK.items() if name in block})

    init_project(folder)
    write_cohort(folder / "ecgs", patients=12, seconds=50)
    edit_params(folder, change)
    return folder


def prepare(folder, study, jobs=1):
    """The stages up to the split, in this process."""
    with chdir(folder):
        settings = load_params().study(study)
        download(study, settings.source)
        segment_study(study, settings, jobs)
        split_study(study, settings.split)


def train_in(folder, study, learner, jobs=1):
    with chdir(folder):
        block = load_params().learner(learner)
        train(study, learner, block.estimator, block.repeats, jobs)


def environment(**more):
    """As a user has it: the environment activated, and Python writing bytecode."""
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    author = {f"GIT_{who}_{what}": "test" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return {**variables, **author, "PATH": path, **more}


def shell(folder, command, ok=True, **variables):
    result = subprocess.run(
        command,
        shell=True,
        cwd=folder,
        env=environment(**variables),
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )
    output = result.stdout + result.stderr
    assert (result.returncode == 0) == ok, output
    return output


def contents(folder, *parts):
    """The bytes of every file under `parts`."""
    paths = [path for part in parts for path in [folder / part, *(folder / part).rglob("*")]]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths if path.is_file()}
