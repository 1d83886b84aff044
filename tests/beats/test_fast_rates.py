import numpy as np
import pytest

from ecgpipe import detect_beats
from ecgpipe.beats.quality import unreadable_spans
from ecgpipe.beats.too_fast import too_fast_spans
from tests.beats.test_detector import FS, assert_finds, ecg

TIME = np.arange(20 * FS) / FS


def sped_up(per_minute, seed=0):
    """A simulated ECG at 120 a minute, played faster, so that its beats are narrow too."""
    return ecg(20 * per_minute / 120, FS * 120 / per_minute, seed, heart_rate=120)


def too_fast_share(signal):
    return np.diff(too_fast_spans(signal, FS, detect_beats(signal, FS))).sum() / len(signal)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("per_minute", [210, 260, 310, 350])
def test_narrow_fast_beats_are_counted_and_readable(per_minute, seed):
    signal, truth = sped_up(per_minute, seed)
    assert_finds(signal, truth, excused=[(0, 0.1 * FS)])
    assert len(unreadable_spans(signal, FS, detect_beats(signal, FS))) == 0
    assert too_fast_share(signal) == 0


def test_a_fast_episode_in_an_ordinary_recording():
    (slow, slow_beats), (fast, fast_beats) = ecg(20, wander_mv=0), sped_up(300)
    seams = [(at - 0.4 * FS, at + 0.4 * FS) for at in (len(slow), len(slow) + len(fast))]
    truth = np.concatenate([slow_beats, fast_beats + len(slow), slow_beats + len(slow) + len(fast)])
    assert_finds(np.concatenate([slow, fast, slow]), truth, excused=seams)


def test_a_rate_beyond_the_range_is_said_to_be_so():
    assert too_fast_share(sped_up(520)[0]) > 0.9
    assert too_fast_share(np.sin(2 * np.pi * 5.2 * TIME) + 0.2 * np.sin(2 * np.pi * 10.4 * TIME)) > 0.9


def test_atrial_flutter_tremor_and_noise_are_not_too_fast():
    flutter_waves = 0.3 * (5 * TIME % 1)
    assert too_fast_share(ecg(20, heart_rate=75)[0] + flutter_waves) == 0
    assert too_fast_share(np.sin(2 * np.pi * 9 * TIME)) == 0
    assert too_fast_share(np.random.default_rng(0).normal(size=len(TIME))) == 0
    assert too_fast_share(np.zeros(10)) == 0
