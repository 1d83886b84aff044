"""The stages, run in this process on simulated patients."""

import json
import shutil
from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
import wfdb
from ecgpipe.report.compare import compare
from ecgpipe.training.champion import crown
from ecgpipe.training.crossval import cross_validate
from sklearn.metrics import f1_score

from ecgpipe import InputError, load_model
from ecgpipe.datasets.dataset import Dataset
from ecgpipe.learners import BackpropClassifier
from ecgpipe.params import load_params
from ecgpipe.project.init import edit_params
from ecgpipe.records.annotations import write_annotations
from ecgpipe.records.read import read_recording
from ecgpipe.training import fit
from tests.conftest import ROOT
from tests.projects import BY_BEAT, BY_RECORD, contents, make_project, prepare, train_in

LEARNERS = list(load_params(ROOT / "params.yaml").learners)


@pytest.fixture
def copy(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "copy")


def metrics(folder, study, learner):
    return json.loads((folder / "metrics" / study / f"{learner}.json").read_text("utf-8"))


@pytest.mark.parametrize("learner", [*LEARNERS, "champion"])
@pytest.mark.parametrize("study", ["beats", "records", "leaky"])
def test_metrics_follow_from_the_predictions(trained, study, learner):
    found = metrics(trained, study, learner)
    predictions = pd.read_csv(trained / "data/predictions" / study / f"{learner}.csv")
    classes = list(found["test"]["per_class"])
    assert list(predictions)[:5] == ["record", "patient", "sample", "truth", "predicted"]
    expected = f1_score(predictions["truth"], predictions["predicted"], labels=classes, average="macro")
    assert found["test"]["macro_f1"] == pytest.approx(expected, abs=1e-4)
    assert set(found["validation"]) == {"accuracy", "macro_f1", "auc", "per_class"}
    assert ("test_records" in found) == (study != "beats")
    assert found["leaks_patients"] == ("leaks_patients" in predictions) == (study == "leaky")
    assert found["simulated"]


@pytest.mark.parametrize("learner", ["champion", "downsample", "neat", "svm_ga", "topology_list"])
@pytest.mark.parametrize("study", ["beats", "records", "leaky"])
def test_predict_signal_reproduces_the_pipeline(trained, study, learner):
    model = load_model(trained / "data/models" / study / f"{learner}.safetensors")
    predictions = pd.read_csv(trained / "data/predictions" / study / f"{learner}.csv")
    for record, expected in predictions[predictions["predicted"] != "(missed)"].groupby("record"):
        recording = read_recording(trained / "ecgs" / record)
        table = model.predict_signal(recording.signal.T, recording.fs, leads=recording.leads)
        assert list(table.set_index("sample").loc[expected["sample"], "label"]) == list(expected["predicted"])


def test_a_rerun_with_more_workers_gives_identical_bytes(trained, copy, monkeypatch):
    monkeypatch.setattr("ecgpipe.pipeline.segment.PROCESSES_PAY_FROM", 0)
    prepare(copy, "beats", jobs=3)
    for learner in LEARNERS:
        train_in(copy, "beats", learner, jobs=3)
    with chdir(copy):
        crown("beats", LEARNERS)
        compare("beats")
    assert contents(copy, "data", "metrics") == contents(trained, "data", "metrics")


def test_no_model_changes_when_the_test_patients_do(trained, copy):
    beats = pd.read_parquet(copy / "data/splits/records/beats.parquet")
    for name in ("features", "raw"):
        stored = np.load(copy / f"data/beats/records/real/{name}.npy")
        stored[beats.loc[beats["split"] == "test", "row"]] *= -3
        np.save(copy / f"data/beats/records/real/{name}.npy", stored)
    for learner in LEARNERS:
        train_in(copy, "records", learner)
    with chdir(copy):
        crown("records", LEARNERS)
    assert contents(copy, "data/models") == contents(trained, "data/models")
    assert contents(copy, "data/predictions") != contents(trained, "data/predictions")


def test_augmented_beats_stay_in_their_patients_split_and_are_never_scored(trained):
    with chdir(trained):
        data = Dataset.open("beats")
        given = fit.material(data)
        for split, labels in (("train", given.y), ("validation", given.y_val)):
            assert set(data.augmented(split)["patient"]) == set(data.part(split)["patient"])
            assert len(labels) == len(data.labelled(split)) + len(data.augmented(split))
    scored = metrics(trained, "beats", "ga")["validation"]["per_class"].values()
    assert sum(scores["support"] for scores in scored) == len(data.labelled("validation"))


def test_a_large_study_trains_on_an_even_sample(trained, monkeypatch):
    monkeypatch.setattr(fit, "MAX_TRAINING_VALUES", 401 * 100)
    with chdir(trained):
        assert list(np.bincount(fit.material(Dataset.open("leaky")).y)) == [50, 50]


