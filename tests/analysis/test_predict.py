import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import wfdb
from typer.testing import CliRunner

from ecgpipe import InputError, load_model
from ecgpipe.analysis import stretches
from ecgpipe.beats.matching import match_beats
from ecgpipe.cli import app
from ecgpipe.records import wfdb_files
from ecgpipe.records.simulate import Conditions, simulate
from tests.analysis.signals import with_pause

RECORDING, REFERENCE = simulate(60, 250, conditions=Conditions(ventricular_share=0.12))
SIGNAL = RECORDING.signal[0]


def predict(*arguments):
    return CliRunner().invoke(app, ["predict", *map(str, arguments)], catch_exceptions=False)


def save(path, signal=SIGNAL, column="ecg_mV"):
    path.parent.mkdir(exist_ok=True)
    pd.DataFrame({"time_s": np.arange(len(signal)) / 250, column: signal}).to_csv(path, index=False)
    return path


def test_the_outputs_agree_with_each_other_and_with_python(tmp_path):
    result = predict(save(tmp_path / "my ecg é.csv"), "--out", tmp_path / "out")
    folder = tmp_path / "out/my ecg é"
    beats, summary = (
        pd.read_csv(folder / "beats.csv"),
        json.loads((folder / "summary.json").read_text("utf-8")),
    )
    assert result.exit_code == 0
    assert list(beats) == ["sample", "time_s", "label", "p_N", "p_S", "p_V", "p_F"]
    pd.testing.assert_frame_equal(beats, load_model().predict_signal(SIGNAL, 250), atol=2e-4)
    assert list(beats["label"]) == list(REFERENCE.symbols)
    marks = wfdb.read_annotations(folder / "my_ecg__.ann")
    assert (list(marks.sample), marks.symbol) == (list(beats["sample"]), list(beats["label"]))
    assert summary["duration_s"] == 60
    assert summary["heart_rate_bpm"] == pytest.approx(60 * 250 / np.diff(REFERENCE.samples).mean(), abs=0.2)
    assert summary["class_counts"]["V"] == (REFERENCE.symbols == "V").sum()
    assert (folder / "report.html").read_text("utf-8").count("diagnosis") == 1


@pytest.mark.parametrize("piece_s", [20, 7200])
def test_a_recording_that_stays_on_disk_gives_the_same_files(tmp_path, monkeypatch, piece_s):
    monkeypatch.setattr(stretches, "_PIECE_S", piece_s)
    np.rint(SIGNAL * 200).astype("<i2").tofile(tmp_path / "r.dat")
    (tmp_path / "r.hea").write_text(f"r 1 250 {len(SIGNAL)}\nr.dat 16 200/mV 16 0 0 0 0 II\n")
    written = []
    for long_from in (10**9, 1):
        monkeypatch.setattr(wfdb_files, "LONG_FROM", long_from)
        assert predict(tmp_path / "r.hea", "--out", tmp_path / str(long_from)).exit_code == 0
        written.append({file.name: file.read_bytes() for file in (tmp_path / f"{long_from}/r").iterdir()})
    assert written[0] == written[1]


def test_a_bad_file_is_reported_and_the_rest_go_on(tmp_path):
    (tmp_path / "empty.csv").touch()
    noise = save(tmp_path / "noise.csv", np.random.default_rng(0).normal(size=9000))
    result = predict(
        tmp_path / "empty.csv",
        noise,
        tmp_path / "absent",
        save(tmp_path / "good.csv"),
        "--out",
        tmp_path / "out",
    )
    assert result.exit_code == 1
    for line, cause in zip(
        result.stderr.splitlines(), ["is empty", "holds no ECG", "does not exist"], strict=True
    ):
        assert cause in line
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["good", "recordings.csv"]
    table = pd.read_csv(tmp_path / "out/recordings.csv")
    assert list(table["status"]) == ["refused", "refused", "refused", "analysed"]
    assert "holds no ECG" in table["reason"][1]


