import json

import numpy as np
import pandas as pd
import pytest

from ecgpipe import InputError, analyse, load_model
from ecgpipe.analysis import stretches
from ecgpipe.analysis.episodes import Rule
from ecgpipe.analysis.findings import rhythm_marks
from ecgpipe.analysis.measures import LabelledBeats, ectopy, heart_rates, variability
from ecgpipe.features.standard_leads import TWELVE_LEADS
from ecgpipe.records.read import read_recording
from ecgpipe.records.simulate import simulate
from ecgpipe.records.wfdb_files import read_reference_beats
from tests.analysis.signals import FS, fibrillation, sinus, with_pause
from tests.conftest import shared_folder

VENTRICULAR = "ventricular_tachyarrhythmia"


def kinds(analysis):
    return [finding["kind"] for finding in analysis.summary["findings"]]


def span(analysis, kind):
    (finding,) = [each for each in analysis.summary["findings"] if each["kind"] == kind]
    return finding["start_s"], finding["end_s"]


def test_a_healthy_heart_has_no_findings_and_the_beats_of_the_beat_model():
    signal = sinus(ventricular_share=0.1, atrial_share=0.1)[0].signal[0]
    analysis = analyse(signal, FS)
    assert kinds(analysis) == []
    pd.testing.assert_frame_equal(analysis.beats, load_model().predict_signal(signal, FS))
    assert json.loads(json.dumps(analysis.summary, allow_nan=False)) == analysis.summary
    assert sum(analysis.summary["rhythm"]["shares"].values()) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("seconds", [10, 90])
@pytest.mark.parametrize(
    ("kind", "conditions"),
    [
        ("tachycardia", {"rate": 125}),
        ("bradycardia", {"rate": 42}),
        ("wide_qrs", {"qrs_stretch": 2.4}),
        ("atrial_fibrillation", {"fibrillation": True, "rate": 80}),
    ],
)
def test_a_steady_finding_spans_the_recording(kind, conditions, seconds):
    analysis = analyse(sinus(seconds, **conditions)[0].signal[0], FS)
    assert kinds(analysis) == [kind]
    assert span(analysis, kind) == (0, seconds)
    assert "normal" not in analysis.summary["headline"]


def test_fibrillation_with_no_beats_is_a_finding_and_noise_is_none():
    analysis = analyse(fibrillation(20), FS)
    assert (kinds(analysis), span(analysis, VENTRICULAR)) == ([VENTRICULAR], (0, 20))
    assert (analysis.summary["class_counts"]["N"], analysis.summary["rhythm"]["label"]) == (0, "other")
    white = np.random.default_rng(0).normal(size=60 * FS)
    for noise in (white, white.cumsum(), np.zeros(5000), np.full(5000, np.nan), white[:100], white[:1]):
        assert analyse(noise, FS).summary["headline"] == "no readable ECG"


def test_a_short_episode_keeps_a_long_recording_from_being_called_normal():
    signal = sinus(300)[0].signal[0]
    signal[100 * FS : 115 * FS] = fibrillation(15)
    signal[200 * FS] = 1e25  # One absurd sample must not hide it.
    analysis = analyse(signal, FS)
    assert span(analysis, VENTRICULAR) == pytest.approx((100, 115), abs=2)
    assert analysis.summary["rhythm"]["label"] != "normal"
    assert "N" not in set(analysis.beats["label"][analysis.beats["time_s"].between(101, 114)])


def test_a_pause_counts_only_if_no_lead_goes_on_beating():
    both = with_pause(5)
    analysis = analyse(both, FS)
    assert kinds(analysis) == ["pause"]
    assert analysis.summary["longest_interval_s"] == pytest.approx(5 + 60 / 70, abs=0.1)
    one = sinus(300)[0].signal
    one[0, 30 * FS : 36 * FS] = np.random.default_rng(0).normal(0, 0.01, 6 * FS)
    assert (kinds(analyse(one[0], FS)), kinds(analyse(one, FS))) == (["pause"], [])


def test_another_lead_stands_in_where_the_first_is_lost():
    recording, reference = sinus(300)
    recording.signal[0, 100 * FS : 120 * FS] = np.nan
    summary = analyse(recording.signal, FS, recording.leads).summary
    assert summary["leads"] == ["II"]
    assert summary["class_counts"]["N"] == pytest.approx(len(reference.samples), abs=2)
    assert summary["unreadable_s"] < 2


def test_a_recording_read_in_pieces_gives_the_same_beats_and_findings(monkeypatch):
    signal = sinus(400, ventricular_share=0.05)[0].signal[0]
    signal[110 * FS : 130 * FS] = fibrillation(20)
    whole = analyse(signal, FS)
    monkeypatch.setattr(stretches, "_PIECE_S", 120)
    pieces = analyse(signal, FS)
    assert pieces.summary["findings"] == whole.summary["findings"]
    ours, theirs = (each.beats[~each.beats["time_s"].between(110, 130)] for each in (pieces, whole))
    np.testing.assert_allclose(ours["sample"], theirs["sample"], atol=1)
    assert np.mean(ours["label"].to_numpy() == theirs["label"].to_numpy()) > 0.99


def test_twelve_leads_give_a_diagnosis_or_the_reason_for_none():
    table = pd.DataFrame(simulate(10, FS, leads=TWELVE_LEADS)[0].signal.T, columns=TWELVE_LEADS)
    assert list(analyse(table, FS).summary["diagnosis"]) == ["NORM", "MI", "STTC", "CD", "HYP"]
    assert analyse(table.drop(columns=["III", "aVR", "aVL", "aVF"]) * 1000, FS, unit="uV").summary[
        "diagnosis"
    ]
    for signal, unit, reason in ((-table, "mV", "inverted"), (table, "uV", "unit"), (table, None, "unit")):
        summary = analyse(signal, FS, unit=unit).summary
        assert (summary["diagnosis"], reason in summary["diagnosis_withheld"]) == (None, True)
        assert summary["class_counts"]["N"] > 5
    assert analyse(table[["I", "II"]], FS).summary["diagnosis_withheld"] is None


