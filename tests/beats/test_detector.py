import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.signal import resample_poly

from ecgpipe import InputError, detect_beats
from ecgpipe.beats import slopes
from ecgpipe.beats.matching import DetectorScore, match_beats, outside, score_detections
from ecgpipe.beats.pauses import find_pauses
from ecgpipe.beats.quality import unreadable_spans
from ecgpipe.beats.sliding import convolve, local_quantiles, running_median
from ecgpipe.beats.too_fast import too_fast_spans
from ecgpipe.records.simulate import Conditions, simulate
from ecgpipe.records.wfdb_files import read_reference_beats, read_wfdb

FS = 360


def ecg(seconds=60, fs=FS, seed=0, **conditions):
    recording, beats = simulate(seconds, fs, seed=seed, leads=["II"], conditions=Conditions(**conditions))
    return recording.signal[0], beats.samples


def assert_finds(signal, truth, fs=FS, excused=(), within_s=0.015):
    """Every true beat and nothing else, apart from the `excused` spans and the last tenth of a second."""
    excused = [*excused, (len(signal) - 0.12 * fs, len(signal))]
    found = detect_beats(signal, fs)
    matches = match_beats(found, truth, fs, within_s)
    false, missed = found[matches < 0], np.setdiff1d(truth, truth[matches[matches >= 0]])
    assert false[outside(false, excused)].tolist() == []
    assert missed[outside(missed, excused)].tolist() == []


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "conditions",
    [
        {},
        {"heart_rate": 28},
        {"heart_rate": 220},
        {"atrial_share": 0.15, "ventricular_share": 0.15},
        {"bigeminy": True},
        {"fibrillation": True, "heart_rate": 130},
        {"qrs_stretch": 2.2},
        {"t_wave_mv": 2.5},
        {"t_wave_mv": 2.5, "heart_rate": 42},
        {"hum_mv": 1.0},
        {"hum_mv": 1.0, "hum_hz": 60},
        {"wander_mv": 3.0},
        {"noise_mv": 0.08},
        {"noise_mv": 0, "wander_mv": 0},
    ],
    ids=str,
)
def test_finds_each_simulated_beat_on_its_peak(conditions, seed):
    assert_finds(*ecg(seed=seed, **conditions))


@pytest.mark.parametrize("fs", [100, 128, 129.9, 229, 250, 500, 512.414, 1000, 2000])
def test_any_rate(fs):
    assert_finds(*ecg(30, fs, ventricular_share=0.1), fs)


@pytest.mark.parametrize("seed", range(10))
def test_ten_seconds_from_the_first_beat(seed):
    signal, truth = ecg(11, seed=seed)
    start = truth[0] - 30
    assert_finds(signal[start:][: 10 * FS], truth[truth < start + 10 * FS] - start)


@pytest.mark.parametrize(
    "change",
    [
        lambda counts: -counts,
        lambda counts: counts * 5.0,
        lambda counts: counts * 5e-6,
        lambda counts: (counts + 32768).astype(np.uint16),
        lambda counts: counts + 2**40,
        lambda counts: counts.astype(">i2"),
        lambda counts: np.column_stack([counts, counts]).astype(np.float32)[:, 0],
        lambda counts: counts.tolist(),
        lambda counts: counts[:, None],
        lambda counts: counts[None],
    ],
    ids=[
        "inverted",
        "microvolts",
        "volts",
        "unsigned",
        "offset",
        "big-endian",
        "column",
        "list",
        "n by 1",
        "1 by n",
    ],
)
def test_same_beats_in_any_form(change):
    signal, truth = ecg(ventricular_share=0.1)
    counts = np.rint(signal * 200).astype(np.int64)
    found = detect_beats(change(counts), FS)
    assert found.dtype == np.int64
    assert len(found) == len(truth)
    assert found.tolist() == detect_beats(counts, FS).tolist()


