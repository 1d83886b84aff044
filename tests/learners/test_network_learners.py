import json
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import log_softmax
from sklearn.base import clone

from ecgpipe.errors import InputError
from ecgpipe.evolution.loop import Monitor
from ecgpipe.learners.backprop import BackpropClassifier
from ecgpipe.learners.ga import GeneticClassifier
from ecgpipe.learners.hill_climb import HillClimbClassifier
from ecgpipe.learners.network import population
from ecgpipe.learners.topology import TopologyClassifier
from ecgpipe.learners.tuned_backprop import TunedBackpropClassifier, decode
from ecgpipe.predictors.graph import Graph
from tests.learners.networks import Checkpoint, quadrants

LAYERED = [
    BackpropClassifier(epochs=20),
    TunedBackpropClassifier(epochs=10, epoch_beats=300, early_decay_factor=2),
    GeneticClassifier(generations=100, fitness_beats=200, mutation_probability=0.05),
    HillClimbClassifier(generations=2000, fitness_beats=200),
]
TOPOLOGIES = [
    TopologyClassifier(encoding=encoding, generations=4, population_size=8, elitism=1)
    for encoding in ("matrix", "list", "lsystem")
]


def fit(learner, monitor=None, **settings):
    X_val, y_val = quadrants(seed=1)
    return clone(learner).set_params(**settings).fit(*quadrants(), X_val=X_val, y_val=y_val, monitor=monitor)


def weights(fitted):
    model = fitted.predictor_.inner
    return model.weight if isinstance(model, Graph) else model.weights


def accuracy(fitted):
    return fitted.score(*quadrants(seed=2))


@pytest.mark.parametrize("learner", LAYERED + TOPOLOGIES, ids=repr)
def test_learns_what_no_linear_model_can(learner):
    assert accuracy(fit(learner)) > 0.97


@pytest.mark.parametrize("learner", LAYERED, ids=repr)
def test_so_do_the_defaults_despite_their_strong_early_decay(learner):
    assert accuracy(fit(type(learner)())) > 0.97


@pytest.mark.parametrize("learner", LAYERED + TOPOLOGIES, ids=repr)
def test_a_resumed_run_gives_the_same_bytes(learner):
    checkpoint = Checkpoint()
    whole, resumed = fit(learner, checkpoint), fit(learner, checkpoint)
    assert checkpoint.updates == len(whole.curve_) - 3
    assert weights(resumed).tobytes() == weights(whole).tobytes()
    findings = [json.dumps([f.curve_, f.summary_, f.details_], allow_nan=False) for f in (whole, resumed)]
    assert findings[0] == findings[1]


@pytest.mark.parametrize("learner", LAYERED, ids=repr)
def test_the_model_is_the_step_with_the_lowest_validation_error(learner):
    fitted, (X_val, y_val) = fit(learner, balance=0), quadrants(seed=1)
    error = -log_softmax(np.log(fitted.predict_proba(X_val)), axis=1)[np.arange(len(y_val)), y_val].mean()
    assert error == pytest.approx(min(row["validation_error"] for row in fitted.curve_), rel=1e-3)


def test_an_overfitted_last_epoch_is_not_kept():
    rng = np.random.default_rng(0)
    fitted = BackpropClassifier(epochs=60).fit(rng.standard_normal((200, 30)), rng.integers(2, size=200))
    assert fitted.summary_["best_epoch"] < 20
    assert fitted.curve_[-1]["train_error"] < fitted.curve_[0]["train_error"] / 2


def test_weight_decay_eases_geometrically():
    learner = BackpropClassifier(weight_decay=0.001, early_decay_factor=100)
    assert_allclose([learner.weight_decay_at(progress) for progress in (0, 0.5, 1)], [0.1, 0.01, 0.001])


def test_the_reference_form_learns():
    settings = {"activation": "sigmoid", "loss": "squared_error", "learning_rate": 0.5, "weight_decay": 0}
    assert accuracy(fit(BackpropClassifier(hidden_layer_sizes=(8,)), **settings)) > 0.97


@pytest.mark.parametrize("learner", LAYERED, ids=repr)
def test_depth_is_free(learner):
    assert accuracy(fit(learner, hidden_layer_sizes=(12, 12))) > 0.95
    assert accuracy(fit(learner, hidden_layer_sizes=())) < 0.8


@pytest.mark.parametrize("learner", LAYERED + TOPOLOGIES[:1], ids=repr)
def test_weight_decay_shrinks_the_weights(learner):
    free, decayed = (weights(fit(learner, weight_decay=decay)) for decay in (0, 0.01))
    assert np.mean(decayed**2) < np.mean(free**2)


