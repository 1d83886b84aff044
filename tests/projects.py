"""Small projects on simulated patients, for tests of the stages and of DVC."""

import json
import os
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import pandas as pd

from ecgpipe.params import read_params
from ecgpipe.pipeline.download import download
from ecgpipe.pipeline.evaluate import evaluate
from ecgpipe.pipeline.segment import segment
from ecgpipe.pipeline.split import split
from ecgpipe.pipeline.train import train
from ecgpipe.project.init import edit_params, init_project
from ecgpipe.records.simulate import write_cohort
from ecgpipe.training.blocks import learner_block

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
SEVERAL_LABELS = {
    "source": {**BY_RECORD["source"], "manifest": "labels.csv"},
    "external": {"elsewhere": {**BY_RECORD["source"], "watch": "elsewhere", "manifest": "labels.csv"}},
    "leads": ["II"],
}
QUICK = {"generations": 4, "epochs": 4, "rounds": 10, "population_size": 8, "lengths": [51, 13]}


def shipped_learners():
    """The estimators of this repository's params.yaml."""
    blocks = read_params(Path(__file__).parents[1] / "params.yaml").learners
    return {name: learner_block(name, block).estimator for name, block in blocks.items()}


def write_labelled_cohort(folder, patients, seed=0):
    """manifest.csv gives each record one label, and labels.csv up to two, of which `early` means nothing."""
    manifest = write_cohort(folder, patients=patients, seconds=50, seed=seed)
    table = pd.read_csv(manifest)
    table["patient"] += "x" * seed
    table.to_csv(manifest, index=False)
    labels = ["early", "infarction; early", "none", "infarction"] * patients
    table.assign(label=labels[:patients]).to_csv(folder / "labels.csv", index=False)


def make_project(folder, studies, learners=None):
    """`learners` names the blocks to keep; all of them by default. Their budgets are cut."""

    def change(params):
        params["studies"] = studies
        params["learners"] = {name: params["learners"][name] for name in learners or params["learners"]}
        for block in params["learners"].values():
            block.update({name: value for name, value in QUICK.items() if name in block})

    init_project(folder)
    write_labelled_cohort(folder / "ecgs", 12)
    if any("external" in study for study in studies.values()):
        write_labelled_cohort(folder / "elsewhere", 4, seed=1)
    edit_params(folder, change)
    return folder


def prepare(folder, study, jobs=1):
    """The stages up to the split, in this process."""
    with chdir(folder):
        download(study)
        segment(study, jobs)
        split(study)


def train_in(folder, study, learner, jobs=1):
    """The train and evaluate stages, in this process."""
    with chdir(folder):
        train(study, learner, jobs)
        evaluate(study, learner)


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


def metrics(folder, study, learner):
    return json.loads((folder / "metrics" / study / f"{learner}.json").read_text("utf-8"))
