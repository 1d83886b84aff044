from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import resample_poly

from ecgpipe.errors import InputError
from ecgpipe.features.beat_inputs import beat_features
from ecgpipe.features.found import Found, find_beats
from ecgpipe.features.preprocessing import Preprocessing
from ecgpipe.features.record_inputs import record_features
from ecgpipe.features.standard_leads import CHEST_LEADS, TWELVE_LEADS
from ecgpipe.records.simulate import Conditions, simulate

EIGHT = ("I", "II", *CHEST_LEADS)
TWELVE = Preprocessing(("twelve_lead",), TWELVE_LEADS, (-0.3, 0.5), True, "records")


def named(found, leads=TWELVE_LEADS):
    values, names = record_features(found, replace(TWELVE, leads=leads))
    return dict(zip(names, values[0], strict=True))


def simulated(fs=500, **conditions):
    recording, _ = simulate(10, fs, seed=2, leads=TWELVE_LEADS, conditions=Conditions(**conditions))
    return find_beats(recording.signal, fs, TWELVE)


def drawn(r_mv, t_mv=0.3, p_lead_s=0.15, st_mv=(0,) * 8):
    """Gaussian waves once a second in the eight independent leads."""
    lags = (np.arange(5000) / 500) % 1 - 0.5

    def wave(centre_s, width_s):
        return np.exp(-0.5 * ((lags - centre_s) / width_s) ** 2)

    signal = np.outer(r_mv, wave(0, 0.018)) + t_mv * wave(0.28, 0.04) + 0.1 * wave(-p_lead_s, 0.02)
    signal += np.outer(st_mv, (lags > 0) & (lags < 0.3))
    return named(Found(signal, 500, np.arange(250, 5000, 500), np.empty((0, 2), np.int64)), EIGHT)


def test_voltages_and_axis_by_hand():
    inputs = drawn([1, 0.5, -1.5, -2, -1.2, 1, 2, 1.4])
    assert np.sinh(inputs["sokolow_lyon"]) * 3.5 == pytest.approx(1.5 + 2, rel=0.03)
    assert np.sinh(inputs["cornell"]) * 2.4 == pytest.approx(0.75 + 1.2, rel=0.03)
    assert np.degrees(inputs["qrs_axis"]) == pytest.approx(0, abs=1)  # aVF = II - I / 2 = 0
    assert np.sinh(inputs["t_level V6"]) * 0.1 == pytest.approx(0.3, abs=0.04)
    assert inputs["time_to_t_peak"] == pytest.approx(
        np.log(0.28 + np.exp(inputs["qrs_length"]) / 2), abs=0.03
    )
    assert inputs["first_r V2"] == pytest.approx(0, abs=0.1) and inputs["poor_r_progression"] > 0.9


@pytest.mark.parametrize("degrees", [-60, 30, 120])
def test_the_axis_is_the_direction_of_the_heart_vector(degrees):
    inputs = drawn([np.cos(np.radians(degrees)), np.cos(np.radians(degrees - 60)), 0, 1, 1, 1, 1, 1])
    assert np.degrees(inputs["qrs_axis"]) == pytest.approx(degrees, abs=1)
    assert (inputs["left_axis"] > 0.5, inputs["right_axis"] > 0.5) == (degrees == -60, degrees == 120)


def test_any_one_sign_meets_its_criteria():
    healthy = [1, 1, -1, 0.5, 1, 1, 1, 1]
    usual, delayed, tall = drawn(healthy), drawn(healthy, p_lead_s=0.26), drawn(np.multiply(healthy, 2.5))
    assert delayed["pr_interval"] - usual["pr_interval"] == pytest.approx(0.11, abs=0.008)
    assert usual["conduction_criteria"] < 0 < delayed["conduction_criteria"]
    assert usual["hypertrophy_criteria"] < 0 < tall["hypertrophy_criteria"]
    assert tall["strain"] < drawn(np.multiply(healthy, 2.5), t_mv=-0.2)["strain"]
    assert usual["infarction_criteria"] < 0 < drawn([1, 1, -1, -1, -1, 1, 1, 1])["infarction_criteria"]


def test_an_st_shift_counts_where_two_neighbouring_leads_share_it():
    lone, shared, lowered = (
        drawn([1] * 8, t_mv=0, st_mv=[0, 0, 0, 0, 0, 0, v5, v6])
        for v5, v6 in ((0, 0.3), (0.2, 0.3), (-0.3, -0.3))
    )
    assert lone["st_elevation"] == pytest.approx(0, abs=0.1)
    assert np.sinh(shared["st_elevation"]) / 2 == pytest.approx(0.2 / 0.1, abs=0.1)
    assert (
        lone["infarction_criteria"] < 0 < min(shared["infarction_criteria"], lowered["infarction_criteria"])
    )


@pytest.mark.parametrize(
    ("conditions", "name"),
    [
        ({"q_wave_mv": 0.5}, "q_area_worst"),
        ({"qrs_stretch": 2}, "qrs_prolonged"),
        ({"st_shift_mv": 0.2}, "st_vector"),
        ({"t_wave_mv": -0.2}, "peak_qrs_t_angle"),
    ],
)
def test_each_simulated_condition_raises_its_own_input(conditions, name):
    assert named(simulated(**conditions))[name] > named(simulated())[name] + 0.5


def test_ventricular_bigeminy_leaves_the_median_beat_alone():
    plain, mixed = named(simulated()), named(simulated(bigeminy=True))
    for name in ("qrs_length", "qrs_axis", "sokolow_lyon"):
        assert mixed[name] == pytest.approx(plain[name], abs=0.08)


def test_500_hz_with_mains_hum_reads_like_100_hz():
    found = simulated(hum_mv=0.03, hum_hz=60)
    slower = named(find_beats(resample_poly(found.signal, 1, 5, axis=1), 100, TWELVE))
    changes = np.abs(np.subtract(list(slower.values()), list(named(found).values())))
    assert np.quantile(changes, 0.9) < 0.06


def test_leads_are_found_by_name_and_four_may_be_missing():
    found, leads = simulated(), EIGHT[::-1]
    eight = replace(found, signal=found.signal[[TWELVE_LEADS.index(lead) for lead in leads]])
    assert named(eight, leads) == pytest.approx(named(found), abs=0.05)
    with pytest.raises(InputError, match="needs the leads"):
        named(replace(found, signal=found.signal[:2]), ("I", "II"))


def test_each_beat_repeats_the_inputs_of_its_record():
    found = simulated()
    values, names = beat_features(found, replace(TWELVE, classifies="beats"))
    assert len(values) == len(found.peaks)
    assert all(dict(zip(names, row, strict=True)) == named(found) for row in values)