@pytest.mark.parametrize("seconds", [0.5, 3, 40])
@pytest.mark.parametrize("value", [np.nan, np.inf, 0.0, 5.0])
def test_none_in_a_gap_or_flat_stretch_and_all_around_it(value, seconds):
    signal, truth = ecg()
    start, stop = 3000, 3000 + int(seconds * FS)
    signal[start:stop] = value
    assert outside(detect_beats(signal, FS), [(start, stop)]).all()
    assert_finds(signal, truth, excused=[(start - 20, stop + 20)])


def test_a_missing_sample_on_each_peak_loses_no_beat():
    signal, truth = ecg()
    signal[truth] = np.nan
    assert_finds(signal, truth)


@pytest.mark.parametrize("signal", [[], [1.0], np.zeros(5000), np.full(5000, 0.7), np.full(5000, np.nan)])
def test_no_signal_gives_no_beats(signal):
    found = detect_beats(signal, FS)
    assert found.shape == (0,)
    assert found.dtype == np.int64


def test_recovers_at_once_after_a_transient():
    signal, truth = ecg()
    signal[7000:] += 40 * np.exp(-np.arange(len(signal) - 7000) / (0.3 * FS))
    assert_finds(signal, truth, excused=[(6900, 7130)])


@pytest.mark.parametrize("gain", [0.1, 10])
@pytest.mark.parametrize("beats", [6, 30])
def test_follows_a_tenfold_change_and_back(gain, beats):
    signal, truth = ecg(wander_mv=0)
    signal[truth[15] - 110 : truth[15 + beats] - 110] *= gain
    assert_finds(signal, truth)


def test_p_waves_in_a_pause_are_no_beats():
    signal, truth = ecg(heart_rate=60, wander_mv=0)
    blocked = truth[20:24]
    for peak in blocked:
        signal[peak - 25 : peak + 200] = np.random.default_rng(peak).normal(0, 0.01, 225)
    assert_finds(signal, np.setdiff1d(truth, blocked))


