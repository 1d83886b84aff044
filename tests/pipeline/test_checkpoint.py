from dataclasses import replace

import numpy as np
import pytest

from ecgpipe.learners import GeneticClassifier
from ecgpipe.training.checkpoint import FOLDER, Checkpointer
from ecgpipe.training.fit import TrainingSet, fit

X = np.random.default_rng(0).normal(size=(60, 4)).astype(np.float32)
y = (X[:, 0] > 0).astype(int)
GIVEN = TrainingSet(X, y, X, y, 0.5, None, None)
LEARNER = GeneticClassifier(generations=3)


def monitor(learner=LEARNER, given=GIVEN):
    return Checkpointer("run", learner, given, lambda done, total: None)


@pytest.fixture(autouse=True)
def a_checkpoint_is_kept(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ECGPIPE_CHECKPOINT_S", "0")
    monkeypatch.setattr("ecgpipe.fingerprint.PACKAGE", tmp_path)
    (tmp_path / "code.py").write_text("one = 1")
    fit(GIVEN, LEARNER, monitor())


def test_it_serves_the_same_run_with_any_number_of_workers():
    assert len(monitor(GeneticClassifier(generations=3, n_jobs=2)).resume().history) == 4


def test_it_never_serves_other_data_or_parameters():
    assert monitor(given=replace(GIVEN, y_val=1 - y)).resume() is None
    assert monitor(given=replace(GIVEN, balance=1.0)).resume() is None
    assert monitor(GeneticClassifier(generations=3, elitism=1)).resume() is None


def test_it_never_serves_other_code(tmp_path):
    (tmp_path / "code.py").write_text("one = 2")
    assert monitor().resume() is None


def test_a_damaged_one_is_ignored():
    (FOLDER / "run-0").write_bytes((FOLDER / "run-0").read_bytes()[:-5])
    assert monitor().resume() is None
