"""A project's own learner: a local module, or a scikit-learn classifier named in a block."""

import os
import subprocess
import sys

import numpy as np
import pytest
from ruamel.yaml import YAML
from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from ecgpipe.errors import InputError
from ecgpipe.learners.registry import learner_module, make_learner
from ecgpipe.predictors.base import Blend
from ecgpipe.predictors.estimator import StoredEstimator, archive_of
from ecgpipe.predictors.file import read_model, write_model
from tests.conftest import ROOT
from tests.projects import BY_RECORD, edit_params, make_project, metrics, prepare, shell, train_in
from tests.test_docs import examples

X, y = make_classification(300, 8, n_informative=5, n_classes=3, class_sep=2, random_state=0)


def python(code, folder):
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    return subprocess.check_output([sys.executable, "-P", "-c", code], cwd=folder, env=environment, text=True)


@pytest.mark.parametrize("labels", [y, y == 1], ids=["three classes", "two classes"])
@pytest.mark.parametrize(
    ("name", "parameters", "holds_rows"),
    [
        ("ensemble.RandomForestClassifier", {"n_estimators": 5}, False),
        ("ensemble.HistGradientBoostingClassifier", {"max_iter": 10}, False),
        ("linear_model.RidgeClassifier", {}, False),
        ("neighbors.KNeighborsClassifier", {}, True),
        ("svm.SVC", {"C": 2}, True),
    ],
)
def test_a_named_classifier_trains_and_survives_saving(name, parameters, holds_rows, labels, tmp_path):
    block = {"estimator": f"sklearn.{name}", **parameters}
    fits = [make_learner("any", block, "here").fit(X[:200], labels[:200]) for _ in range(2)]
    assert fits[0].score(X[200:], labels[200:]) > 0.7
    assert len({write_model(tmp_path / "model", fit.predictor_, {}) for fit in fits}) == 1
    loaded = read_model(tmp_path / "model")[0]
    np.testing.assert_array_equal(loaded.probabilities(X), fits[0].predict_proba(X))
    assert loaded.size > 0
    assert Blend((loaded,), np.ones(1)).holds_training_data == holds_rows


def test_a_stored_classifier_predicts_as_scikit_learn_does():
    forest = RandomForestClassifier(5, random_state=0).fit(X, y)
    stored = StoredEstimator(archive_of(forest), np.ones(3))
    np.testing.assert_allclose(stored.probabilities(X), forest.predict_proba(X), atol=1e-12)


@pytest.mark.parametrize(
    ("block", "message"),
    [
        ({"estimator": "RandomForestClassifier"}, "Did you mean 'sklearn.ensemble.RandomForestClassifier'"),
        ({"estimator": "pathlib.Path"}, "no scikit-learn classifier"),
        ({"estimator": "sklearn.svm.SVR"}, "no scikit-learn classifier"),
        ({"estimator": "sklearn.svm.SVC", "kernal": "rbf"}, "here.kernal is no parameter.*'kernel'"),
        ({"estimator": "sklearn.svm.SVC", "C": -1}, "cannot be trained.*'C' parameter"),
        ({"estimator": "sklearn.ensemble.VotingClassifier"}, "here.estimators is missing"),
        ({}, "no learner 'any'"),
    ],
)
def test_a_wrong_block_is_explained(block, message):
    with pytest.raises(InputError, match=message):
        make_learner("any", block, "here").fit(X, y)


def test_an_archive_with_an_untrusted_function_is_refused():
    classifier = LogisticRegression().fit(X, y)
    classifier.predict_proba = os.getcwd
    with pytest.raises(ValueError, match="Untrusted"):
        StoredEstimator(archive_of(classifier), np.ones(3))


@pytest.mark.parametrize(
    ("field", "value"), [("children_left", 0), ("children_right", 10**6), ("feature", 8)]
)
def test_a_tree_with_wrong_indices_is_refused(field, value):
    forest = RandomForestClassifier(2).fit(X, y)
    getattr(forest.estimators_[1].tree_, field)[0] = value
    with pytest.raises(ValueError, match="that it lacks"):
        StoredEstimator(archive_of(forest), np.ones(3))


def test_boosted_trees_and_support_vectors_are_checked_too():
    booster, machine = HistGradientBoostingClassifier(max_iter=2).fit(X, y), SVC().fit(X, y)
    booster._predictors[1][0].nodes["left"][0] = 10**6
    machine._dual_coef_ = machine._dual_coef_[:, :2]
    for damaged in (booster, machine):
        with pytest.raises(ValueError, match="that it lacks"):
            StoredEstimator(archive_of(damaged), np.ones(3))


def test_a_local_module_is_found_and_only_what_is_needed_is_imported(tmp_path, monkeypatch):
    (tmp_path / "learners").mkdir()
    (tmp_path / "learners/mine.py").write_text(
        "from ecgpipe.learners import BackpropClassifier\nclass Mine(BackpropClassifier): pass\n"
    )
    code = """
import sys
from ecgpipe.learners.registry import learner_module, make_learner
print(learner_module("mine_large", {}), "sklearn" in sys.modules)
print(make_learner("mine", {"epochs": 3}, "here"), "ecgpipe.learners.neat" in sys.modules)
"""
    assert python(code, tmp_path).split() == ["learners.mine", "False", "Mine(epochs=3)", "False"]
    assert learner_module("topology_list", {}) == "ecgpipe.learners.topology"


def test_the_documented_classifier_trains_in_a_project_and_predicts(tmp_path):
    folder = make_project(tmp_path / "project", {"own": BY_RECORD}, ["backprop"])
    block = YAML(typ="safe").load(examples("learners.md", "yaml")[1])
    block["forest"]["n_estimators"] = 5
    edit_params(folder, lambda params: params["learners"].update(block))
    prepare(folder, "own")
    train_in(folder, "own", "forest")
    assert metrics(folder, "own", "forest")["search"] == {"estimator": block["forest"]["estimator"]}
    recording = sorted((folder / "ecgs").glob("*.hea"))[0].name
    model = "data/models/own/forest.safetensors"
    output = shell(folder, f"ecgpipe predict ecgs/{recording} --model {model} --out found")
    assert "infarction" in output or "normal" in output