@pytest.mark.parametrize("noise_mv", [0, 0.01])
@pytest.mark.parametrize("width_s", [0.1, 0.2, 0.4])
@pytest.mark.parametrize("fs", [100, 360, 500])
def test_calibration_pulses_are_no_beats(fs, width_s, noise_mv):
    signal, truth = ecg(11, fs, wander_mv=0)
    signal, truth = signal[: truth[-2] + fs // 2], truth[:-1]
    pulse = np.pad(np.ones(int(width_s * fs)), fs // 5)
    pulse += np.random.default_rng(0).normal(0, noise_mv, len(pulse))
    assert_finds(np.concatenate([pulse, signal, pulse, pulse]), truth + len(pulse), fs)


def test_search_back_takes_a_weak_beat_only_where_one_is_due():
    signal, truth = ecg(heart_rate=50, wander_mv=0)
    weak = 0.17 * signal[truth[20] - 30 : truth[20] + 30]
    signal[truth[20] - 30 : truth[20] + 30] = weak
    signal[truth[30] + 220 : truth[30] + 280] += weak
    assert_finds(signal, truth)


def test_blocks_leave_no_seam(monkeypatch):
    signal, _ = ecg(noise_mv=0.2)
    whole = detect_beats(signal, FS)
    monkeypatch.setattr(slopes, "BLOCK", 500)
    assert detect_beats(signal, FS).tolist() == whole.tolist()


def test_even_in_noise_beats_are_200_ms_apart():
    noise = np.random.default_rng(0).normal(size=600 * FS)
    assert np.diff(detect_beats(noise, FS)).min() >= 0.2 * FS - 1


def test_a_long_signal_is_not_copied():
    signal = np.tile(ecg()[0], 360)
    unreadable_spans(signal[:9000], FS, detect_beats(signal[:9000], FS))
    tracemalloc.start()
    unreadable_spans(signal, FS, detect_beats(signal, FS))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.7 * signal.nbytes


@given(arrays(np.float64, st.integers(0, 1500)), st.floats(50, 1000))
def test_any_values_give_rising_indices_and_orderly_spans(signal, fs):
    before = signal.copy()
    found = detect_beats(signal, fs)
    assert (np.diff(found) > 0.2 * fs - 3).all()
    assert np.isfinite(signal[found]).all()
    spans = unreadable_spans(signal, fs, found)
    assert (np.diff([-1, *spans.ravel(), len(signal) + 1]) > 0).all()
    assert all(pause.stop - pause.start >= 3 * fs for pause in find_pauses(signal, fs, found, spans))
    assert (np.diff([-1, *too_fast_spans(signal, fs, found).ravel(), len(signal) + 1]) > 0).all()
    np.testing.assert_array_equal(signal, before)


@pytest.mark.parametrize(
    ("signal", "fs", "cause"),
    [
        *[([0.0], fs, "sampling rate") for fs in (0, -360, 0.004, np.nan, np.inf, None, "360")],
        (np.zeros((2, 100)), FS, "one lead"),
        ([[1, 2], [3]], FS, "one lead"),
        (3.0, FS, "one lead"),
        (["a"], FS, "real numbers"),
        ([1.0, None], FS, "NaN"),
        ([1j], FS, "real numbers"),
    ],
)
def test_bad_arguments_name_the_cause(signal, fs, cause):
    with pytest.raises(InputError, match=cause):
        detect_beats(signal, fs)


def test_scipy_filters_are_not_imported():
    code = "import sys, ecgpipe.beats.quality; sys.exit('scipy.signal' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@given(arrays(np.float32, st.integers(1, 60), elements=st.integers(-9, 9)), st.integers(0, 12))
def test_sliding_filters_agree_with_numpy(values, half):
    taps = np.arange(2 * half + 1.0)
    assert convolve(values, taps).tolist() == np.convolve(values, taps)[half:][: len(values)].tolist()
    medians = running_median(values, 2 * half + 1)
    for i in range(half, len(values) - half):
        assert medians[i] == np.median(values[i - half : i + half + 1])


@given(arrays(np.float32, st.integers(1, 30), elements=st.integers(-9, 9)), st.integers(0, 12))
def test_local_quantiles_agree_with_numpy(values, reach):
    rows = np.lib.stride_tricks.sliding_window_view(np.pad(values, reach, "reflect"), 2 * reach + 1)
    assert local_quantiles(values, reach, 0, 0.5).tolist() == np.quantile(rows, [0, 0.5], axis=1).tolist()


def test_running_median_narrows_at_the_ends():
    assert running_median(np.array([9, 1, 2, 3, 7, 7, 7, 7, 7]), 9).tolist() == [3, 3, 3, 7, 7, 7, 7, 7, 7]


def score(mirror, name):
    path = mirror / "mitdb" / "1.0.0" / name
    return score_detections(detect_beats(read_wfdb(path).signal[0], FS), read_reference_beats(path), FS)


@pytest.mark.parametrize(
    ("name", "counts"), [("119", (1987, 0, 0)), ("108", (1763, 3, 5)), ("208", (2955, 9, 4))]
)
def test_error_counts_on_real_records(mirror, name, counts):
    found = score(mirror, name)
    assert (found.reference_beats, found.missed, found.false) == counts


def test_all_of_mit_bih(mirror):
    total = sum(
        (score(mirror, path.stem) for path in (mirror / "mitdb" / "1.0.0").glob("*.hea")), DetectorScore()
    )
    assert total.reference_beats == 109_494
    assert total.missed + total.false <= 193
    assert total.mean_offset_ms <= 5


@pytest.mark.parametrize(("up", "down"), [(5, 18), (13, 36), (50, 9)])
def test_a_real_record_resampled(mirror, up, down):
    signal = read_wfdb(mirror / "mitdb" / "1.0.0" / "119").signal[0, : 300 * FS]
    truth = np.rint(detect_beats(signal, FS) * up / down).astype(int)
    assert_finds(resample_poly(signal, up, down, padtype="line"), truth, FS * up / down)
