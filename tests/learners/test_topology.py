from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_classification
from sklearn.metrics import f1_score

from ecgpipe.evolution.pareto import hypervolume
from ecgpipe.learners.folds import fold_numbers
from ecgpipe.learners.network import sparse
from ecgpipe.learners.network.descent import Descent
from ecgpipe.learners.network.tiles import tile
from ecgpipe.learners.network.units import kernel_codes
from ecgpipe.learners.topology import TopologyClassifier
from ecgpipe.learners.topology.classifier import ENCODINGS
from ecgpipe.learners.topology.training import Trainer
from ecgpipe.predictors.format1 import upgraded
from ecgpipe.predictors.graph import Graph
from tests.learners.networks import PLAIN, numerical_gradient, plain_loss, quadrants, random_beats

# Targets in rows. Neurons 0 and 1 form a loop, 2 feeds itself, output 3 feeds back, and input 0 skips to 4.
FROM_INPUTS = np.array(
    [[1, 1, 1, 1, 1], [0, 1, 0, 0, 0], [0, 0, 0, 0, 0], [0, 0, 0, 0, 0], [1, 0, 0, 0, 0]], bool
)
FROM_NEURONS = np.array(
    [[0, 1, 0, 1, 0], [1, 0, 0, 0, 0], [0, 1, 1, 0, 0], [1, 0, 1, 0, 0], [1, 1, 1, 1, 1]], bool
)
OUTPUTS = np.array([4, 3])

# Input 0 is the mean of two columns. It feeds hidden neuron 0, which feeds itself and the first output.
FORMAT_1_LOOP = {
    "edges": np.array([0, 2, 3]),
    "sources": np.array([0, 2, 2]),
    "targets": np.array([0, 0, 1]),
    "weights": np.array([1, 0.5, 1]),
    "biases": np.array([0, 0, 1.0]),
    "outputs": np.array([1, 2]),
    "steps": 3,
    "activation": "relu",
    "output": "softmax",
}
LOOP = Graph(**upgraded("wired.Wired", FORMAT_1_LOOP)[1])


def plain_scores(weights, X, steps, activation):
    matrix, among = np.zeros((5, 6)), np.zeros((5, 5))
    present = np.column_stack([FROM_INPUTS, np.ones(5, bool)])
    matrix[present], among[FROM_NEURONS] = np.split(weights, [present.sum()])
    values = np.zeros((len(X), 5))
    for neuron in list(range(5)) * steps:
        sums = X @ matrix[neuron, :-1] + matrix[neuron, -1] + values @ among[neuron]
        values[:, neuron] = sums if neuron in OUTPUTS else PLAIN[activation](sums)
    return values[:, OUTPUTS]


@pytest.mark.parametrize(
    ("activation", "loss", "steps"),
    [("sigmoid", "squared_error", 2), ("tanh", "cross_entropy", 4), ("relu", "cross_entropy", 3)],
)
def test_gradient_through_loops_agrees_with_finite_differences(activation, loss, steps):
    network = sparse.build_network(FROM_INPUTS, FROM_NEURONS, OUTPUTS, steps, kernel_codes(activation, loss))
    beats, weights = random_beats(37, 5, 2), sparse.random_weights(network, np.random.default_rng(3))

    def error(candidate):
        return plain_loss(plain_scores(candidate, beats.X, steps, activation), beats, loss)

    step = np.zeros_like(weights)
    sparse.train(network, weights.copy(), step, tile(beats), np.arange(1), Descent(1.0, 0.0, 0.0))
    expected = numerical_gradient(error, weights)
    assert np.abs(expected[-FROM_NEURONS.sum() :][:2]).min() > 1e-5, "the backward links must matter"
    assert_allclose(-step, expected, atol=1e-6)

    scored, predicted = sparse.score(network, weights, tile(beats, 8))
    assert scored == pytest.approx(error(weights), rel=1e-5)
    assert_array_equal(predicted[:37], plain_scores(weights, beats.X, steps, activation).argmax(axis=1))


def test_a_loop_runs_for_its_steps():
    # The hidden neuron takes the values 2, 3 and 3.5.
    probabilities = LOOP.probabilities(np.array([[1.0, 3.0, 9.0]]))
    assert np.log(probabilities[0, 0] / probabilities[0, 1]) == pytest.approx(3.5 - 1)
    assert LOOP.connections == 3 + 3


@pytest.mark.parametrize(
    "damage",
    [
        {"source": LOOP.source + 5},
        {"target": LOOP.target[::-1]},
        {"target": LOOP.target - 1},
        {"outputs": np.array([6, 8])},
        {"activation": LOOP.activation + 9},
        {"weight": np.ones(2)},
        {"steps": 10**9},
        {"output": "other"},
    ],
)
def test_a_damaged_predictor_is_refused(damage):
    with pytest.raises(ValueError, match="network"):
        replace(LOOP, **damage)


