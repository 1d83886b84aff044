import numpy as np
import pytest

from ecgpipe.datasets.study import RECORD_PARTS
from ecgpipe.features.beat_inputs import beat_features
from ecgpipe.features.found import Found, find_beats
from ecgpipe.features.preprocessing import Preprocessing
from ecgpipe.features.record_inputs import record_features, window_features
from ecgpipe.features.standard_leads import TWELVE_LEADS
from ecgpipe.records.simulate import simulate


def steps(parts, leads=None):
    return Preprocessing(parts, leads, (-0.3, 0.5), True, "records")


@pytest.mark.parametrize("leads", [None, ("chest", "wrist"), TWELVE_LEADS])
def test_the_default_parts_give_the_same_finite_columns_for_any_signal(leads):
    rng, columns = np.random.default_rng(0), set()
    for case in range(40):
        fs = rng.choice([50, 128, 1000])
        signal = rng.normal(size=(len(leads or "I"), 5 * fs)).astype(np.float32) * rng.choice(
            [0, 1e-6, 1, 1e6]
        )
        if case % 3 == 0:
            signal[:, rng.integers(4 * fs) :][:, :fs] = np.nan
        peaks = np.sort(rng.choice(np.linspace(0, 5 * fs - 1, 21).astype(int), 1 + case % 8, replace=False))
        unreadable = np.array([[0, 5 * fs]] if case % 5 == 0 else [[fs, 2 * fs]])
        values, names = record_features(Found(signal, fs, peaks, unreadable), steps(RECORD_PARTS, leads))
        assert values.shape == (1, len(names)) and values.dtype == np.float32
        assert np.abs(values).max() < 50
        columns.add(tuple(names))
    assert len(columns) == 1
    assert ("qrs_axis" in columns.pop()) == (leads == TWELVE_LEADS)


def test_a_part_of_single_beats_gives_its_medians_for_a_record_and_for_a_window():
    own = steps(("rhythm", "shape"))
    found = find_beats(simulate(40, 250)[0].signal[:1], 250, own)
    beats, names = beat_features(found.between(5000, 10000), own)
    values, window_names = window_features(found, own, np.array([[0, 5000], [5000, 10000]]))
    assert window_names == names
    assert values[1] == pytest.approx(np.median(beats, axis=0))
