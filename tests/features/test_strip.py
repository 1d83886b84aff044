import numpy as np
import pytest
from scipy.signal import resample_poly

from ecgpipe.features.found import Found, find_beats
from ecgpipe.features.preprocessing import Preprocessing
from ecgpipe.features.record_inputs import record_features, window_features
from ecgpipe.features.strip import masked
from ecgpipe.features.strip.intervals import sample_entropy
from ecgpipe.records.simulate import Conditions, simulate

STRIP = Preprocessing(("strip",), None, (-0.3, 0.5), True, "records")
NOTHING = np.empty((0, 2), np.int64)


def named(found):
    values, names = record_features(found, STRIP)
    return dict(zip(names, values[0], strict=True))


def simulated(seconds=30, fs=300, seed=1, **conditions):
    return find_beats(
        simulate(seconds, fs, seed=seed, conditions=Conditions(**conditions))[0].signal[:1], fs, STRIP
    )


def drawn(intervals, fs=250, p_lead_s=0.16, width_s=0.012):
    """Gaussian P and R waves at the given intervals."""
    beats = 1 + np.append(0, np.cumsum(intervals))
    lags = np.arange((beats[-1] + 1) * fs)[:, None] / fs - beats
    waves = np.exp(-0.5 * (lags / width_s) ** 2) + 0.15 * np.exp(-0.5 * ((lags + p_lead_s) / 0.02) ** 2)
    return Found(waves.sum(axis=1, dtype=np.float32)[None], fs, np.rint(beats * fs).astype(int), NOTHING)


def test_masked_statistics_agree_with_numpy():
    rng = np.random.default_rng(0)
    values, chosen = rng.normal(size=(6, 11)), rng.random((6, 11)) < 0.6
    chosen[0] = False
    levels, top = masked.quantiles(values, chosen, 0, 0.3, 1), masked.largest(values, chosen, 2)
    assert not levels[:, 0].any() and not top[:, 0].any() and masked.mean(values, chosen)[0] == 0
    for row in range(1, 6):
        own = values[row, chosen[row]]
        assert levels[:, row, 0] == pytest.approx(np.quantile(own, [0, 0.3, 1]), abs=1e-6)
        assert top[:, row, 0] == pytest.approx(sorted([*own, 0, 0], reverse=True)[:2])
        assert masked.mean(values, chosen)[row, 0] == pytest.approx(own.mean(), abs=1e-6)


def test_sample_entropy_is_zero_for_a_pattern_and_high_for_chance():
    rr = np.array([np.tile([0, 0.4], 50), np.random.default_rng(0).choice([0, 0.4, 0.8, 1.2], 100)])
    pattern, chance = sample_entropy(rr, np.ones(rr.shape, bool), 0.06)[:, 0]
    assert pattern == pytest.approx(0, abs=0.03)
    assert chance == pytest.approx(np.log(4), abs=0.15)


def test_one_premature_beat_by_hand():
    inputs = named(drawn([0.8] * 10 + [0.6, 1.0] + [0.8] * 10))
    for name, ratio in (("rr_drop_1", 0.8 / 0.6), ("rr_rebound_1", 1 / 0.6), ("early_with_pause_1", 1 / 0.8)):
        assert inputs[name] == pytest.approx(np.arcsinh(np.log(ratio) / 0.05), abs=0.01)
    assert inputs["nn_median"] == pytest.approx(np.log(0.8), abs=1e-3)
    assert inputs["nn_step_50"] == pytest.approx(np.log(0.01), abs=0.01)
    assert inputs["early_with_pause_2"] == pytest.approx(0, abs=0.01)
    assert inputs["rr_autocorrelation"] < -0.4


def test_beats_are_timed_more_finely_than_they_are_sampled():
    """At 100 Hz, a steady 0.605 s is sampled as 0.60 and 0.61 s in turn, a change of 1.7%."""
    inputs = named(drawn([0.605] * 30, fs=100))
    assert np.exp(inputs["nn_step_100"]) - 0.01 < 0.002


