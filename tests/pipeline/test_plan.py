"""An edit changes the stamps of exactly the stages that it can affect."""

import json
import shutil
from contextlib import chdir

import pytest
from ruamel.yaml import YAML

from ecgpipe.errors import InputError
from ecgpipe.pipeline import imports, plan
from ecgpipe.pipeline.imports import ImportGraph
from ecgpipe.pipeline.stamps import unchanged
from ecgpipe.pipeline.watch import files_unchanged
from ecgpipe.project.init import edit_params
from tests.conftest import ROOT
from tests.projects import BY_RECORD, contents, make_project, shell, shipped_learners

TRAINING = {f"train/{name}" for name in shipped_learners()}
OTHERS = {f"{stage}/own" for stage in ("download", "segment", "split", "evaluate", "champion", "compare")} | {
    "report"
}


@pytest.fixture(scope="module")
def planned(tmp_path_factory):
    folder = make_project(tmp_path_factory.mktemp("planned") / "project", {"own": BY_RECORD})
    shutil.copytree(
        ROOT / "ecgpipe", folder / "ecgpipe", ignore=shutil.ignore_patterns("__pycache__", "bundled")
    )
    with chdir(folder):
        plan.plan()
    return folder


@pytest.fixture
def project(planned, tmp_path, monkeypatch):
    """A planned project whose stamps follow its own copy of the package, which a test may edit."""
    folder = shutil.copytree(planned, tmp_path / "project")
    monkeypatch.chdir(folder)
    monkeypatch.setitem(imports._ROOTS, "ecgpipe", folder)
    for module in (imports, plan):
        monkeypatch.setattr(module, "PACKAGE", folder / "ecgpipe")
    return folder


def stamps_changed(folder, edit):
    before = contents(folder, "data/plan")
    edit()
    plan.plan()
    after = contents(folder, "data/plan")
    return {name.removeprefix("data/plan/") for name in after if after[name] != before[name]} - {
        "modules.json"
    }


def append(path, text):
    with path.open("a") as file:
        file.write(text)


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("ecgpipe/learners/neat/mutation.py", {"train/neat"}),
        ("ecgpipe/output.py", TRAINING | OTHERS),
        ("requirements.txt", TRAINING | OTHERS),
        ("ecgpipe/report/templates/report.html", {"report"}),
        ("ecgpipe/cli.py", set()),
    ],
)
def test_an_edit_to_a_file(project, file, expected):
    assert stamps_changed(project, lambda: append(project / file, "\nEDITED = 1\n")) == expected


@pytest.mark.parametrize(
    ("file", "retrains"),
    [
        ("jit.py", True),
        ("features/columns.py", True),
        ("features/shape.py", False),
        ("records/edf.py", False),
    ],
)
def test_training_reruns_only_for_code_that_it_runs(project, file, retrains):
    changed = stamps_changed(project, lambda: append(project / "ecgpipe" / file, "\nEDITED = 1\n"))
    assert changed & TRAINING == (TRAINING if retrains else set())
    assert "segment/own" in changed


def test_a_comment_reruns_nothing(project):
    assert stamps_changed(project, lambda: append(project / "ecgpipe/jit.py", "# Why.\n")) == set()


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ({"measure": "record_f1"}, {"evaluate/own", "champion/own", "compare/own"}),
        ({"balance": 1}, {"split/own"}),
        ({"window_s": [-0.2, 0.4]}, {"segment/own"}),
        ({"note": "New."}, {"report"}),
    ],
)
def test_an_edit_to_a_study(project, setting, expected):
    def edit():
        edit_params(project, lambda params: params["studies"]["own"].update(setting))

    assert stamps_changed(project, edit) == expected


RUN_AND_LIST = """
import atexit, runpy, sys
atexit.register(lambda: print(*(name for name in sys.modules if name.startswith(("ecgpipe", "stages")))))
sys.argv = sys.argv[1:]
runpy.run_module(sys.argv[0], run_name="__main__")
"""


def test_each_stamp_covers_every_module_that_its_stage_really_loads(trained, tmp_path):
    folder = shutil.copytree(trained, tmp_path / "copy")
    (folder / "listing.py").write_text(RUN_AND_LIST)
    commands = {f"{stage}/records": f"{stage} records" for stage in ("download", "segment", "split")}
    commands |= {name: f"train {name.partition('/')[2]} records" for name in sorted(TRAINING)}
    commands |= {"evaluate/records": "evaluate svm_ga records", "champion/records": "champion records"}
    commands |= {"compare/records": "compare records", "report": "report"}
    with chdir(folder):
        plan.plan()
        graph = ImportGraph(json.loads((folder / "data/plan/modules.json").read_bytes()))
        for stamp, command in commands.items():
            loaded = shell(folder, f"python listing.py stages.{command} 2>errors").split()
            covered = graph.reached_from(json.loads((folder / "data/plan" / stamp).read_bytes())["modules"])
            assert "ecgpipe.pipeline.stamps" in loaded
            assert set(loaded) - set(covered) == set(), stamp


def test_every_stage_of_the_repository_depends_on_its_stamp():
    for name, stage in YAML(typ="safe").load(ROOT / "dvc.yaml")["stages"].items():
        deps = stage.get("do", stage)["deps"]
        assert name == "plan" or any(dep.startswith(f"data/plan/{name}") for dep in deps)


def test_a_stage_fails_if_its_own_settings_change_while_it_runs(project):
    with unchanged("train", "neat"):
        edit_params(project, lambda params: params["learners"]["ga"].update(generations=5))
    with pytest.raises(InputError, match="changed while this stage ran"), unchanged("train", "ga"):
        edit_params(project, lambda params: params["learners"]["ga"].update(generations=6))


def test_under_dvc_a_stage_fails_if_its_code_changed_since_the_plan(project, monkeypatch):
    monkeypatch.setenv("DVC_STAGE", "train@own-ga")
    with pytest.raises(InputError, match="changed after the plan stage"), unchanged("train", "ga"):
        append(project / "ecgpipe/learners/ga.py", "EDITED = 1\n")
    assert not (project / "data/plan/train/ga").exists()


def test_a_stage_fails_if_a_manifest_changes_while_it_runs(project):
    with pytest.raises(InputError, match="A file in ecgs changed"), files_unchanged("own", ["ecgs"], False):
        append(project / "ecgs/manifest.csv", "\n")


def test_another_version_than_the_pinned_one_is_refused(project):
    (project / "requirements.txt").write_text("ecgpipe==0.0.1\n")
    with pytest.raises(InputError, match=r"pins ecgpipe 0\.0\.1"):
        plan.plan()
