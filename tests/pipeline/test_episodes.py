import numpy as np

from ecgpipe.analysis.episodes import VENTRICULAR
from ecgpipe.pipeline import episodes, references
from ecgpipe.pipeline.episode_examples import Example
from ecgpipe.records.recording import Recording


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
