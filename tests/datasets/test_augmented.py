import numpy as np
import pytest

from ecgpipe.datasets.augmented import Augmentation, training_rows
from ecgpipe.datasets.rows import Recipe, Task
from ecgpipe.features.noisy import HELD_OUT_PART, TRAINING_PART, with_noise
from ecgpipe.features.preprocessing import Preprocessing
from ecgpipe.records.recording import Recording
from ecgpipe.records.simulate import Conditions, simulate

RECIPE = Recipe(Preprocessing(("rhythm", "shape", "context"), ("II",), (-0.3, 0.5), True), with_raw=False)
CODES = {"N": 0, "A": 1, "V": 2}


def noise_of(signal):
    return dict.fromkeys(("bw", "em", "ma"), Recording(signal[None].astype(np.float32), 360, ("",), True))


NOISE = noise_of(np.convolve(np.random.default_rng(0).normal(size=360 * 240), np.hanning(25), "same"))


@pytest.fixture(scope="module")
def patient():
    return simulate(900, 250, seed=0, leads=["II"], conditions=Conditions(ventricular_share=0.2))


def rows(patient, *kinds, may_train=True):
    task = Task("a", patient[1], CODES, patient[0], may_train=may_train)
    return training_rows(Augmentation(RECIPE, kinds, NOISE), task)


def column(parts, name):
    return np.concatenate([part.features[:, part.names.index(name)] for part in parts])


def test_a_test_record_gets_no_extra_rows_and_loses_none(patient):
    result = rows(patient, "rhythms", "noise", "excerpts", "thinning", may_train=False)
    assert result.augmented == [] and result.rows.trains is True


@pytest.mark.parametrize("kind", ["noise", "excerpts"])
def test_an_excerpts_beats_keep_their_labels(patient, kind):
    extra = rows(patient, kind).augmented
    codes, early = np.concatenate([part.codes for part in extra]), column(extra, "rr_before")
    assert set(codes) == {0, 2}
    assert np.median(early[codes == 2]) < -0.15 < np.median(early[codes == 0])


def test_excerpts_cut_through_beats_and_none_of_those_is_ventricular(patient):
    extra = rows(patient, "excerpts").augmented
    cut_off = np.maximum(column(extra, "cut_at_start"), column(extra, "cut_at_end")) > 0.5
    assert cut_off.any() and not np.concatenate([part.codes for part in extra])[cut_off].any()


def test_thinning_spares_odd_beats_and_never_reads_the_label(patient):
    real = rows(patient, "thinning").rows
    on_time = (column([real], "rr_before") > 0) & (column([real], "rr_to_slow") > -0.1)
    assert real.trains[real.codes == 2].all()
    assert real.trains[on_time & (real.codes == 0)].mean() == pytest.approx(0.1, abs=0.06)
    swapped = Task("a", patient[1], {"N": 2, "V": 0}, patient[0], may_train=True)
    assert (training_rows(Augmentation(RECIPE, ("thinning",)), swapped).rows.trains == real.trains).all()


def test_noise_scales_with_the_beats_and_training_never_meets_the_held_out_part(patient):
    signal, peaks = patient[0].signal[:, :5000], patient[1].samples[:15]
    late_noise = noise_of(np.sin(np.arange(30_000) / 7) * (np.arange(30_000) >= 20_000))

    def added(signal, part):
        return with_noise(signal, 250, peaks, late_noise, np.random.default_rng(0), part) - signal

    assert not added(signal, TRAINING_PART).any()
    assert added(signal, HELD_OUT_PART).std() > 0.005
    np.testing.assert_allclose(
        added(100 * signal, HELD_OUT_PART), 100 * added(signal, HELD_OUT_PART), atol=0.01
    )
