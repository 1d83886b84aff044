import csv

import numpy as np
import pytest

from ecgpipe import InputError
from ecgpipe.records.simulate import Conditions, simulate, write_cohort
from ecgpipe.records.wfdb_files import read_reference_beats, read_wfdb

FS = 500


def clean(seed=0, **conditions):
    conditions = Conditions(noise_mv=0, wander_mv=0, **conditions)
    recording, beats = simulate(60, FS, seed=seed, leads=["II"], conditions=conditions)
    return recording.signal[0], beats


@pytest.mark.parametrize("seed", range(5))
def test_references_sit_on_the_peaks(seed):
    signal, beats = clean(seed, atrial_share=0.1, ventricular_share=0.1)
    around = np.abs(signal[beats.samples[:, None] + np.arange(-25, 26)])
    assert np.abs(around.argmax(axis=1) - 25).max() <= 1


def test_one_seed_is_one_heart_at_any_rate():
    slow, fast = simulate(fs=100)[1], simulate(fs=1000)[1]
    np.testing.assert_allclose(slow.samples / 100, fast.samples / 1000, atol=0.006)


def test_patients_differ():
    patients = [clean(seed) for seed in range(8)]
    assert np.ptp([len(beats.samples) for _, beats in patients]) > 10
    assert np.ptp([signal.max() for signal, _ in patients]) > 0.3


def test_limb_leads_obey_einthoven():
    one, two, three = simulate(leads=["I", "II", "III"], conditions=Conditions(noise_mv=0, wander_mv=0))[
        0
    ].signal
    np.testing.assert_allclose(one + three, two, atol=1e-5)


def test_premature_beats_come_early_and_only_ventricular_ones_are_made_up_for():
    _, beats = clean(heart_rate=60, atrial_share=0.1, ventricular_share=0.1)
    rr, symbols = np.diff(beats.samples) / FS, beats.symbols[1:-1]
    before, both = rr[:-1], rr[:-1] + rr[1:]
    assert before[symbols != "N"].max() < 0.88 < before[symbols == "N"].min()
    assert both[symbols == "V"].mean() == pytest.approx(2, abs=0.05)
    assert both[symbols == "A"].mean() < 1.9


def test_bigeminy_alternates():
    assert "".join(clean(bigeminy=True)[1].symbols).startswith("NV" * 20)


def test_st_shift_and_q_wave_land_where_they_belong():
    healthy, beats = clean(heart_rate=60)
    for conditions, lag_s, size_mv in [({"st_shift_mv": 0.2}, 0.14, 0.2), ({"q_wave_mv": 0.3}, -0.03, -0.3)]:
        change = (clean(heart_rate=60, **conditions)[0] - healthy)[beats.samples[1:-1] + round(lag_s * FS)]
        assert change.mean() == pytest.approx(size_mv, rel=0.45)


def test_noise_and_hum_have_the_stated_size():
    quiet = clean()[0]
    for conditions, spread in [({"noise_mv": 0.1}, 0.1), ({"noise_mv": 0, "hum_mv": 0.2}, 0.2 / 2**0.5)]:
        noisy = simulate(60, FS, leads=["II"], conditions=Conditions(wander_mv=0, **conditions))[0].signal[0]
        assert (noisy - quiet).std() == pytest.approx(spread, rel=0.03)


def test_a_cohort_is_real_wfdb_with_the_same_bytes_each_time(tmp_path):
    first, again, other = (
        write_cohort(tmp_path / name, patients=6, seconds=10, fs=200, seed=seed)
        for name, seed in [("a", 1), ("b", 1), ("c", 2)]
    )
    files = [{path.name: path.read_bytes() for path in m.parent.iterdir()} for m in (first, again, other)]
    assert files[0] == files[1] != files[2]
    assert b"Simulated" in files[0]["sim000.hea"]

    rows = list(csv.DictReader(first.read_text().splitlines()))
    assert [row["label"] for row in rows] == ["normal", "infarction"] * 3
    assert len({row["patient"] for row in rows}) == 6
    for row in rows:
        recording = read_wfdb(first.parent / row["file"])
        assert (recording.leads, recording.fs, recording.signal.shape) == (("II", "V2"), 200, (2, 2000))
        assert recording.in_millivolts
        assert set(read_reference_beats(first.parent / row["patient"]).symbols) == {"N", "A", "V"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"seconds": 0}, "duration"),
        ({"leads": ["V22"]}, "Did you mean 'V2'"),
        ({"conditions": Conditions(heart_rate=0)}, "heart_rate"),
        ({"conditions": Conditions(atrial_share=0.9)}, "shares"),
    ],
)
def test_bad_arguments_name_the_cause(arguments, cause):
    with pytest.raises(InputError, match=cause):
        simulate(**arguments)