def test_the_waves_are_measured_in_seconds():
    usual, late, wide = (
        named(drawn([1.0] * 12, **own)) for own in ({}, {"p_lead_s": 0.26}, {"width_s": 0.03})
    )
    assert late["p_to_qrs"] - usual["p_to_qrs"] == pytest.approx(0.1, abs=0.005)
    assert usual["p_to_qrs_long"] < 0.2 < 0.9 < late["p_to_qrs_long"]
    # The squared slope of a Gaussian holds 98% of its sum within 2.22 deviations of the middle.
    assert np.exp(wide["qrs_span"]) - 0.01 == pytest.approx(2 * 2.22 * 0.03, abs=0.01)
    assert usual["qrs_wide"] < 0.1 < 0.8 < wide["qrs_wide"]


def test_an_unreadable_stretch_gives_no_interval():
    found = drawn([0.8] * 8 + [0.4, 2.4] + [0.8] * 8)
    span = np.array([[found.peaks[8] + 50, found.peaks[10] - 50]])
    inputs = named(Found(found.signal, found.fs, found.peaks, span))
    assert inputs["rr_step_100"] == pytest.approx(np.log(0.01), abs=0.01)
    assert inputs["unreadable_share"] ** 2 == pytest.approx(600 / found.signal.shape[1])


@pytest.mark.parametrize(
    ("conditions", "name"),
    [
        ({"fibrillation": True}, "irregular_without_p"),
        ({"ventricular_share": 0.15}, "ventricular_evidence"),
        ({"ventricular_share": 0.15}, "odd_beat_twin"),
        ({"atrial_share": 0.15}, "rr_drop_1"),
        ({"heart_rate": 120}, "tachycardia"),
        ({"heart_rate": 42}, "bradycardia"),
        ({"noise_mv": 0.1}, "fast_noise_90"),
    ],
)
def test_each_simulated_condition_raises_its_own_input(conditions, name):
    assert named(simulated(**conditions))[name] > named(simulated())[name] + 0.5


@pytest.mark.parametrize(("gain", "offset"), [(-1, 0), (1e-3, 0), (-2000, 30000)])
def test_scale_polarity_and_offset_do_not_matter(gain, offset):
    found = simulated(ventricular_share=0.1)
    changed = find_beats(found.signal * gain + offset, found.fs, STRIP)
    assert named(changed) == pytest.approx(named(found), abs=0.01)


@pytest.mark.parametrize("fs", [100, 250])
def test_the_rate_hardly_matters(fs):
    found = simulated(fs=1000, fibrillation=True)
    slower = named(find_beats(resample_poly(found.signal, fs, 1000, axis=1), fs, STRIP))
    changes = np.abs(np.subtract(list(slower.values()), list(named(found).values())))
    assert np.quantile(changes, 0.9) < 0.05


def test_windows_in_a_batch_give_what_each_gives_alone():
    found = simulated(200, ventricular_share=0.1)
    edges = (found.peaks[:-1] + found.peaks[1:])[[0, 30, 60, 61, 100, 130]] // 2
    windows = np.column_stack([edges[:-1], edges[1:]])
    found = Found(found.signal, found.fs, found.peaks, np.array([[edges[1] - 600, edges[1] + 900]]))
    together, _ = window_features(found, STRIP, windows)
    alone = np.vstack([window_features(found, STRIP, window[None])[0] for window in windows])
    assert together == pytest.approx(alone, abs=1e-3)
    # A window's first and last beats can see a little of the signal outside it.
    assert together[3] == pytest.approx(record_features(found.between(*windows[3]), STRIP)[0][0], abs=0.3)


def test_a_long_record_reads_like_its_strips():
    rhythm = [0.8] * 17 + [0.6, 1.0] + [0.8] * 16
    short, long = named(drawn(rhythm)), named(drawn([*rhythm, 0.8, 0.8] * 4))
    assert long["early_with_pause_1"] == pytest.approx(short["early_with_pause_1"], abs=0.01)
    assert long["early_with_pause_2"] == pytest.approx(0, abs=0.01)
