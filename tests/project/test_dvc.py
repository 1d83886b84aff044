"""The pipeline under real DVC, in a folder with a space and a non-ASCII letter in its name."""

import json
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from importlib.metadata import version

import psutil
import pytest
from ruamel.yaml import YAML

from ecgpipe import InputError, load_model
from ecgpipe.project.init import edit_params, init_project
from tests.conftest import ROOT
from tests.projects import BY_RECORD, contents, environment, make_project, shell

RESULTS = ("dvc.lock", "watched.json", "metrics", "data")
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and shell")


def new_project(parent):
    return make_project(parent / "my ECGs é", {"own": BY_RECORD}, ["backprop", "ga"])


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = new_project(tmp_path_factory.mktemp("finished"))
    shell(folder, "dvc repro")
    shell(folder, "git add --all && git commit -m results")
    return folder


@pytest.fixture
def project(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / finished.name)


def results(folder):
    """The files' bytes. The order of the stages in dvc.lock is whichever DVC first met them in."""
    return contents(folder, *RESULTS) | {"dvc.lock": YAML(typ="safe").load(folder / "dvc.lock")}


def stages_run(output):
    return set(re.findall(r"Running stage '([^']+)'", output))


def test_a_second_run_does_nothing_although_bytecode_was_written(project):
    assert list(project.glob("stages/__pycache__"))
    assert stages_run(shell(project, "dvc repro")) == set()
    assert "up to date" in shell(project, "ecgpipe repro")
    assert shell(project, "git status --short") == ""


def test_a_parallel_run_leaves_what_a_serial_one_does(finished, tmp_path):
    folder = new_project(tmp_path)
    output = shell(folder, "ecgpipe repro --jobs 2")
    assert re.search(r"started train@own-(backprop|ga)\s+started train@own-", output)
    assert results(folder) == results(finished)


def test_one_learners_parameter_reruns_only_that_learner(project):
    output = shell(project, "dvc exp run -S learners.ga.generations=9")
    assert stages_run(output) == {
        "plan",
        "train@own-ga",
        "evaluate@own-ga",
        "champion@own",
        "compare@own",
        "report",
    }


def test_another_measure_retrains_nothing(project):
    output = shell(project, "dvc exp run -S studies.own.measure=record_f1")
    assert stages_run(output) == {
        "plan",
        "evaluate@own-backprop",
        "evaluate@own-ga",
        "champion@own",
        "compare@own",
        "report",
    }


def test_recordings_stay_out_of_git(project):
    edit_params(project, lambda params: params["studies"]["own"]["source"].update(simulated=False))
    (project / "loose.edf").touch()
    shell(project, "dvc exp run --name real")
    shell(project, "git add --all && git commit -m more")
    files = shell(project, "git log --all --name-only --format=").split()
    assert "metrics/own/ga.json" in files
    assert [name for name in files if name.startswith(("ecgs", "loose", "ecgpipe"))] == []


def test_dvc_metrics_read_as_a_leaderboard(project):
    lines = shell(project, "dvc metrics show").splitlines()
    assert lines[0].split() == ["Path", "simulated", "test", "validation"]
    assert len([line for line in lines if line.startswith("metrics/own/")]) == 3


def test_a_model_can_be_fetched_by_version(project, tmp_path):
    model = "data/models/own/champion.safetensors"
    shell(
        project,
        f'dvc remote add --default store "{tmp_path / "store"}" && git commit -am remote && git tag v1',
    )
    shell(project, f"dvc push {model} && dvc exp run -S learners.backprop.epochs=9")
    shutil.rmtree(project / ".dvc/cache")
    shell(tmp_path, f'dvc get "{project}" {model} --rev v1 --out fetched')
    size = json.loads(shell(project, "git show v1:metrics/own/champion.json"))["model_size"]
    assert load_model(tmp_path / "fetched").predictor.size == size