def test_repeats_report_a_spread_and_keep_the_first_seeds_model(trained, copy):
    edit_params(copy, lambda params: params["learners"]["ga"].update(repeats=3))
    train_in(copy, "leaky", "ga", jobs=2)
    found = metrics(copy, "leaky", "ga")
    spread = found["repeats"]["test"]
    assert spread["min"] <= found["headline"]["test"] <= spread["max"]
    assert spread["sd"] > 0
    assert contents(copy, "data/models") == contents(trained, "data/models")


def test_cross_validation_scores_each_non_test_patient_once(trained):
    learners = {"small": BackpropClassifier(epochs=3), "large": BackpropClassifier(epochs=6)}
    with chdir(trained):
        data = Dataset.open("beats")
        outcomes = cross_validate(data, learners, 3, 0, 1, lambda done, total: None)
    assert list(outcomes) == ["small", "large", "champion"]
    assert sorted(outcomes["large"].patients) == sorted(
        data.table.loc[data.table["split"] != "test", "patient"]
    )
    assert outcomes["large"].measure(data.description)[0] > 0.8


@pytest.fixture
def own(tmp_path):
    return make_project(tmp_path / "own", {"own": {"source": BY_RECORD["source"]}}, ["backprop"])


def edit_manifest(folder, change):
    path = folder / "ecgs/manifest.csv"
    change(pd.read_csv(path)).to_csv(path, index=False)


def test_a_manifest_may_mix_formats_and_units_and_names_stay_text(own):
    counts = read_recording(own / "ecgs/sim000").signal[0] * 200 + 512
    np.savetxt(own / "ecgs/counts.txt", counts, "%d")

    def change(table):
        table.loc[0, ["file", "fs"]] = "counts.txt", 250
        return table.assign(
            patient="=" + table["patient"], label=table["label"].replace("infarction", "@<b>$x^$")
        )

    edit_manifest(own, change)
    prepare(own, "own")
    train_in(own, "own", "backprop")
    with chdir(own):
        crown("own", ["backprop"])
        compare("own")
    predictions = pd.read_csv(own / "data/predictions/own/backprop.csv")
    assert predictions["patient"].str.startswith("'=").all()
    assert set(predictions["truth"]) == {"normal", "'@<b>$x^$"}
    assert (
        len(load_model(own / "data/models/own/backprop.safetensors").predict_signal(counts, 250, unit=None))
        > 30
    )


def test_a_class_with_two_patients_is_refused(own):
    edit_manifest(own, lambda table: table.assign(label=["rare"] * 2 + ["common"] * 10))
    with pytest.raises(InputError, match="'rare' has too few patients"):
        prepare(own, "own")


def test_one_signal_under_two_patients_is_refused(own):
    for name in ("a.txt", "b.txt"):
        np.savetxt(own / "ecgs" / name, read_recording(own / "ecgs/sim000").signal[0])
    edit_manifest(own, lambda table: table.assign(file=["a.txt", "b.txt", *table["file"][2:]], fs=250))
    with pytest.raises(InputError, match="same signal under two patients"):
        prepare(own, "own")


def test_a_file_with_no_ecg_is_named(own):
    np.savetxt(own / "ecgs/noise.txt", np.random.default_rng(0).normal(size=5000))
    edit_manifest(own, lambda table: table.assign(file=["noise.txt", *table["file"][1:]], fs=250))
    with pytest.raises(InputError, match=r"No ECG can be read .* noise\.txt"):
        prepare(own, "own")


def test_a_file_that_dvc_would_not_watch_is_refused(own):
    np.savetxt(own / "outside.txt", np.zeros(9))
    edit_manifest(own, lambda table: table.assign(file=["../outside.txt", *table["file"][1:]]))
    with pytest.raises(InputError, match="outside `watch: ecgs`"):
        prepare(own, "own")


def test_the_detectors_errors_count_against_the_model(tmp_path):
    source = {**BY_BEAT["source"], "test_records": ["sim000"]}
    folder = make_project(tmp_path / "project", {"own": {"source": source}}, ["backprop"])
    marks = wfdb.read_annotations(folder / "ecgs/sim000.atr")
    samples = marks.sample.copy()
    samples[9] += 60  # Now 240 ms from its beat: one missed beat, and one false detection.
    write_annotations(folder / "ecgs/sim000.atr", samples, marks.symbol, 250, np.empty((0, 2)))
    prepare(folder, "own")
    train_in(folder, "own", "backprop")
    predictions = pd.read_csv(folder / "data/predictions/own/backprop.csv").set_index("sample")
    assert predictions.loc[samples[9], "predicted"] == "(missed)"
    assert (predictions["truth"] == "(false detection)").sum() == 1
    assert [metrics(folder, "own", "detector")[name] for name in ("missed", "false")] == [1, 1]
