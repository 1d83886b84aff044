import csv

import numpy as np
import pandas as pd
import pytest

from ecgpipe.errors import InputError
from ecgpipe.features.arrays import as_recording
from ecgpipe.features.found import find_beats, find_in_recording, lead_fault
from ecgpipe.features.preprocessing import Preprocessing
from ecgpipe.features.standard_leads import LIMB_LEADS, TWELVE_LEADS
from ecgpipe.records.read import read_recording
from ecgpipe.records.recording import Recording
from ecgpipe.records.simulate import Conditions, simulate

TWELVE = Preprocessing(("waves",), TWELVE_LEADS, (-0.3, 0.5), True)
ANY_LEAD = Preprocessing(("rhythm", "shape"), None, (-0.3, 0.5), False)
SIGNAL = simulate(10, 250, leads=TWELVE_LEADS)[0].signal


def read(signal, preprocessing=TWELVE, leads=TWELVE_LEADS, fs=250):
    return find_in_recording(Recording(signal.astype(np.float32), fs, leads, True), preprocessing)


def with_limbs(signal, one, two):
    return np.vstack([np.array(list(LIMB_LEADS.values())) @ [one, two], signal[6:]])


MISTAKES = {
    "read as µV": lambda s: s / 1000,
    "in µV": lambda s: s * 1000,
    "inverted": lambda s: -s,
    "arm electrodes": lambda s: with_limbs(s, -s[0], s[2]),
    "left leg's": lambda s: with_limbs(s, -s[2], -s[1]),
    "right leg's": lambda s: with_limbs(s, s[0], s[1] / 100),
    "wrong order": lambda s: s[[0, 1, 2, 3, 5, 4, *range(6, 12)]],
    "reverse order": lambda s: s[[*range(6), *range(11, 5, -1)]],
    "copy": lambda s: s[[*range(8), 7, 9, 10, 11]],
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_in_the_leads_is_refused_by_name(mistake):
    with pytest.raises(InputError, match=mistake):
        read(MISTAKES[mistake](SIGNAL))


def test_one_lead_may_have_either_polarity_but_no_absurd_scale():
    one = Preprocessing(("raw",), None, (-0.3, 0.5), True)
    assert read(-SIGNAL[:1] / 5, one, ("I",))[0].readable.all()
    with pytest.raises(InputError, match="unit or the gain"):
        read(SIGNAL[:1] * 200, one, ("I",))
    assert read(SIGNAL[:1] * 200, ANY_LEAD, ("I",))[0].readable.all()


def test_four_limb_leads_are_derived_from_the_other_two():
    rows = [0, 1, *range(6, 12)]
    exact = with_limbs(SIGNAL, *SIGNAL[:2])
    found, leads = read(exact[rows], leads=tuple(TWELVE_LEADS[row] for row in rows))
    assert leads == TWELVE_LEADS
    np.testing.assert_allclose(found.signal, exact, atol=1e-5)


def test_a_noisy_lead_gives_way_to_a_clean_one_and_a_clean_one_stays():
    noisy = SIGNAL.copy()
    noisy[0] += np.random.default_rng(0).normal(0, 0.15 * np.ptp(SIGNAL[0]), SIGNAL.shape[1])
    assert read(SIGNAL, ANY_LEAD)[1] == ("I",)
    assert read(noisy, ANY_LEAD)[1] != ("I",)


def test_a_table_names_its_own_leads():
    table = pd.DataFrame({"time": np.arange(2500) / 250, "V2": SIGNAL[7], "II": SIGNAL[1]})
    recording = as_recording(table, 250, None, "mV", own=("II", "V2"))
    assert recording.leads == ("V2", "II")
    np.testing.assert_array_equal(recording.signal, SIGNAL[[7, 1]])


def test_real_records_pass_and_their_inversions_do_not(mirror):
    folder = mirror / "ptb-xl/1.0.3"
    with (folder / "ptbxl_database.csv").open() as file:
        rows = [row for row, _ in zip(csv.DictReader(file), range(150), strict=False)]
    signals = [read_recording(folder / f"{row['filename_lr']}.hea").signal for row in rows]

    def passes(signal):
        try:
            return bool(read(signal, fs=100))
        except InputError:
            return False

    assert np.mean([passes(signal) for signal in signals]) >= 0.98
    assert np.mean([passes(-signal) for signal in signals[:50]]) <= 0.06


def test_lone_ectopic_beats_do_not_make_a_lead_poor():
    recording, _ = simulate(60, 250, conditions=Conditions(ventricular_share=0.12))
    any_lead = Preprocessing(("rhythm",), ("II",), (-0.3, 0.5), True)
    assert lead_fault(find_beats(recording.signal[:1], recording.fs, any_lead)) < 0.05