def test_a_typo_stops_the_first_stage_with_a_suggestion(tmp_path):
    folder = new_project(tmp_path)
    edit_params(folder, lambda params: params["learners"]["ga"].update(elitsm=1))
    output = shell(folder, "dvc repro", ok=False)
    assert "Did you mean 'elitism'?" in output
    assert "Traceback" not in output
    assert not (folder / "data/raw").exists()


@pytest.mark.parametrize(("name", "addition"), [("sim003.hea", "# a note\n"), ("manifest.csv", "\n")])
def test_editing_a_listed_file_or_the_manifest_reruns_the_study(project, name, addition):
    with (project / "ecgs" / name).open("a") as file:
        file.write(addition)
    assert {"download@own", "segment@own"} <= stages_run(shell(project, "dvc repro split@own"))


@posix_only
def test_the_worked_session_in_the_docs(finished, tmp_path):
    project = shutil.copytree(finished, tmp_path / "my ECGs")  # DVC's queue fails on letters outside ASCII.
    shell(project, "dvc add ecgs && ecgpipe repro")
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/experiments.md").read_text("utf-8"), re.DOTALL)
    outputs = {line: shell(project, line) for block in blocks for line in block.splitlines()}
    assert "population_size: 80" in (project / "params.yaml").read_text("utf-8")
    assert "metrics/own/ga.yaml" in shell(project, "dvc metrics diff --all HEAD~1 HEAD")
    assert "backprop" not in outputs["dvc metrics diff HEAD~1 HEAD"]
    assert "Validation then" in outputs["ecgpipe results sweep-2"]
    assert re.search(r"\| backprop .*\| \+0\.000 ", outputs["ecgpipe results HEAD~1"])
    assert re.search(r"sweep-1\].* 20\s", next(text for line, text in outputs.items() if "exp show" in line))
    assert stages_run(shell(project, "dvc repro --dry")) == set()


def test_dvc_plots_show_curves_and_confusion_matrices(project):
    plots = json.loads(shell(project, "dvc plots show --json"))["data"]
    curve, matrix = (plots[f"metrics/own/{kind}/ga.csv"][0]["content"] for kind in ("curves", "confusion"))
    assert len(curve["data"]["values"]) == 5
    assert len(matrix["data"]["values"]) == 4
    assert matrix["spec"]["encoding"]["x"]["field"] == "predicted"


NEW_LEARNER = """
from dataclasses import dataclass

from ecgpipe.learners.backprop import BackpropClassifier


@dataclass(eq=False, repr=False, kw_only=True)
class MyClassifier(BackpropClassifier):
    fail: bool = False

    def _learn(self, problem, rng, monitor):
        if self.fail:
            raise RuntimeError("asked to fail")
        return super()._learn(problem, rng, monitor)
"""


def test_a_new_learner_is_a_module_and_a_block_and_its_failure_spares_the_others(project):
    (project / "learners/mine.py").write_text(NEW_LEARNER)
    edit_params(
        project, lambda params: params.update(learners={"mine": {"fail": True}, "backprop": {"epochs": 2}})
    )
    output = shell(project, "ecgpipe repro --jobs 1", ok=False)
    assert "RuntimeError: asked to fail" in output
    assert "done    train@own-backprop" in output
    assert "started champion" not in output
    edit_params(project, lambda params: params["learners"].update(mine={"epochs": 3}))
    shell(project, "ecgpipe repro")
    leaderboard = (project / "metrics/leaderboard.md").read_text("utf-8")
    assert ("| mine " in leaderboard, "| ga " in leaderboard) == (True, False)
    assert "| mine " in shell(project, "ecgpipe crossval own mine --folds 2")


def start(folder, *command, **variables):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return psutil.Popen(command, cwd=folder, env=environment(**variables), start_new_session=True, **quiet)


def wait_for(condition):
    for _ in range(12_000):
        with suppress(psutil.Error):
            if found := condition():
                return found
        time.sleep(0.01)
    pytest.fail("it never happened")


def stage_processes(parent):
    return [
        child
        for child in parent.children(recursive=True)
        if "".join(child.cmdline()[1:3]).startswith("-mstages.")
    ]