def test_inputs_with_one_stem_never_overwrite_each_other(tmp_path):
    first, second = save(tmp_path / "a/ecg.csv"), save(tmp_path / "b/ecg.csv", SIGNAL[:5000])
    for batch in ([first, second], [second], [first]):
        predict(*batch, "--out", tmp_path / "out")
    durations = {
        p.parent.name: json.loads(p.read_text())["duration_s"] for p in tmp_path.glob("out/*/summary.json")
    }
    assert durations == {"ecg": 60, "ecg-2": 20}


def test_a_folder_gives_one_table_whatever_the_cores_and_its_own_results_are_no_input(tmp_path):
    save(tmp_path / "ecgs/=a.csv")
    save(tmp_path / "ecgs/b.csv", SIGNAL[:5000])
    tables = []
    for jobs in (1, 2):
        assert predict(tmp_path / "ecgs", "--out", tmp_path / "ecgs/out", "-j", jobs).exit_code == 0
        tables.append((tmp_path / "ecgs/out/recordings.csv").read_text())
    assert tables[0] == tables[1]
    table = pd.read_csv(tmp_path / "ecgs/out/recordings.csv")
    assert (list(table["duration_s"]), list(table["results"])) == ([60, 20], ["'=a", "b"])
    predict(save(tmp_path / "later.csv"), "--out", tmp_path / "ecgs/out")
    assert list(pd.read_csv(tmp_path / "ecgs/out/recordings.csv")["results"]) == ["'=a", "b", "later"]
    (tmp_path / "none").mkdir()
    assert "holds no recordings" in predict(tmp_path / "none", "--out", tmp_path / "out").stderr


def test_results_of_other_options_or_an_older_input_are_moved_aside_aloud(tmp_path):
    file, out = save(tmp_path / "ecg.csv"), tmp_path / "out"
    out.mkdir()
    (out / "recordings.csv").write_text("mine")
    assert "table's name" in predict(file, "--out", out).stdout
    assert "moved" not in predict(file, "--out", out).stdout
    assert "are still in" in predict(file, "--out", out, "--lead", "mistyped").stdout
    assert "moved" in predict(file, "--out", out, "--fs", 250).stdout
    assert "moved" in predict(save(file, SIGNAL[:5000]), "--out", out, "--fs", 250).stdout
    file.write_text("")
    assert "moved" in predict(file, "--out", out).stdout
    assert not (out / "ecg").exists()
    kept = [json.loads(path.read_text())["duration_s"] for path in sorted(out.glob("earlier/*/summary.json"))]
    assert kept == [60, 60, 20]
    assert (out / "earlier/1-recordings.csv").read_text() == "mine"
    assert list(pd.read_csv(out / "recordings.csv")["status"]) == ["refused"]


def test_findings_lead_the_console_line_and_are_written_as_rhythm_marks(tmp_path):
    result = predict(save(tmp_path / "pause.csv", with_pause(5)[0]), "--out", tmp_path / "out")
    assert result.stdout.startswith(f"{tmp_path / 'pause.csv'}: pause of")
    (pause,) = json.loads((tmp_path / "out/pause/summary.json").read_text())["findings"]
    marks = wfdb.read_annotations(tmp_path / "out/pause/pause.ann")
    rhythms = [
        (at, note)
        for at, symbol, note in zip(marks.sample, marks.symbol, marks.notes, strict=True)
        if symbol == "+"
    ]
    assert rhythms == [
        (0, "(N"),
        (round(pause["start_s"] * 250), "(ASYS"),
        (round(pause["end_s"] * 250), "(N"),
    ]


@pytest.mark.parametrize("fault", ["noise", "lead-off", "gap"])
def test_a_bad_stretch_is_unreadable_and_makes_no_disease(fault):
    signal = simulate(60, 250, seed=3)[0].signal[0]
    signal[5000:7500] = {
        "noise": np.random.default_rng(0).normal(0, 1.5, 2500),
        "lead-off": 4.0,
        "gap": np.nan,
    }[fault]
    table = load_model().predict_signal(signal, 250)
    inside = table["sample"].between(5000, 7500)
    assert set(table["label"][inside]) <= {"unreadable"}
    assert table["p_N"][inside].isna().all()
    assert set(table["label"][~inside]) - {"unreadable"} == {"N"}