def needles(count=1000):
    """Three of 2,000 unrelated inputs tell the class. Their neighbours would drown them in any mean."""
    X, y = np.random.default_rng(0).standard_normal((count, 2000)), np.arange(count) % 3
    X[:, [7, 1000, 1999]] += 3.5 * np.eye(3)[y]
    return X, y


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_few_telling_inputs_are_found_among_thousands(encoding):
    X, y = needles()
    learner = TopologyClassifier(encoding=encoding, generations=6, balance=0, tolerance=0.03)
    fitted = learner.fit(X[:600], y[:600], X_val=X[600:800], y_val=y[600:800])
    assert fitted.score(X[800:], y[800:]) > 0.95
    assert len({7, 1000, 1999} & set(fitted.details_["inputs_read"])) >= 2

    # Each row of the front describes its model, and the drawing is the model that was kept.
    for row, model in zip(fitted.details_["front"], fitted.front_, strict=True):
        found = model.probabilities(X[600:800])
        f1 = f1_score(y[600:800], found.argmax(axis=1), average="macro")
        error = -np.log(found[np.arange(200), y[600:800]]).mean()
        assert (f1, error) == pytest.approx((row["validation_macro_f1"], row["validation_error"]), rel=1e-3)
        assert (model.inner is fitted.predictor_.inner) == row["kept"]
    nodes, links = fitted.details_["network"]["nodes"], fitted.details_["network"]["links"]
    assert {link[end] for link in links for end in ("from", "to")} == {node["id"] for node in nodes}
    assert sorted(node["class"] for node in nodes if node["kind"] == "output") == [0, 1, 2]
    assert fitted.summary_["connections"] == len(links)


def test_folds_keep_patients_whole_and_share_out_the_classes():
    groups = np.arange(120) // 4
    beats = replace(random_beats(120, 1, 2), y=(groups < 6).astype(np.int32), groups=groups)
    numbers = fold_numbers(beats, 3, np.random.default_rng(0))
    assert (numbers.reshape(30, 4).std(axis=1) == 0).all()
    assert np.bincount(numbers[beats.y == 1]).tolist() == [8, 8, 8]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_only_new_connected_networks_are_trained(encoding, monkeypatch):
    trained, train = [], Trainer.score
    monkeypatch.setattr(
        Trainer, "score", lambda self, wiring: trained.append(wiring.key) or train(self, wiring)
    )
    learner = TopologyClassifier(
        encoding=encoding, hidden_neurons=2, generations=5, population_size=10, epochs=1
    )
    summary = learner.fit(*quadrants()).summary_
    assert len(trained) == len(set(trained)) == summary["trained"] == len(learner.details_["trade_off"])
    assert summary["culled"] > 0
    assert summary["repeats"] > 0


def test_random_search_trains_as_many_candidates():
    settings = {"generations": 3, "population_size": 10, "elitism": 2, "epochs": 1}
    ga, random = (
        TopologyClassifier(search=search, **settings).fit(*quadrants()) for search in ("ga", "random")
    )
    assert ga.summary_["trained"] == random.summary_["trained"] == 10 + 3 * 8
    assert ga.details_["trade_off"][10:] != random.details_["trade_off"][10:]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_the_ga_finds_a_better_front_than_random_search(encoding):
    X, y = make_classification(500, 24, n_informative=8, n_classes=3, class_sep=1.5, random_state=0)

    def volume(search):
        fitted = TopologyClassifier(encoding=encoding, search=search).fit(X, y)
        front = fitted.details_["front"]
        errors, sizes = (np.array([row[name] for row in front]) for name in ("search_error", "connections"))
        assert (np.diff(errors) < 0).all()
        return hypervolume(errors, sizes, np.log(3), 1000)

    assert volume("ga") > volume("random")


def test_three_settings_pick_a_point_of_the_same_front():
    def fit(**settings):
        return TopologyClassifier(generations=20, **settings).fit(*quadrants())

    best, close = fit(tolerance=0), fit(tolerance=0.1)
    limited, taxed = fit(max_connections=4), fit(size_penalty=15)
    front = best.details_["front"]
    lowest = min(row["error"] for row in front)
    assert [row["error"] for row in front if row["kept"]] == [lowest]
    near = [row["connections"] for row in front if row["error"] <= lowest + 0.1]
    assert close.summary_["connections"] == min(near)
    assert limited.summary_["connections"] <= 4
    assert taxed.summary_["connections"] < 0.7 * best.summary_["connections"]
    assert taxed.score(*quadrants(seed=1)) > 0.95