@pytest.mark.parametrize(
    ("learner", "settings"),
    [
        (LAYERED[0], {"learning_rate": 1e30}),
        (LAYERED[0], {"learning_rate": 100}),
        (LAYERED[1], {"max_learning_rate": 1e30}),
        (LAYERED[2], {"mutation_scale": 1e30}),
        (LAYERED[3], {"mutation_scale": 1e300}),
        (TOPOLOGIES[0], {"learning_rate": 1e30}),
        (TOPOLOGIES[0], {"learning_rate": 300}),
    ],
    ids=repr,
)
def test_steps_so_long_that_training_diverges_are_refused(learner, settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        fit(learner, **settings)


@pytest.mark.parametrize(
    ("learner", "total"),
    [(LAYERED[0], 20), (LAYERED[2], 100), (LAYERED[3], 2000), (TOPOLOGIES[0], 4)],
    ids=repr,
)
def test_progress_counts_what_the_user_set(learner, total):
    counts, monitor = [], Monitor()
    monitor.progress = lambda done, of: counts.append((done, of))
    fit(learner, monitor)
    assert counts[-1] == (total, total)
    assert counts == sorted(set(counts))


@pytest.mark.parametrize(
    "operator",
    [
        {"selection": "roulette"},
        {"selection": "rank"},
        {"replacement": "steady_state"},
        {"elitism": 0},
        {"crossover": "weights"},
        {"crossover": "neurons", "crossover_points": 1},
        {"crossover": "blend", "crossover_probability": 0.5},
        {"crossover_probability": 0},
        {"mutation": "uniform"},
        {"mutation": "normal"},
        {"mutation": "cauchy"},
        {"components": None},
    ],
    ids=str,
)
def test_each_genetic_operator_has_its_effect_and_learns(operator):
    learner = GeneticClassifier(generations=300, mutation_probability=0.03)
    fitted = fit(learner, **operator)
    assert accuracy(fitted) > 0.95
    assert fitted.curve_ != fit(learner).curve_


@pytest.mark.parametrize(
    "learner", [GeneticClassifier(generations=100), HillClimbClassifier(generations=500)], ids=repr
)
def test_training_error_never_rises_while_the_best_survives(learner):
    errors = [row["train_error"] for row in fit(learner, weight_decay=0).curve_]
    assert np.diff(errors[1:]).max() < 1e-6


def test_evaluations_count_every_network_scored():
    # Each round also scores those who enter it.
    ga = fit(GeneticClassifier(generations=20, population_size=10, elitism=2))
    assert ga.curve_[-1]["evaluations"] == 20 * 8 + 10 * 10
    climber = fit(HillClimbClassifier(generations=25, children=3))
    assert (climber.curve_[-1]["generation"], climber.curve_[-1]["evaluations"]) == (25, 25 * 3 + 9)


def test_the_climber_shortens_steps_that_are_too_long():
    curve = fit(HillClimbClassifier(generations=5000, mutation_scale=1)).curve_
    assert curve[0]["mutation_scale"] == 1
    assert curve[-1]["mutation_scale"] < 0.3


def test_threads_do_not_change_the_ga(monkeypatch):
    monkeypatch.setattr(population, "_SUMS_PER_TASK", 50_000)
    alone, together = (fit(LAYERED[2], generations=10, n_jobs=jobs).predictor_ for jobs in (1, 2))
    assert pickle.dumps(alone) == pickle.dumps(together)


def test_random_tuning_ignores_the_genetic_operators():
    drawn, again = (fit(LAYERED[1], search="random", mutation_probability=rate) for rate in (0, 1))
    assert drawn.curve_ == again.curve_ != fit(LAYERED[1]).curve_


def test_digits_decode_strictly_inside_the_interval():
    assert_array_equal(decode(np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), 2), [1 / 8, 3 / 8, 5 / 8, 7 / 8])
    assert_allclose(decode(np.array([2, 7]), 10), 0.275)
    assert decode(np.full(12, 15), 16) < 1


@pytest.mark.parametrize("base", [2, 3, 10])
def test_rate_and_momentum_evolve_on_their_grids(base):
    curve = fit(LAYERED[1], base=base, digits=2, max_learning_rate=0.4).curve_
    pairs = np.array([[row["learning_rate"] / 0.4, row["momentum"]] for row in curve])
    assert ((pairs > 0) & (pairs < 1)).all()
    assert_allclose(pairs * base**2 % 1, 0.5)
    assert len(np.unique(pairs, axis=0)) > 1


@pytest.mark.parametrize(
    ("learner", "complaint"),
    [
        (BackpropClassifier(momentum=1), "momentum"),
        (BackpropClassifier(hidden_layer_sizes=(0,)), "hidden_layer_sizes"),
        (GeneticClassifier(crossover="neuron"), "Did you mean 'neurons'"),
        (GeneticClassifier(population_size=10**6), "Lower population_size"),
        (TunedBackpropClassifier(base=1), "base"),
        (TopologyClassifier(loop_steps=1), "loop_steps"),
    ],
    ids=str,
)
def test_bad_settings_are_refused(learner, complaint):
    with pytest.raises(InputError, match=complaint):
        fit(learner)
