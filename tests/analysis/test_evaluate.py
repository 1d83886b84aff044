"""`ecgpipe evaluate` scores a saved model as the pipeline does."""

import json
import shutil

import pandas as pd
import pytest
from typer.testing import CliRunner

from ecgpipe.cli import app
from tests.conftest import ROOT
from tests.projects import metrics


def evaluate(*arguments):
    return CliRunner().invoke(app, ["evaluate", *map(str, arguments)])


@pytest.mark.parametrize(
    ("study", "source"), [("beats", ""), ("records", "manifest.csv"), ("labels", "labels.csv")]
)
def test_on_the_test_records_it_gives_the_pipelines_own_scores(trained, tmp_path, study, source):
    records = pd.read_csv(trained / "data/predictions" / study / "champion.csv")["record"].unique()
    for file in (file for record in records for file in trained.glob(f"ecgs/{record}.*")):
        shutil.copy(file, tmp_path)
    if source:
        pd.read_csv(trained / "ecgs" / source).query("patient in @records").to_csv(
            tmp_path / source, index=False
        )
    model = trained / "data/models" / study / "champion.safetensors"
    result = evaluate(model, tmp_path / source, "--json", tmp_path / "scores.json")
    assert result.exit_code == 0, result.output
    found, expected = json.loads((tmp_path / "scores.json").read_bytes()), metrics(trained, study, "champion")
    assert found["test"] == expected["test"]
    assert set(found) >= set(expected) - {"external"}
    assert found["headline"]["test_low"] <= found["headline"]["test"] <= found["headline"]["test_high"]
    assert "Truth, and called:" in result.output


def test_a_damaged_record_is_named_and_its_beats_are_missed(trained, tmp_path):
    for file in trained.glob("ecgs/sim00[01].*"):
        shutil.copy(file, tmp_path)
    (tmp_path / "sim001.dat").write_bytes(b"cut off")
    result = evaluate("arrhythmia", tmp_path, "--json", tmp_path / "scores.json")
    assert "sim001: " in result.output
    assert 0.3 < json.loads((tmp_path / "scores.json").read_bytes())["test"]["per_class"]["N"]["recall"] < 0.7


def test_a_model_of_the_first_format_can_be_scored(trained):
    result = evaluate(ROOT / "tests/stored/format1-downsample.safetensors", trained / "ecgs")
    assert result.exit_code == 0, result.output
    assert "over 12 patients" in result.output


@pytest.mark.parametrize(
    ("study", "source", "message"),
    [
        ("beats", "ecgs/manifest.csv", "needs a folder of annotated WFDB records"),
        ("records", "stages", "has no manifest.csv"),
        ("records", "nowhere", "There is no file or folder"),
        ("records", "ecgs/labels.csv", "several labels"),
        ("labels", "ecgs/manifest.csv", "the label 'normal', which is no class"),
    ],
)
def test_a_source_that_does_not_suit_the_model_is_named(trained, study, source, message):
    result = evaluate(trained / "data/models" / study / "champion.safetensors", trained / source)
    assert (result.exit_code, message in result.output) == (1, True), result.output
