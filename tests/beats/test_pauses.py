import numpy as np
import pytest

from ecgpipe import detect_beats
from ecgpipe.beats.matching import outside
from ecgpipe.beats.pauses import find_pauses
from ecgpipe.beats.quality import unreadable_spans
from tests.beats.test_detector import FS, assert_finds, ecg


def interrupted(seconds, seed=0, p_waves=True):
    """A simulated ECG whose QRS complexes stop after the 20th beat, its beats, and where they stop."""
    signal, truth = ecg(40, seed=seed, heart_rate=70, wander_mv=0, noise_mv=0)
    start, length = truth[20] - 100, int(seconds * FS)
    p_wave = signal[start : start + 78] - signal[start]
    silence = signal[start] + p_waves * np.resize(np.pad(p_wave, (0, 220)), length)
    whole = np.insert(signal, start, silence)
    truth[20:] += length
    return (
        whole + np.random.default_rng(seed).normal(0, 0.01, len(whole)),
        truth,
        slice(start, start + length),
    )


def pauses_of(signal):
    peaks = detect_beats(signal, FS)
    return find_pauses(signal, FS, peaks, unreadable_spans(signal, FS, peaks))


@pytest.mark.parametrize("p_waves", [True, False])
@pytest.mark.parametrize(("seconds", "seed"), [(3, 0), (12, 1), (25, 2), (120, 3)])
def test_a_standstill_holds_no_beats_and_is_a_pause_between_readable_beats(seconds, seed, p_waves):
    signal, truth, _ = interrupted(seconds, seed, p_waves)
    assert_finds(signal, truth)
    assert outside(truth[:-1], unreadable_spans(signal, FS, detect_beats(signal, FS))).all()
    [pause] = pauses_of(signal)
    assert pause[:2] == pytest.approx(truth[19:21], abs=5)
    assert not pause.may_be_loose_lead


def test_a_standstill_at_either_end_may_be_a_loose_lead():
    signal, truth, silence = interrupted(20)
    assert_finds(signal[: silence.stop], truth[:20])
    assert_finds(signal[silence.start :], truth[20:] - silence.start)
    for part in (signal[: silence.stop], signal[silence.start :]):
        assert [pause.may_be_loose_lead for pause in pauses_of(part)] == [True]


def test_a_lone_escape_beat_is_readable_and_parts_two_pauses():
    signal, truth, silence = interrupted(24)
    escape = silence.start + 12 * FS
    signal[escape - 30 : escape + 150] = signal[truth[5] - 30 : truth[5] + 150]
    first, second = pauses_of(signal)
    assert first.stop == second.start == pytest.approx(escape, abs=5)


def test_beats_that_shrink_or_follow_a_train_of_artefacts_are_no_p_waves():
    signal, truth = ecg(qrs_stretch=2, t_wave_mv=0.05, wander_mv=0)
    shrunk = np.where(np.arange(len(signal)) < truth[30] - 110, signal, signal / 8)
    assert_finds(shrunk, truth)
    signal[: 15 * FS] = 12 * np.resize(np.pad(np.hanning(20), 100), 15 * FS)
    assert_finds(signal, truth, excused=[(0, 17 * FS)])


def test_a_dead_flat_stretch_may_be_either():
    signal, _, silence = interrupted(10)
    signal[silence] = signal[silence.start]
    assert [pause.may_be_loose_lead for pause in pauses_of(signal)] == [True]


@pytest.mark.parametrize("fault", [np.nan, 5.0, np.random.default_rng(0).normal(size=10 * FS)])
def test_a_gap_a_rail_and_noise_are_no_pause(fault):
    signal, _, silence = interrupted(10)
    signal[silence] = fault
    assert pauses_of(signal) == []


def test_a_slow_heart_and_no_heart_have_no_pause():
    assert pauses_of(ecg(heart_rate=28)[0]) == pauses_of(np.zeros(20 * FS)) == []