def test_measures_of_a_hand_computed_series():
    times = np.cumsum([0, 1, 0.9, 1.1, 0.5, 0.5, 1, 1, 0.4, 0.4, 0.4, 2, 5, 1])
    gap = np.array([[1100, 1200]])  # It lies in the interval of 5 s.
    beats = LabelledBeats(np.rint(times * 100).astype(int), np.array(list("NNNNVVNNSSSNNN")), 100, gap, 16)
    assert variability(beats) == {"sdnn_ms": 70.7, "rmssd_ms": 158.1}
    assert ectopy(beats)["V"] == {"burden": round(2 / 14, 5), "couplets": 1, "runs": 0, "longest_run": 2}
    assert ectopy(beats)["S"] == {"burden": round(3 / 14, 5), "couplets": 0, "runs": 1, "longest_run": 3}
    rates = heart_rates(beats, [])
    assert (rates["heart_rate_bpm"], rates["longest_interval_s"]) == (round(60 * 12 / 10.2, 1), 2)


def test_an_episode_needs_seconds_that_are_sure():
    probabilities = np.array([0, 0.5, 0.9, 0.9, 0.5, 0, 0.5, 0.9, 0.5, 0])
    assert Rule(0.4, 0.8, 2).spans(probabilities).tolist() == [[1, 5]]
    assert Rule(0.4, 0.8, 1, sure_share=0.6).spans(probabilities).tolist() == []


def test_the_gravest_finding_names_the_rhythm():
    findings = [{"kind": "wide_qrs", "start_s": 0, "end_s": 8}, {"kind": "pause", "start_s": 2, "end_s": 5}]
    assert rhythm_marks(findings, 10, 100) == [(0, "(WIDE"), (20, "(ASYS"), (50, "(WIDE"), (80, "(N")]


def test_variability_agrees_with_neurokit_on_the_reference_beats(mirror):
    neurokit2 = pytest.importorskip("neurokit2")
    path = mirror / "mitdb/1.0.0/115.hea"  # Every beat is normal.
    recording, reference = read_recording(path), read_reference_beats(path)
    theirs = neurokit2.hrv_time(reference.samples, sampling_rate=recording.fs).iloc[0]
    summary = analyse(recording.signal, recording.fs, recording.leads).summary
    assert summary["sdnn_ms"] == pytest.approx(theirs["HRV_SDNN"], rel=0.02)
    assert summary["rmssd_ms"] == pytest.approx(theirs["HRV_RMSSD"], rel=0.03)
    assert summary["heart_rate_bpm"] == pytest.approx(60_000 / theirs["HRV_MeanNN"], abs=0.1)


@pytest.mark.parametrize(
    ("name", "findings", "counts"),
    [
        ("vt_alone", {VENTRICULAR: (0, 30)}, {"V": 84}),
        ("pause", {"pause": (29.6, 34.6)}, {"N": 74}),
        ("standstill", {"pause": (29.6, 49.6)}, {"N": 74}),
        ("speed_up", {"tachycardia": (117, 144)}, {"N": 372}),
        ("hum", {}, {"N": 63}),
        ("calibration_pulse", {}, {"N": 11}),
        ("narrow_fast", {"tachycardia": (0, 30)}, {"N": 106}),
    ],
)
def test_hard_signals(name, findings, counts):
    recording = read_recording(shared_folder("hard-signals") / name)
    analysis = analyse(recording.signal, recording.fs)
    assert kinds(analysis) == list(findings)
    for kind, seconds in findings.items():
        assert span(analysis, kind) == pytest.approx(seconds, abs=0.1 if kind == "pause" else 2)
    assert analysis.beats["label"].value_counts().to_dict() == counts


def test_a_long_tachycardia_within_a_recording():
    recording = read_recording(shared_folder("hard-signals") / "vt_within")
    analysis = analyse(recording.signal, recording.fs)
    assert span(analysis, VENTRICULAR) == pytest.approx((120, 360), abs=0.6)
    inside = analysis.beats["time_s"].between(120, 359.6)
    assert set(analysis.beats["label"][inside]) == {"V"}
    assert (analysis.beats["label"][~inside] == "N").mean() > 0.7


@pytest.mark.parametrize(("record", "rate"), [("106", 190), ("208", 140), ("215", 170)])
def test_other_patients_beats_repeated_are_ventricular_only_if_they_are_wide(mirror, record, rate):
    path = mirror / f"mitdb/1.0.0/{record}.hea"
    recording, reference = read_recording(path), read_reference_beats(path)
    lead, length = recording.signal[0], round(360 * 60 / rate)
    for symbol in "VN":
        start = reference.samples[reference.symbols == symbol][10] - length // 3
        beat = lead[start : start + length]
        run = np.tile(beat - np.linspace(beat[0], beat[-1], length), 40)
        analysis = analyse(np.concatenate([lead[: 30 * 360] - np.median(lead[: 30 * 360]), run]), 360)
        assert (VENTRICULAR in kinds(analysis)) == (symbol == "V")
        if symbol == "V":
            assert set(analysis.beats["label"][analysis.beats["time_s"] > 30.5]) == {"V"}


@pytest.mark.parametrize("fs", [0, -1, 10, float("nan"), "250", None])
def test_a_bad_rate_is_refused(fs):
    with pytest.raises(InputError, match="sampling rate"):
        analyse(np.zeros(1000), fs)
