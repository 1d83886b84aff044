"""The docs' examples run, and the README's figures are the pipeline's."""

import json
import re
from contextlib import chdir

from ruamel.yaml import YAML

from docs.refresh_results import PAGES as RESULT_PAGES
from docs.refresh_results import refreshed
from ecgpipe.params import parse_params
from ecgpipe.pipeline.plan import check_params
from tests.conftest import ROOT
from tests.projects import BY_RECORD, edit_params, make_project, prepare, shell

PAGES = [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL)


def test_the_readme_shows_the_current_headline_table():
    for page in RESULT_PAGES:
        assert page.read_text("utf-8") == refreshed(page)
    assert "| Study " in refreshed(ROOT / "README.md")


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_the_example_studies_are_valid():
    studies = [YAML(typ="safe").load(text) for text in examples("own-data.md", "yaml")]
    assert len(studies) > 1
    for each in studies:
        check_params(parse_params({"learners": {"ga": {}}, **each}))


def test_the_example_learner_trains(tmp_path):
    folder = make_project(tmp_path / "project", {"own": BY_RECORD}, ["backprop"])
    prepare(folder, "own")
    (folder / "learners/centroid.py").write_text(examples("learners.md", "python")[-1])
    block = YAML(typ="safe").load(examples("learners.md", "yaml")[0])
    edit_params(folder, lambda params: params["learners"].update(block))
    assert "sharpness: scales" in shell(folder, "python -m stages.train centroid --help")
    shell(folder, "python -m stages.train centroid own")
    assert (folder / "data/models/own/centroid.safetensors").is_file()


def test_the_tutorial(tmp_path):
    page, folder, outputs = (ROOT / "docs/tutorial.md").read_text("utf-8"), tmp_path, []
    for language, text in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        if language == "yaml":
            (folder / "params.yaml").write_text(text)
        elif language == "csv":
            assert (folder / "clinic/manifest.csv").read_text("utf-8").startswith(text)
        elif language == "python":
            with chdir(folder):
                exec(text, {})
        else:
            for line in text.splitlines():
                if line.startswith("cd "):
                    folder /= line.removeprefix("cd ")
                else:
                    outputs.append(shell(folder, line))
    assert "10 unseen patients" in "".join(outputs)
    assert float(re.search(r"macro F1 by record: ([\d.]+)", outputs[-2])[1]) > 0.7
    assert json.loads((folder / "results/sim001/summary.json").read_bytes())["model"]["study"] == "clinic"
    assert "clinic/sim" not in shell(folder, "git ls-files")
