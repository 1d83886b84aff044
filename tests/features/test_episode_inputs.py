import numpy as np
import pytest

from ecgpipe.features import atrial, oscillation
from ecgpipe.features.found import Found
from ecgpipe.features.qrs_width import qrs_durations
from ecgpipe.features.simulated_runs import RATE, beat_shapes, simulated_run
from ecgpipe.records.simulate import Conditions, simulate

NO_SPANS = np.empty((0, 2), np.int64)


def measures(lead, fs):
    features = oscillation.oscillation_features(oscillation.slopes_by_second(lead, fs))
    return dict(zip(oscillation.NAMES, features[len(features) // 2], strict=True))


def test_a_sine_wave_has_its_known_measures_at_any_rate_scale_and_polarity():
    for fs, scale in ((128, 1), (360, -1000), (1000, 1e-3)):
        own = measures(scale * np.sin(2 * np.pi * 4 * np.arange(20 * fs) / fs), fs)
        assert np.exp(own["wave_kurtosis_over_7_s"]) == pytest.approx(1.5, abs=0.01)
        assert np.exp(own["wave_fill_over_7_s"]) == pytest.approx(8 / np.pi**2, abs=0.02)
        assert np.exp(own["wave_period_over_7_s"]) == pytest.approx(oscillation.RATE / 4)
        assert (own["wave_repeats_over_3_s"], own["wave_opposes_over_3_s"]) == pytest.approx(
            (1, -1), abs=0.01
        )


def test_a_simulated_run_repeats_at_its_rate():
    recording, reference = simulate(10, 250)
    (shape,) = beat_shapes(recording.signal[0], 250, reference.samples[3:4])
    run = simulated_run(shape, 160, 0, 12, np.random.default_rng(0))
    assert len(run) == 12 * RATE
    assert np.exp(measures(run, RATE)["spike_period_over_7_s"]) == pytest.approx(oscillation.RATE * 60 / 160)


def test_p_waves_and_steady_intervals_mark_sinus_rhythm():
    rows = {}
    for fibrillation in (False, True):
        recording, reference = simulate(20, 250, conditions=Conditions(fibrillation=fibrillation))
        found = Found(recording.signal, 250, reference.samples, NO_SPANS)
        slopes = oscillation.slopes_by_second(recording.signal[0], 250)
        whole, short = atrial.atrial_features(found, slopes, np.array([[0, 20], [0, 2]]))
        rows[fibrillation] = dict(zip(atrial.NAMES, whole, strict=True))
        assert np.isnan(short).all()
        median_rr = np.median(np.log(np.diff(reference.samples) / 250))
        assert rows[fibrillation]["all_rr_level"] == pytest.approx(median_rr, abs=1e-5)
    assert rows[False]["dominant_middle_p_match"] > 0.8 > 0.4 > rows[True]["dominant_middle_p_match"]
    assert rows[False]["all_rr_usual_step"] < rows[True]["all_rr_usual_step"] - 0.7


@pytest.mark.parametrize("seconds", [0.08, 0.12, 0.18])
def test_a_triangle_lasts_as_long_as_its_base_whatever_a_noisy_lead_shows(seconds):
    times, peaks = np.arange(5000) / 500, np.arange(1, 10) * 500
    lead = np.maximum(1 - np.abs(times[:, None] - peaks / 500) / (seconds / 2), 0).sum(axis=1)
    noise = np.random.default_rng(0).normal(0, 5, len(lead))
    every = np.array([[0, len(peaks)]])
    assert qrs_durations(np.array([lead, noise]), 500, peaks, every) == pytest.approx([seconds], abs=0.017)
    assert np.isnan(qrs_durations(noise[None], 500, peaks, every)).all()
