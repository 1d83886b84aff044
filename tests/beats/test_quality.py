import numpy as np
import pytest
from scipy.signal import butter, sosfilt

from ecgpipe import InputError, detect_beats
from ecgpipe.beats.matching import outside
from ecgpipe.beats.quality import unreadable_in_leads, unreadable_spans
from ecgpipe.records.simulate import Conditions, simulate
from ecgpipe.records.wfdb_files import read_reference_beats, read_wfdb

FS = 250
TIME = np.arange(60 * FS) / FS
WHITE = np.random.default_rng(0).normal(size=len(TIME))
PHASE = 1.2 * TIME % 1

NOISES = {
    "white": WHITE,
    "pink": np.fft.irfft(np.fft.rfft(WHITE) / np.sqrt(np.arange(len(TIME) // 2 + 1) + 1)),
    "muscle": sosfilt(butter(2, [20, 100], "band", fs=FS, output="sos"), WHITE),
    "motion": sosfilt(butter(2, [1, 10], "band", fs=FS, output="sos"), WHITE),
    "hum": np.sin(2 * np.pi * 50 * TIME),
}
NO_ECG = {
    **NOISES,
    "brown": WHITE.cumsum(),
    "slow sine": np.sin(2 * np.pi * PHASE),
    "fast sine": np.sin(2 * np.pi * 10 * TIME),
    "square": (PHASE > 0.5) + 0.01 * WHITE,
    "ramp": TIME,
    "counter": np.arange(len(TIME)) % 256,
    "short counter": np.arange(len(TIME)) % 16,
    "breathing": np.sin(2 * np.pi * 0.25 * TIME) + 0.005 * WHITE,
    "pulse": np.exp(-(((PHASE - 0.3) / 0.11) ** 2)) + 0.4 * np.exp(-(((PHASE - 0.6) / 0.15) ** 2)),
    "flat": np.ones(len(TIME)),
    "missing": TIME * np.nan,
}


def ecg(seed=0, **conditions):
    recording, beats = simulate(60, FS, seed=seed, leads=["II"], conditions=Conditions(**conditions))
    return recording.signal[0], beats.samples


def spans_of(signal, fs=FS):
    return unreadable_spans(signal, fs, detect_beats(signal, fs))


def assert_marks_just(signal, start_s, stop_s):
    [(start, stop)] = spans_of(signal) / FS
    assert start_s - 1 < start <= start_s + 0.1
    assert stop_s - 0.1 <= stop < stop_s + 1


@pytest.mark.parametrize("name", NO_ECG)
def test_what_is_no_ecg_is_unreadable(name):
    assert np.diff(spans_of(NO_ECG[name])).sum() > 0.97 * len(TIME)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "conditions",
    [
        {"atrial_share": 0.15, "ventricular_share": 0.15},
        {"bigeminy": True},
        {"fibrillation": True, "heart_rate": 140},
        {"heart_rate": 30},
        {"heart_rate": 90, "st_shift_mv": 1.0, "t_wave_mv": 2.0},
        {"wander_mv": 2.0, "noise_mv": 0},
        {"heart_rate": 170, "qrs_stretch": 2.2},
        {"noise_mv": 0.06, "wander_mv": 1.0, "hum_mv": 0.1},
    ],
    ids=str,
)
def test_disease_and_mild_noise_stay_readable(conditions, seed):
    assert spans_of(ecg(seed, **conditions)[0]).shape == (0, 2)


@pytest.mark.parametrize("name", NOISES)
def test_a_burst_that_buries_the_ecg(name):
    signal, _ = ecg()
    signal[20 * FS : 26 * FS] += 3 * NOISES[name][: 6 * FS] / NOISES[name].std()
    assert_marks_just(signal, 20, 26)


@pytest.mark.parametrize("value", [np.nan, np.inf, 0.0, 5.0])
def test_gaps_and_flat_or_railed_stretches(value):
    signal, _ = ecg()
    signal[20 * FS : 23 * FS] = value
    assert_marks_just(signal, 20, 23)


@pytest.mark.parametrize("hold_s", [0.1, 0.3, 1.0])
@pytest.mark.parametrize(("levels", "noise"), [(2, 0), (3, 0), (50, 0.01)])
def test_an_input_that_rails_and_steps(levels, noise, hold_s):
    rng = np.random.default_rng(0)
    holds = np.rint(FS * (0.03 + rng.exponential(hold_s, 1000))).astype(int)
    steps = np.repeat(rng.choice(np.linspace(-2, 2, levels), len(holds)), holds)[: len(TIME)]
    signal, _ = ecg()
    spans = spans_of(np.concatenate([signal, steps + noise * WHITE, signal]))
    assert not outside(np.arange(62, 118) * FS, spans).any()
    assert outside(np.r_[0:57, 123:179] * FS, spans).all()


def test_a_small_lead_is_judged_by_the_others_but_must_follow_their_beats():
    signal, _ = ecg(wander_mv=0)
    small, dead = 0.06 * signal + 0.025 * WHITE, 0.025 * WHITE
    peaks = detect_beats(signal, FS)
    assert outside(peaks, unreadable_spans(small, FS, peaks)).mean() < 0.5
    spans = unreadable_in_leads(np.array([signal, -signal, signal, small, dead]), FS, peaks, 0)
    assert [outside(peaks, own).mean() for own in spans] == [1, 1, 1, 1, 0]


def test_a_large_transient():
    signal, _ = ecg()
    signal[20 * FS : 20 * FS + 25] += 20
    assert_marks_just(signal, 20, 20.1)


def test_one_missing_sample_spoils_only_itself():
    signal, _ = ecg()
    signal[5000] = np.nan
    assert spans_of(signal).tolist() == [[5000, 5001]]


def test_a_pause_is_readable_but_a_long_silence_is_not():
    signal, beats = ecg(heart_rate=60, wander_mv=0)
    start = beats[20] + 150
    signal[start : start + 4 * FS] = 0.01 * WHITE[: 4 * FS]
    assert len(spans_of(signal)) == 0
    signal[start : start + 15 * FS] = 0.01 * WHITE[: 15 * FS]
    assert_marks_just(signal, start / FS, start / FS + 15)


@pytest.mark.parametrize("scale", [-1, 1e-3, 1e3])
def test_scale_and_polarity_change_nothing(scale):
    signal, _ = ecg()
    signal[5000:7000] += WHITE[:2000]
    assert spans_of(signal * scale).tolist() == spans_of(signal).tolist() != []


def test_peaks_from_another_signal_are_refused():
    with pytest.raises(InputError, match="within the signal"):
        unreadable_spans(WHITE, FS, [10, len(WHITE)])


@pytest.mark.parametrize("name", ["106", "119", "201", "203", "205", "208", "223"])
def test_real_arrhythmia_stays_readable(mirror, name):
    path = mirror / "mitdb" / "1.0.0" / name
    beats = read_reference_beats(path)
    kept = outside(beats.samples, spans_of(read_wfdb(path).signal[0], 360))
    # 203 has real bursts of muscle noise, and V beats of so many shapes that some have no twin.
    assert kept.mean() > (0.97 if name == "203" else 0.99)
    assert kept[beats.symbols == "V"].mean() > (0.94 if name == "203" else 0.98)


def test_a_chest_strap_loses_at_most_its_settling(recordings):
    signal = np.loadtxt(recordings / "polar_sensor_logger.txt", delimiter=";", skiprows=1, usecols=3)
    assert (spans_of(signal, 129.9) < 1.2 * 129.9).all()
