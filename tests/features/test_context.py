import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ecgpipe.features.beat_inputs import beat_features
from ecgpipe.features.found import Found
from ecgpipe.features.preprocessing import Preprocessing
from ecgpipe.features.rhythm import intervals
from ecgpipe.features.timing import tachycardia_onset, timing_features
from ecgpipe.features.vectors import cosine, nearby_mean, quantile
from ecgpipe.records.simulate import Conditions, simulate

NO_SPANS = np.empty((0, 2), int)
CONTEXT = Preprocessing(("context",), None, (-0.3, 0.5), True)


def table(signal, fs, peaks):
    values, names = beat_features(Found(signal, fs, peaks, NO_SPANS), CONTEXT)
    return pd.DataFrame(values, columns=names)


def patient(fs=360, **conditions):
    recording, reference = simulate(80, fs, seed=0, leads=["II"], conditions=Conditions(**conditions))
    return recording.signal, reference


def rhythm(gaps_ms, unreadable=NO_SPANS):
    return intervals(np.cumsum(gaps_ms).astype(int), 1000, unreadable)


def test_a_run_stays_early_only_if_it_starts_abruptly():
    def earliness(onset):
        gaps = [*[800] * 20, *onset, *[500] * 20, *onset[::-1], *[800] * 20]
        return timing_features(rhythm(gaps), np.ones(len(gaps), bool))[1][30 + len(onset)]

    assert earliness([]) == pytest.approx(np.log(500 / 800), abs=0.03)
    assert earliness(np.linspace(800, 500, 12)) == pytest.approx(0, abs=0.01)


def test_a_tachycardia_is_remembered_for_as_long_as_it_lasts():
    rr = rhythm([800] * 30 + [400] * 2000 + [800] * 30)
    onset = tachycardia_onset(rr.usual, rr.before_measured)
    assert onset[32:2028] == pytest.approx(np.log(2), abs=1e-4)
    assert not onset[:28].any() and not onset[2032:].any()


def test_a_tachycardia_that_starts_gradually_or_unseen_has_no_onset():
    gradual = rhythm([*[800] * 30, *np.linspace(800, 400, 14), *[400] * 50])
    unseen = rhythm([800] * 30 + [20_000] + [400] * 50, np.array([[24_400, 43_800]]))
    assert not any(tachycardia_onset(rr.usual, rr.before_measured).any() for rr in (gradual, unseen))


def test_the_nearby_mean_leaves_out_the_beat_itself_and_beats_of_no_weight():
    values, weights = np.array([1, 100, 50, 100, 3.0]), np.array([1, 0, 1, 0, 1.0])
    assert nearby_mean(values, weights, 4)[2] == pytest.approx(2, abs=1e-3)
    assert nearby_mean(np.array([7.0]), np.ones(1), 4) == pytest.approx([7])


@given(st.integers(0, 999), st.integers(1, 40), st.floats(0, 1))
def test_quantile_and_cosine_agree_with_numpy(seed, count, share):
    a, b = np.random.default_rng(seed).normal(size=(2, count, 9))
    assert quantile(a[:, 0], share) == pytest.approx(np.quantile(a[:, 0], share))
    expected = (a * b).sum(axis=1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)
    assert cosine(a, b) == pytest.approx(expected, abs=1e-5)


def test_context_ignores_polarity_scale_and_offset():
    signal, reference = patient(atrial_share=0.1, ventricular_share=0.1)
    expected = table(signal, 360, reference.samples)
    np.testing.assert_allclose(table(512 - 1000 * signal, 360, reference.samples), expected, atol=0.02)


def test_a_normal_beat_shows_through_artefact_and_a_ventricular_one_has_a_twin():
    signal, reference = patient(ventricular_share=0.1)
    ventricular = reference.symbols == "V"
    spoilt = np.flatnonzero(reference.symbols == "N")[30]
    seconds = (np.arange(signal.shape[1]) - reference.samples[spoilt]) / 360
    artefact = np.ptp(signal) * np.exp(-np.square((seconds - 0.03) / 0.08))
    found = table(signal + artefact.astype(np.float32), 360, reference.samples)
    assert found["qrs_normal_part"][spoilt] == pytest.approx(1, abs=0.25)
    assert found["qrs_normal_part"][ventricular].median() < 0.5
    assert found["twin_gain"][ventricular].median() < -2 < found["twin_gain"][spoilt]


def test_a_beat_at_the_edge_says_how_much_of_it_is_missing():
    signal, reference = patient(fs=250)
    peaks = reference.samples[2:30]
    found = table(signal[:, peaks[0] - 10 : peaks[-1] + 26], 250, peaks - peaks[0] + 10)
    assert list(found["cut_at_start"]) == pytest.approx([0.8] + [0] * 27)
    assert list(found["cut_at_end"]) == pytest.approx([0] * 27 + [0.5])


@given(st.integers(0, 999), st.integers(1, 12), st.sampled_from([0, 1e-6, 1, 1e6]), st.booleans())
def test_context_is_finite_whatever_the_signal(seed, beats, scale, gap):
    rng = np.random.default_rng(seed)
    signal = (scale * rng.normal(size=(1, 1500))).astype(np.float32)
    if gap:
        signal[0, 300:900] = np.nan
    assert np.isfinite(table(signal, 250, np.sort(rng.choice(1500, beats, replace=False)))).all(axis=None)


def test_a_beats_p_wave_is_judged_together_with_those_of_equally_early_beats():
    signal, reference = patient(atrial_share=0.15)
    found, atrial = table(signal, 360, reference.samples), reference.symbols == "A"
    pooled = found["same_timing_p_error"]
    assert pooled[atrial].median() > pooled[~atrial].median() + 1
    assert pooled[~atrial].std() < found["p_error"][~atrial].std()
    assert found["same_timing_share"][atrial].median() < found["same_timing_share"][~atrial].median()