def test_short_bursts_of_noise_are_not_called_ventricular():
    signal, rng = simulate(120, 250, seed=3)[0].signal[0], np.random.default_rng(0)
    for start in range(1000, 29_000, 2000):
        signal[start : start + 250] += rng.normal(0, 0.35 * np.ptp(signal[:500]), 250)
    labels = load_model().predict_signal(signal, 250)["label"]
    assert set(labels) == {"N", "unreadable"}
    assert (labels == "N").mean() > 0.6


def test_a_dead_first_lead_gives_way_to_the_second():
    model = load_model()
    both = model.predict_signal(np.column_stack([np.zeros_like(SIGNAL), SIGNAL]), 250)
    pd.testing.assert_frame_equal(both, model.predict_signal(SIGNAL.tolist(), 250))


def test_a_model_refuses_what_lacks_its_leads_or_units(trained, tmp_path):
    path = trained / "data/models/records/champion.safetensors"
    result = predict(save(tmp_path / "one.csv", column="II (mV)"), "--out", tmp_path, "--model", path)
    assert (result.exit_code, "lacks the lead V2" in result.stderr) == (1, True)
    model = load_model(path)
    with pytest.raises(InputError, match="amplitudes in mV"):
        model.predict_signal(RECORDING.signal, 250, unit=None)
    with pytest.raises(InputError, match="no ECG can be read in: V2"):
        model.predict_signal(RECORDING.signal * [[1], [0]], 250)
    swapped = model.predict_signal(RECORDING.signal[::-1] * 1000, 250, leads=["v2", "Lead II"], unit="µV")
    pd.testing.assert_frame_equal(swapped, model.predict_signal(RECORDING.signal, 250), atol=1e-3)


def test_a_model_of_whole_records_gives_a_verdict(trained, tmp_path):
    predict(
        trained / "ecgs/sim001",
        "--out",
        tmp_path,
        "--model",
        trained / "data/models/records/champion.safetensors",
    )
    summary = json.loads((tmp_path / "sim001/summary.json").read_text())
    means = pd.read_csv(tmp_path / "sim001/beats.csv").filter(like="p_").mean()
    assert f"p_{summary['verdict']}" == means.idxmax()
    assert summary["model"]["simulated"]


def test_every_export_gives_the_expected_beats_and_no_personal_details(recordings, tmp_path):
    expected = pd.read_csv(recordings / "expected.csv")
    files = [path for path in recordings.iterdir() if path.name not in ("README.md", "expected.csv")]
    assert len(files) >= 9
    for file in files:
        assert predict(file, "--out", tmp_path, *(["--fs", 250] * ("no_rate" in file.name))).exit_code == 0
        beats = pd.read_csv(tmp_path / file.stem / "beats.csv")
        partner = match_beats(beats["time_s"] * 1000, expected["time_s"] * 1000, 1000)
        assert (partner[1:-1] >= 0).all()
        assert set(range(1, len(expected) - 1)) <= set(partner)
        called, truly = beats["label"] == "V", (partner >= 0) & (expected["label"].to_numpy()[partner] == "V")
        assert (called & truly).sum() >= 7, file.name
        assert (called & ~truly).sum() <= 1, file.name
        for output in (tmp_path / file.stem).iterdir():
            assert not any(
                detail in output.read_bytes() for detail in (b"Test Person", b"1, 1970", b"01.1970")
            )


@pytest.mark.parametrize(
    ("module", "slow"),
    [
        ("ecgpipe.cli", {"numpy", "pydantic", "dvc"}),
        ("ecgpipe.analysis.model, ecgpipe.analysis.batch", {"sklearn", "pandas", "wfdb"}),
    ],
)
def test_commands_import_nothing_slow_that_they_do_not_need(module, slow):
    loaded = subprocess.check_output(
        [sys.executable, "-c", f"import sys, {module}; print(*sys.modules)"], text=True
    )
    assert slow.isdisjoint(loaded.split())
