import numpy as np
import pytest

from ecgpipe.beats.windows import cut, median, raw_beats, shortening_matrix


def wave(seconds):
    return np.sin(2 * np.pi * 7 * seconds) + 0.5 * np.cos(2 * np.pi * 3 * seconds)


@pytest.mark.parametrize("fs", [100, 128.5, 360, 2000])
def test_a_beat_is_401_values_of_the_signal_at_any_rate(fs):
    signal = wave(np.arange(10 * fs) / fs)[None].astype(np.float32)
    peak = round(5 * fs)
    expected = wave(peak / fs + np.linspace(-0.3, 0.5, 401))
    beats = raw_beats(signal, fs, np.array([peak]), (-0.3, 0.5))
    assert beats.shape == (1, 1, 401)
    np.testing.assert_allclose(beats[0, 0], expected - np.median(expected), atol=0.02)


def test_gaps_are_bridged_and_the_ends_are_held():
    ramp = np.arange(1000, dtype=np.float32)[None]
    broken = ramp.copy()
    broken[0, 490:510] = np.nan
    peaks = np.array([0, 500, 999])
    windows = cut(broken, 100, peaks, (-0.2, 0.2), 41)
    np.testing.assert_allclose(windows, cut(ramp, 100, peaks, (-0.2, 0.2), 41), atol=1e-3)
    assert np.ptp(windows[0, 0, :20]) < 1e-3
    assert np.isnan(broken[0, 500]), "the caller's signal is left alone"


@pytest.mark.parametrize("dtype", [np.int32, ">f4", np.float64])
def test_any_type_of_sample_and_any_order_of_peaks_give_the_same_windows(dtype):
    counts = np.rint(200 * wave(np.arange(1000) / 100))[None] + 2**20
    peaks = np.array([500, 3, 999, 200])
    expected = [cut(counts.astype(np.float32), 100, peak[None], (-0.4, 0.4), 70)[0] for peak in peaks]
    np.testing.assert_allclose(cut(counts.astype(dtype), 100, peaks, (-0.4, 0.4), 70), expected, atol=1e-3)


def test_shortening_keeps_slow_waves_and_does_not_alias_fast_ones():
    times, short = np.linspace(0, 1, 401), np.linspace(0, 1, 26)
    matrix = shortening_matrix(401, 26)
    np.testing.assert_allclose(
        (np.sin(2 * np.pi * 3 * times) @ matrix)[3:-3], np.sin(2 * np.pi * 3 * short)[3:-3], atol=0.02
    )
    assert np.abs((np.sin(2 * np.pi * 23 * times) @ matrix)[3:-3]).max() < 0.02
    np.testing.assert_allclose(shortening_matrix(401, 401), np.eye(401), atol=1e-6)


@pytest.mark.parametrize("rows", [1, 4, 7])
def test_median_agrees_with_numpy(rows):
    values = np.random.default_rng(0).normal(size=(rows, 6))
    for axis in (0, 1):
        np.testing.assert_allclose(median(values, axis), np.median(values, axis))
