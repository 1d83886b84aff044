from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ecgpipe.features.augment import replays
from ecgpipe.features.beat_inputs import beat_features
from ecgpipe.features.found import Found, find_beats
from ecgpipe.features.preprocessing import Preprocessing
from ecgpipe.features.rhythm import intervals, rhythm_features
from ecgpipe.features.scripts import ATRIAL, NORMAL, RHYTHMS, VENTRICULAR, write_script
from ecgpipe.learners.selection import choose_inputs
from ecgpipe.records.simulate import Conditions, simulate

NO_SPANS = np.empty((0, 2), int)
RELATIVE = Preprocessing(("rhythm", "shape"), None, (-0.3, 0.5), True)
EVERYTHING = replace(RELATIVE, representation=("rhythm", "shape", "waves", "spectrum"))
ECTOPIC = Conditions(atrial_share=0.1, ventricular_share=0.1)


def table(signal, fs, peaks, preprocessing=RELATIVE):
    values, names = beat_features(Found(signal, fs, peaks, NO_SPANS), preprocessing)
    return pd.DataFrame(values, columns=names)


def patient(conditions=ECTOPIC, fs=360, seed=0):
    recording, reference = simulate(80, fs, seed=seed, leads=["II"], conditions=conditions)
    return recording.signal, reference


def test_a_premature_beat_and_its_pause_are_measured_against_the_local_rhythm():
    peaks = np.cumsum([100] * 30 + [60, 140] + [100] * 30)
    found = rhythm_features(intervals(peaks, 100, NO_SPANS))
    assert np.exp([found["rr_before"][30], found["rr_after"][30], found["rr_before"][10]]) == pytest.approx(
        [0.6, 1.4, 1]
    )


def test_bigeminy_is_judged_against_its_mean_interval():
    found = rhythm_features(intervals(np.cumsum([60, 140] * 30), 100, NO_SPANS))
    assert np.exp(found["rr_before"][20:22]) == pytest.approx([0.6, 1.4])


def test_noise_beside_a_beat_does_not_make_it_premature():
    peaks = np.sort(np.append(np.arange(100, 4000, 100), 1975))
    found = rhythm_features(intervals(peaks, 100, np.array([[1950, 1990]])))
    assert np.abs(found["rr_before"]).max() < 1e-5


def test_relative_features_ignore_polarity_scale_and_offset():
    signal, reference = patient()
    expected = table(signal, 360, reference.samples)
    np.testing.assert_allclose(table(512 - 1000 * signal, 360, reference.samples), expected, atol=0.02)


def test_the_dominant_beat_is_the_normal_one_where_most_beats_are_ventricular():
    width = np.where(np.arange(90) % 3 == 0, 0.012, 0.04)
    peaks = np.cumsum(np.where(width < 0.02, 300, 130))
    seconds = np.arange(peaks[-1] + 200) / 250
    signal = sum(
        np.sign(0.02 - w) * np.exp(-(((seconds - p / 250) / w) ** 2))
        for p, w in zip(peaks, width, strict=True)
    )
    match = table(signal[None].astype(np.float32), 250, peaks)["qrs_match"]
    assert (match[width < 0.02] > 0.99).all()
    assert (match[width > 0.02] < 0.5).all()


def test_ventricular_beats_are_wider_and_lack_the_p_wave():
    signal, reference = patient()
    means = table(signal, 360, reference.samples).groupby(reference.symbols).mean()
    assert means.loc["V", "qrs_width"] > means.loc["N", "qrs_width"] + 0.2
    assert means.loc["N", "p_match"] > 0.8 > means.loc["V", "p_match"]


def test_st_level_and_q_depth_follow_the_disease():
    def measured(**disease):
        signal, reference = patient(Conditions(**disease))
        return table(signal, 360, reference.samples, EVERYTHING).median()

    healthy = measured()
    assert measured(st_shift_mv=0.2)["st_at_60_ms"] > healthy["st_at_60_ms"] + 0.5
    assert measured(q_wave_mv=0.4)["q_depth"] > healthy["q_depth"] + 0.5


