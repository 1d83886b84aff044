import numpy as np
import pytest

from ecgpipe import detect_beats
from ecgpipe.beats import hum
from ecgpipe.beats.hum import leads_without_hum, without_hum
from ecgpipe.beats.quality import unreadable_spans
from tests.beats.test_detector import assert_finds, ecg


def humming(signal, fs, hz, height=10.0):
    time = np.arange(len(signal)) / fs
    return signal + height * (1 + 0.2 * np.sin(time)) * np.sin(2 * np.pi * hz * time + 1)


@pytest.mark.parametrize("hz", [49.8, 60.1])
@pytest.mark.parametrize("fs", [100, 128, 360, 1000])
def test_beats_under_drifting_hum_are_found_and_readable(fs, hz):
    clean, truth = ecg(20, fs)
    signal = humming(clean, fs, hz)
    assert np.quantile(abs(without_hum(signal, fs) - clean), 0.99) < 0.05
    assert_finds(signal, truth, fs)
    assert len(unreadable_spans(signal, fs, detect_beats(signal, fs))) == 0


def test_harmonics_go_too():
    clean, _ = ecg(20, 500)
    signal = humming(humming(clean, 500, 50), 500, 150, height=2)
    assert np.quantile(abs(without_hum(signal, 500) - clean), 0.99) < 0.05


def test_only_leads_with_strong_hum_change():
    clean, _ = ecg(20, 360, hum_mv=0.02)
    both = np.array([clean, clean])
    assert leads_without_hum(both, 360) is both
    both[1] = humming(clean, 360, 50)
    first, second = leads_without_hum(both, 360)
    assert first.tolist() == clean.tolist()
    assert np.ptp(second) < 1.1 * np.ptp(clean)


def test_a_gap_stays_a_gap_and_spreads_no_further():
    clean, _ = ecg(20, 360)
    signal = humming(clean, 360, 60)
    signal[2000:2500] = np.nan
    cleaned = without_hum(signal, 360)
    assert np.isnan(cleaned).tolist() == np.isnan(signal).tolist()
    assert np.nanquantile(abs(cleaned - clean), 0.99) < 0.05


def test_blocks_leave_no_seam(monkeypatch):
    signal = humming(ecg(20.3, 360)[0], 360, 50)
    whole = without_hum(signal, 360)
    monkeypatch.setattr(hum, "WINDOWS_AT_ONCE", 7)
    np.testing.assert_allclose(without_hum(signal, 360), whole, atol=0.01)