@posix_only
def test_an_edit_while_a_stage_runs_fails_it_and_is_not_taken_for_done(project):
    edit_params(project, lambda params: params["learners"]["ga"].update(generations=3000))
    run = start(project, "dvc", "repro", "--single-item", "train@own-ga", ECGPIPE_CHECKPOINT_S="0")
    wait_for((project / ".checkpoints/own-ga-0").exists)
    edit_params(project, lambda params: params["learners"]["ga"].update(generations=7))
    assert run.wait(120) != 0
    assert "train@own-ga" in stages_run(shell(project, "dvc repro train@own-ga"))


@posix_only
def test_ctrl_c_leaves_no_process_behind(project):
    edit_params(project, lambda params: params["learners"]["ga"].update(generations=10**7))
    run = start(project, "ecgpipe", "repro", "--jobs", "2")
    wait_for(lambda: stage_processes(run))
    family = run.children(recursive=True)
    os.killpg(run.pid, signal.SIGINT)
    assert run.wait(60) != 0
    assert not [process for process in family if process.is_running() and process.status() != "zombie"]


KINDS = {
    "download@own": "data/raw/own",
    "segment@own": "data/beats/own",
    "split@own": "data/splits/own",
    "train@own-ga": "metrics/own/curves/ga.csv",
    "champion@own": "data/models/own/champion.safetensors",
    "compare@own": "data/reports/own/figures",
    "report": "metrics/comparison.json",
}


@posix_only
def test_killing_each_kind_of_stage_changes_no_result(finished, project):
    moments = random.Random(0)
    for stage, first_output in KINDS.items():
        run = start(project, "dvc", "repro", "--force", "--single-item", stage)
        (process,) = wait_for(lambda: stage_processes(run))  # noqa: B023
        wait_for((project / first_output).exists)
        time.sleep(moments.uniform(0, 0.02))
        if process.is_running():
            os.killpg(run.pid, signal.SIGKILL)
        run.wait()
        shell(project, "dvc repro --no-run-cache")
        assert results(project) == results(finished), stage


@posix_only
def test_a_full_disk_is_one_clear_error_and_changes_no_result(finished, project):
    for stage in ("train ga own", "segment own"):
        output = shell(project, f"ulimit -f 1; python -B -m stages.{stage}", ok=False)
        assert output.splitlines()[-1].startswith("Error: ")
        assert "Traceback" not in output
    shell(project, "dvc repro --no-run-cache")
    assert results(project) == results(finished)


@posix_only
def test_a_killed_search_resumes_to_the_identical_result(project):
    edit_params(project, lambda params: params["learners"]["ga"].update(generations=1500))
    shell(project, "python -m stages.train ga own")
    undisturbed = contents(project, "data/models", "metrics")
    run = start(project, "python", "-m", "stages.train", "ga", "own", ECGPIPE_CHECKPOINT_S="0")
    wait_for((project / ".checkpoints/own-ga-0").exists)
    run.kill()
    run.wait()
    assert "Resuming" in shell(project, "python -m stages.train ga own")
    assert contents(project, "data/models", "metrics") == undisturbed
    assert not (project / ".checkpoints/own-ga-0").exists()


def test_a_project_holds_no_copy_of_the_package_and_names_no_file_that_it_lacks(tmp_path):
    init_project(tmp_path)
    assert not (tmp_path / "ecgpipe").exists()
    assert f"ecgpipe=={version('ecgpipe')}" in (tmp_path / "requirements.txt").read_text("utf-8")
    for name in shell(tmp_path, "git ls-files").split():
        assert not re.search(r"\b(docs|ecgpipe|tests)/|constraints", (tmp_path / name).read_text("utf-8")), (
            name
        )


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "params.yaml").write_text("mine")
    with pytest.raises(InputError, match=r"already holds params\.yaml"):
        init_project(tmp_path)
    assert contents(tmp_path, ".") == {"params.yaml": b"mine"}