def test_the_spectrum_shows_hum_in_its_band():
    signal, reference = patient()
    hum = (0.05 * np.sin(2 * np.pi * 50 * np.arange(signal.shape[1]) / 360)).astype(np.float32)
    before, after = (
        table(each, 360, reference.samples, EVERYTHING).median() for each in (signal, signal + hum)
    )
    assert (after - before).filter(like="st_t_").idxmax() == "st_t_45_to_55_hz"


def test_a_signal_of_unknown_unit_is_scaled_to_its_own_beats():
    signal, _ = patient()
    unitless = replace(EVERYTHING, in_millivolts=False)
    small, large = (find_beats(each, 360, unitless) for each in (signal, 700 * signal))
    np.testing.assert_allclose(small.signal, large.signal, atol=1e-4)


@given(st.integers(0, 999), st.integers(1, 12), st.sampled_from([0, 1e-6, 1, 1e6]), st.booleans())
def test_features_are_finite_whatever_the_signal(seed, beats, scale, gap):
    rng = np.random.default_rng(seed)
    signal = (scale * rng.normal(size=(1, 1500))).astype(np.float32)
    if gap:
        signal[0, 300:900] = np.nan
    peaks = np.sort(rng.choice(1500, beats, replace=False))
    assert np.isfinite(table(signal, 250, peaks, EVERYTHING)).all(axis=None)


@pytest.mark.parametrize("seed", range(5))
def test_scripts_have_the_rhythm_that_they_name(seed):
    scripts = {name: write_script(name, 0.8, 120, np.random.default_rng(seed)) for name in RHYTHMS}
    assert all(
        set(scripts[name].kinds) == {NORMAL} for name in ("sinus_arrhythmia", "changing_rate", "block")
    )
    assert set(scripts["ventricular_ectopy"].kinds) == {NORMAL, VENTRICULAR}
    for atrial in (scripts["atrial_ectopy"], scripts["atrial_runs"], scripts["atrial_tachycardia"]):
        assert atrial.gaps[atrial.kinds == ATRIAL].mean() < 0.9 * atrial.gaps[atrial.kinds == NORMAL].mean()
    changing = np.log(scripts["changing_rate"].gaps)
    assert np.ptp(changing) > 0.15 > np.abs(np.diff(changing)).max()
    assert scripts["fibrillation"].fibrillating.all()


def test_replayed_beats_are_where_their_labels_say():
    signal, reference = patient(Conditions(ventricular_share=0.1))
    kinds = np.where(reference.symbols == "V", VENTRICULAR, NORMAL)
    wanted = [(name, 60) for name in RHYTHMS]
    made = list(replays(signal, 360, reference.samples, kinds, wanted, np.random.default_rng(0)))
    assert [len(replay.peaks) for replay in made] == [60] * len(RHYTHMS)
    for replay in made:
        detected = find_beats(replay.signal, 250, RELATIVE).peaks
        offsets = np.abs(detected[:, None] - replay.peaks).min(axis=0)
        # A widened beat has another form, and so its peak lies elsewhere in its QRS complex.
        assert np.median(offsets[replay.kinds != VENTRICULAR]) <= 3 and np.quantile(offsets, 0.9) <= 15


def test_projection_is_forward_selection_of_a_ridge_regression():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 10)) @ (np.eye(10) + 0.4 * rng.normal(size=(10, 10)))
    y = (X[:, 2] - X[:, 7] + rng.normal(size=400) > 0).astype(int)
    scaled, target, chosen = (X - X.mean(0)) / X.std(0), y - y.mean(), []

    def explained(columns):
        moments = scaled[:, columns].T @ target / 400
        return moments @ np.linalg.solve(
            scaled[:, columns].T @ scaled[:, columns] / 400 + 0.5 * np.eye(len(columns)), moments
        )

    for _ in range(4):
        chosen.append(max(set(range(10)) - set(chosen), key=lambda column: explained([*chosen, column])))
    assert list(choose_inputs(X, y, 4)) == sorted(chosen)
