import numpy as np

from ecgpipe import analyse
from ecgpipe.analysis.episodes import ATRIAL, VENTRICULAR, Rule
from ecgpipe.features.simulated_runs import RATE, simulated_ectopy
from ecgpipe.pipeline import episodes, references
from ecgpipe.pipeline.episode_examples import Example
from ecgpipe.records.recording import Recording
from tests.analysis.signals import FS, sinus


def test_a_rhythm_goes_on_during_noise():
    marks = [(0.0, "(N"), (2.0, "(VT"), (4.0, "(NOISE"), (6.0, "(N")]
    recording = Recording(np.zeros((1, 80), np.float32), 10, ("ECG",), True)
    reference = references.Reference("vfdb", "1", recording, np.empty(0), np.empty(0), marks)
    assert reference.during(references.VENTRICULAR_MARKS).tolist() == [0, 0, 1, 1, 1, 1, 0, 0]
    assert reference.noisy.tolist() == [0, 0, 0, 0, 1, 1, 0, 0]


def test_cross_validation_gives_no_credit_for_knowing_the_patient():
    rng, labels = np.random.default_rng(0), np.arange(200) // 100

    def found(shared):
        examples = []
        for fold, records in enumerate(references.VFDB_FOLDS):
            features = rng.normal(0, 0.1, (200, 6)).astype(np.float32)
            features[:, 0 if shared else fold] += labels
            examples.append(Example(VENTRICULAR, "vfdb", str(records[0]), features, labels))
        return episodes.cross_validated(examples, episodes.train(examples, rng, 1))["vfdb"]

    known, personal = found(shared=True), found(shared=False)
    assert known["found"] > 0.95 > 0.05 > known["other_time_flagged"]
    assert personal["found"] - personal["other_time_flagged"] < 0.7


def test_simulated_ectopy_is_irregular_but_no_fibrillation():
    recording, reference = sinus()
    rng, flagged, irregular = np.random.default_rng(0), [], []
    for _ in range(20):
        run = simulated_ectopy(recording.signal[0], FS, reference.samples[1:-1], 20, rng)
        analysis = analyse(run + rng.normal(0, 0.01, len(run)), RATE)
        flagged.append(any(finding["kind"] == ATRIAL for finding in analysis.summary["findings"]))
        irregular.append(np.diff(np.log(np.diff(analysis.beats["sample"]))).std() > 0.15)
    assert sum(irregular) >= 18
    assert sum(flagged) <= 2


def test_an_episode_bridges_a_dip_but_keeps_its_ends():
    probabilities = np.array([0, 0.3, 0.9, 0.9, 0.3, 0.6, 0.3, 0, 0.6])
    assert Rule(0.2, 0.85, 2, ends_above=0.5).spans(probabilities).tolist() == [[2, 6]]
