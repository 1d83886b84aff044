"""Studies of a user's own files, sound and faulty."""

from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
import wfdb
from sklearn.metrics import f1_score

from ecgpipe import InputError, load_model
from ecgpipe.pipeline.champion import champion
from ecgpipe.pipeline.compare import compare
from ecgpipe.project.init import edit_params
from ecgpipe.records.annotations import write_annotations
from ecgpipe.records.read import read_recording
from tests.projects import (
    BY_BEAT,
    BY_RECORD,
    SEVERAL_LABELS,
    make_project,
    metrics,
    prepare,
    train_in,
    write_labelled_cohort,
)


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
        champion("own")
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


def spoil(folder, count):
    """The first records become noise, then files that are cut off. All are test records."""
    np.savetxt(folder / "ecgs/noise.txt", np.random.default_rng(0).normal(size=5000))
    for number in range(1, count):
        (folder / f"ecgs/sim00{number}.dat").write_bytes(b"cut off")
    splits = ["test"] * 4 + [""] * 8
    edit_manifest(
        folder, lambda table: table.assign(file=["noise.txt", *table["file"][1:]], fs=250, split=splits)
    )


def test_unreadable_files_are_listed_and_count_against_the_score(own, capsys):
    spoil(own, 2)
    prepare(own, "own")
    train_in(own, "own", "backprop")
    assert "noise.txt: It holds no ECG" in capsys.readouterr().err
    assert list(pd.read_csv(own / "data/beats/own/set_aside.csv")["record"]) == ["noise.txt", "sim001"]
    found = metrics(own, "own", "backprop")
    assert found["test_size"] == {"patients": 4, "records": 4, "unreadable_records": 2}
    assert found["test_records"]["accuracy"] <= 0.5
    assert metrics(own, "own", "detector")["unreadable_records"] == 2
    assert list(pd.read_csv(own / "data/predictions/own/backprop.csv")["predicted"][:2]) == ["(missed)"] * 2


def test_a_study_with_many_unreadable_files_is_refused(own):
    spoil(own, 4)
    with pytest.raises(InputError, match=r"(?s)4 of the 12 records.*too many.*noise\.txt"):
        prepare(own, "own")


def test_the_order_of_columns_cannot_stand_in_for_the_label(own):
    def change(table):
        for number, name in enumerate(table["patient"]):
            recording = read_recording(own / "ecgs" / name)
            columns = pd.DataFrame(recording.signal.T, columns=recording.leads)
            columns.iloc[:, :: 1 if number % 2 else -1].to_csv(own / "ecgs" / f"{name}.csv", index=False)
        return table.assign(file=table["patient"] + ".csv", fs=250)

    edit_manifest(own, change)
    prepare(own, "own")
    assert metrics(own, "own", "detector")["leads_read"] == {"II": 12}


def test_a_class_called_unreadable_is_refused(own):
    edit_manifest(own, lambda table: table.replace("infarction", "Unreadable"))
    with pytest.raises(InputError, match="No class can be called 'Unreadable'"):
        prepare(own, "own")


def test_several_sources_share_their_people_and_are_also_scored_apart(own):
    write_labelled_cohort(own / "more", 8, seed=1)
    table = pd.read_csv(own / "more/manifest.csv").replace({"sim000x": "sim000", "normal": "Normal"})
    table.assign(split=["test"] + [""] * 7).to_csv(own / "more/manifest.csv", index=False)
    sources = {"here": dict(BY_RECORD["source"]), "there": {**BY_RECORD["source"], "watch": "more"}}
    edit_params(own, lambda params: params.update(studies={"own": {"sources": sources}}))
    prepare(own, "own")
    train_in(own, "own", "backprop")
    predictions, found = (
        pd.read_csv(own / "data/predictions/own/backprop.csv"),
        metrics(own, "own", "backprop"),
    )
    assert list(predictions.loc[predictions["patient"] == "sim000", "source"]) == ["here", "there"]
    assert list(found["test"]["per_class"]) == ["normal", "infarction"]
    for name, rows in predictions.groupby("source"):
        expected = f1_score(rows["truth"], rows["predicted"], average="macro")
        assert found["test_sources"][name]["score"] == pytest.approx(expected, abs=1e-3)


def test_an_external_source_leaves_out_the_studys_own_patients(tmp_path):
    folder = make_project(tmp_path / "project", {"own": SEVERAL_LABELS}, ["backprop"])
    path = folder / "elsewhere/labels.csv"
    pd.read_csv(path).replace("sim002x", "sim007").to_csv(path, index=False)
    prepare(folder, "own")
    train_in(folder, "own", "backprop")
    assert metrics(folder, "own", "backprop")["external"]["elsewhere"]["records"] == 3


def test_beats_beyond_the_annotations_are_no_false_detections(tmp_path):
    folder = make_project(tmp_path / "project", {"own": {"source": BY_BEAT["source"]}}, ["backprop"])
    marks = wfdb.read_annotations(folder / "ecgs/sim000.atr")
    write_annotations(
        folder / "ecgs/sim000.atr", marks.sample[10:30], marks.symbol[10:30], 250, np.empty((0, 2))
    )
    prepare(folder, "own")
    assert metrics(folder, "own", "detector")["false"] == 0
    assert not len(
        pd.read_parquet(folder / "data/splits/own/detector_errors.parquet").query("record == 'sim000'")
    )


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
