"""What holds for every learner in params.yaml."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.utils.estimator_checks import estimator_checks_generator

from ecgpipe.learners import BackpropClassifier, DownsampleClassifier
from ecgpipe.learners.baseline import binned, export_trees
from ecgpipe.predictors.file import read_model, write_model
from tests.projects import shipped_learners

SMALL = {
    "baseline": {"rounds": 20, "learning_rate": 0.3},
    "backprop": {"epochs": 20},
    "ga": {"generations": 40},
    "hill_climb": {"generations": 1500},
    "tuned_backprop": {"epochs": 8, "population_size": 4},
    "downsample": {"epochs": 20, "generations": 5, "lengths": (5, 2)},
    "neat": {"generations": 60},
    "svm_ga": {"generations": 1, "population_size": 4},
    "topology": {"generations": 2, "population_size": 6},
}
LEARNERS = {
    name: estimator.set_params(**SMALL.get(name.split("_")[0] if "topology" in name else name, {}))
    for name, estimator in shipped_learners().items()
}
every_learner = pytest.mark.parametrize("learner", LEARNERS.values(), ids=LEARNERS)
X, y = make_classification(400, 12, n_informative=6, n_classes=3, class_sep=2, random_state=0)


@every_learner
def test_scikit_learns_checks(learner):
    checks = [pair for pair in estimator_checks_generator(learner) if "array_api" not in repr(pair[1])]
    assert len(checks) > 40
    for estimator, check in checks:
        check(estimator)


@every_learner
def test_one_seed_gives_one_model_for_any_n_jobs_and_it_survives_saving(learner, tmp_path):
    fitted = [clone(learner).set_params(n_jobs=jobs).fit(X, y) for jobs in (1, 2, 3)]
    assert len({write_model(tmp_path / "model", each.predictor_, {}) for each in fitted}) == 1
    assert fitted[0].curve_ == fitted[1].curve_
    loaded, _, _ = read_model(tmp_path / "model")
    np.testing.assert_array_equal(loaded.probabilities(X), fitted[0].predict_proba(X))


def test_fit_holds_out_whole_groups():
    problems = []

    class Spy(BackpropClassifier):
        def _learn(self, problem, rng, monitor):
            problems.append(problem)
            return super()._learn(problem, rng, monitor)

    groups = np.arange(400) % 10
    Spy(epochs=1).fit(np.column_stack([groups, X]), y, groups=groups)
    train, validation = (set(beats.X[:, 0]) for beats in (problems[0].train, problems[0].validation))
    assert train.isdisjoint(validation)
    assert len(train | validation) == 10


def test_a_rare_class_is_weighed_up_by_default():
    inputs, labels = make_classification(4000, 6, weights=[0.97], class_sep=0.6, flip_y=0, random_state=0)
    plain, default = (
        BackpropClassifier(epochs=10, **more).fit(inputs, labels) for more in ({"balance": 0}, {})
    )
    assert default.predict(inputs)[labels == 1].mean() > plain.predict(inputs)[labels == 1].mean() + 0.1


@pytest.mark.parametrize("labels", [y, y == 1], ids=["three classes", "two classes"])
def test_exported_trees_agree_with_scikit_learn(labels):
    edges = np.quantile(X, np.linspace(0.1, 0.9, 9), axis=0).T
    booster = HistGradientBoostingClassifier(max_iter=12).fit(binned(X, edges), labels)
    expected = booster.predict_proba(binned(X, edges))
    np.testing.assert_allclose(export_trees(booster, 12, edges).probabilities(X), expected, atol=1e-12)


@pytest.mark.parametrize(("cycles", "length"), [(2, 13), (35, 101)])
def test_downsample_keeps_the_shortest_beat_that_still_shows_the_difference(cycles, length):
    rng = np.random.default_rng(0)
    labels = np.arange(300) % 2
    wave = np.sin(2 * np.pi * cycles * np.linspace(0, 1, 401)) * np.hanning(401)
    beats = labels[:, None] * wave + rng.normal(0, 0.5, (300, 401))
    fitted = DownsampleClassifier(lengths=(401, 101, 13), learners=("backprop",)).fit(beats, labels)
    assert fitted.summary_ == {"learner": "backprop", "length": length, "rate_hz": (length - 1) / 0.8}
