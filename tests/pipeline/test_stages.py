"""The stages, run in this process on simulated patients."""

import shutil
from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

from ecgpipe import InputError, load_model, load_study
from ecgpipe.datasets.dataset import Dataset
from ecgpipe.learners import BackpropClassifier
from ecgpipe.pipeline.champion import champion
from ecgpipe.pipeline.compare import compare
from ecgpipe.predictors.file import read_model, write_model
from ecgpipe.project.init import edit_params
from ecgpipe.records.read import read_recording
from ecgpipe.scoring.crossval import cross_validate
from ecgpipe.scoring.measure import Measure
from ecgpipe.training import fit
from ecgpipe.training.folds import fit_on_folds
from tests.projects import contents, metrics, prepare, shipped_learners, train_in

LEARNERS = list(shipped_learners())


@pytest.fixture
def copy(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "copy")


@pytest.mark.parametrize("learner", [*LEARNERS, "champion"])
@pytest.mark.parametrize("study", ["beats", "records", "leaky"])
def test_metrics_follow_from_the_predictions(trained, study, learner):
    found = metrics(trained, study, learner)
    predictions = pd.read_csv(trained / "data/predictions" / study / f"{learner}.csv")
    classes = list(found["test"]["per_class"])
    assert list(predictions)[:5] == ["record", "patient", "sample", "truth", "predicted"]
    expected = f1_score(predictions["truth"], predictions["predicted"], labels=classes, average="macro")
    assert found["test"]["macro_f1"] == pytest.approx(expected, abs=1e-4)
    said = predictions[predictions["predicted"] != "(missed)"]
    assert list(said[[f"p_{name}" for name in classes]].idxmax(axis=1).str[2:]) == list(said["predicted"])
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
        table = (
            table.dropna().head(1)
            if study == "records"
            else table.set_index("sample").loc[expected["sample"]]
        )
        assert list(table["label"]) == list(expected["predicted"])
        np.testing.assert_allclose(table.filter(like="p_"), expected.filter(like="p_"), atol=2e-4)


def test_a_rerun_with_more_workers_gives_identical_bytes(trained, copy, monkeypatch):
    monkeypatch.setattr("ecgpipe.pipeline.segment.PROCESSES_PAY_FROM", 0)
    prepare(copy, "beats", jobs=3)
    for learner in LEARNERS:
        train_in(copy, "beats", learner, jobs=3)
    with chdir(copy):
        champion("beats")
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
        champion("records")
    assert contents(copy, "data/models") == contents(trained, "data/models")
    assert contents(copy, "data/predictions") != contents(trained, "data/predictions")


def test_augmented_beats_stay_in_their_patients_split_and_are_never_scored(trained):
    with chdir(trained):
        data = Dataset.open("beats")
        (given,) = fit.training_sets(data)
        for split, labels in (("train", given.y), ("validation", given.y_val)):
            extra = data.augmented().part(split)
            assert set(extra["patient"]) == set(data.part(split)["patient"])
            assert len(labels) == data.labelled(split)["trains"].sum() + extra["trains"].sum()
    scored = metrics(trained, "beats", "ga")["validation"]["per_class"].values()
    assert sum(scores["support"] for scores in scored) == len(data.labelled("validation"))


def test_sampling_a_large_study_down_keeps_each_classs_share(trained, monkeypatch):
    with chdir(trained):
        (whole,) = fit.training_sets(Dataset.open("beats"))
        monkeypatch.setattr(fit, "MAX_TRAINING_VALUES", whole.X.size // 4)
        (sampled,) = fit.training_sets(Dataset.open("beats"))
    np.testing.assert_allclose(np.bincount(sampled.y), np.bincount(whole.y) / 4, atol=1.5)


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
    assert sorted(outcomes["large"].records) == sorted(data.table.loc[data.table["split"] != "test", "item"])
    assert Measure.of(data.description, {}).score(outcomes["large"]) > 0.8


def test_a_manifest_is_scored_by_record(trained):
    found = metrics(trained, "records", "backprop")
    assert found["headline"]["measure"] == "AUC by record"
    assert found["test"] == found["test_records"]
    assert (
        len(pd.read_csv(trained / "data/predictions/records/backprop.csv")) == found["test_size"]["records"]
    )
    assert metrics(trained, "leaky", "backprop")["headline"]["measure"] == "macro F1 by beat"


@pytest.mark.parametrize("learner", [*LEARNERS, "champion"])
def test_several_labels_are_scored_by_mean_auc_here_and_elsewhere(trained, learner):
    found = metrics(trained, "labels", learner)
    table = pd.read_csv(trained / "data/predictions/labels" / f"{learner}.csv", keep_default_na=False)
    assert found["headline"]["measure"] == "mean AUC by record"
    for label, scores in found["test"]["per_class"].items():
        truth = table["truth"].str.contains(label)
        assert list(table["predicted"].str.contains(label)) == list(table[f"p_{label}"] >= 0.5)
        assert scores["f1"] == pytest.approx(f1_score(truth, table[f"p_{label}"] >= 0.5), abs=1e-3)
    assert found["external"]["elsewhere"]["records"] == 4
    assert "External: elsewhere" in (trained / "metrics/leaderboard.md").read_text("utf-8")


def test_a_champion_holds_no_training_data_unless_asked_to(trained, copy):
    for study in ("beats", "records", "leaky", "labels"):
        assert not read_model(trained / "data/models" / study / "champion.safetensors")[0].holds_training_data
    edit_params(copy, lambda params: params.update(learners={"svm_ga": {}}))
    with chdir(copy):
        with pytest.raises(InputError, match="champion_may_hold_data"):
            champion("records")
        edit_params(copy, lambda params: params["studies"]["records"].update(champion_may_hold_data=True))
        champion("records")
    assert metrics(copy, "records", "champion")["search"]["shares"] == {"svm_ga": 1}


@pytest.mark.parametrize("name", ["beats", "records", "leaky", "labels"])
def test_load_study_gives_the_inputs_that_a_new_signal_gets(trained, name):
    with chdir(trained):
        study = load_study(name)
    assert study.X.shape == (len(study.y), len(study.input_names))
    assert set(study.splits) == {"train", "validation", "test"}
    assert len(set(zip(study.groups, study.splits, strict=True))) == 12 or name == "leaky"
    recording = read_recording(trained / "ecgs/sim003")
    inputs = study.inputs(recording.signal.T, recording.fs, recording.leads)
    assert list(inputs) == study.input_names
    np.testing.assert_array_equal(inputs, study.X[study.records == "sim003"])


def test_a_model_whose_inputs_have_other_names_is_refused(trained, tmp_path):
    predictor, metadata, _ = read_model(trained / "data/models/beats/backprop.safetensors")
    write_model(tmp_path / "model", predictor, metadata | {"input_names": metadata["input_names"][::-1]})
    with pytest.raises(InputError, match="expects the input"):
        load_model(tmp_path / "model").predict_signal(read_recording(trained / "ecgs/sim003").signal[0], 250)


def test_a_model_of_folds_is_calibrated_on_the_patients_that_each_held_out(trained):
    with chdir(trained):
        data = Dataset.open("beats")
        _, held_out = fit_on_folds(data, 2, [BackpropClassifier(epochs=2)], 1, lambda done, total: None)
    assert set(held_out.records) == set(data.records.index[data.records["split"] != "test"])
    known = ~held_out.missed & held_out.positive.any(axis=1)
    np.testing.assert_allclose(
        held_out.probabilities[known].mean(axis=0), held_out.positive[known].mean(axis=0), atol=2e-3
    )
