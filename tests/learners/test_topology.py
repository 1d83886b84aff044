from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import f1_score

from ecgpipe.learners.network import graph
from ecgpipe.learners.network.descent import Descent
from ecgpipe.learners.network.tiles import tile
from ecgpipe.learners.network.units import kernel_codes
from ecgpipe.learners.topology import TopologyClassifier
from ecgpipe.learners.topology.classifier import ENCODINGS
from ecgpipe.learners.topology.training import Trainer
from ecgpipe.predictors.wired import Wired, stretch_means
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
LOOP = Wired(
    edges=np.array([0, 2, 3]),
    sources=np.array([0, 2, 2]),
    targets=np.array([0, 0, 1]),
    weights=np.array([1, 0.5, 1]),
    biases=np.array([0, 0, 1.0]),
    outputs=np.array([1, 2]),
    steps=3,
    activation="relu",
    output="softmax",
)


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
    network = graph.build_graph(FROM_INPUTS, FROM_NEURONS, OUTPUTS, steps, kernel_codes(activation, loss))
    beats, weights = random_beats(37, 5, 2), graph.random_weights(network, np.random.default_rng(3))

    def error(candidate):
        return plain_loss(plain_scores(candidate, beats.X, steps, activation), beats, loss)

    step = np.zeros_like(weights)
    graph.train(network, weights.copy(), step, tile(beats), np.arange(1), Descent(1.0, 0.0, 0.0))
    expected = numerical_gradient(error, weights)
    assert np.abs(expected[-FROM_NEURONS.sum() :][:2]).min() > 1e-5, "the backward links must matter"
    assert_allclose(-step, expected, atol=1e-6)

    scored, predicted = graph.score(network, weights, tile(beats, 8))
    assert scored == pytest.approx(error(weights), rel=1e-5)
    assert_array_equal(predicted[:37], plain_scores(weights, beats.X, steps, activation).argmax(axis=1))


def test_a_loop_runs_for_its_steps():
    # The hidden neuron takes the values 2, 3 and 3.5.
    probabilities = LOOP.probabilities(np.array([[1.0, 3.0, 9.0]]))
    assert np.log(probabilities[0, 0] / probabilities[0, 1]) == pytest.approx(3.5 - 1)
    assert (LOOP.connections, LOOP.size) == (3 + 2, 3 + 3)


def test_stretch_means():
    assert stretch_means(np.array([[1.0, 3, 5, 6, 7]]), np.array([0, 2, 5])).tolist() == [[2, 6]]


@pytest.mark.parametrize(
    "damage",
    [
        {"sources": np.array([0, 2, 5])},
        {"targets": np.array([0, -1, 1])},
        {"outputs": np.array([1, 3])},
        {"edges": np.array([0, 3, 2])},
        {"weights": np.ones(2)},
        {"steps": 10**9},
        {"output": "other"},
    ],
)
def test_a_damaged_predictor_is_refused(damage):
    with pytest.raises(ValueError, match="network"):
        replace(LOOP, **damage)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_thousands_of_inputs_are_read_in_stretches(encoding):
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((500, 4812)), np.arange(500) % 3
    X[y == 1, 1000:1300] += 1
    X[y == 2, 3000:3300] += 1
    learner = TopologyClassifier(encoding=encoding, generations=2, population_size=6, epochs=30, balance=0)
    fitted = learner.fit(X[:300], y[:300], X_val=X[300:400], y_val=y[300:400])
    assert fitted.score(X[400:], y[400:]) > 0.9

    # The model is the candidate that was scored, and the drawing is the model.
    best = max(fitted.curve_, key=lambda row: row["fitness"])
    assert f1_score(y[300:400], fitted.predict(X[300:400]), average="macro") == pytest.approx(
        best["validation_macro_f1"]
    )
    error = -np.log(fitted.predict_proba(X[300:400])[np.arange(100), y[300:400]]).mean()
    assert error == pytest.approx(best["validation_error"], rel=1e-3)
    nodes, links = fitted.details_["network"]["nodes"], fitted.details_["network"]["links"]
    assert {link[end] for link in links for end in ("from", "to")} == {node["id"] for node in nodes}
    assert sorted(node["class"] for node in nodes if node["kind"] == "output") == [0, 1, 2]
    columns = sum(node["inputs"][1] - node["inputs"][0] + 1 for node in nodes if node["kind"] == "input")
    assert fitted.summary_["connections"] == len(links) + columns


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_only_new_connected_networks_are_trained(encoding, monkeypatch):
    trained, train = [], Trainer.train
    monkeypatch.setattr(
        Trainer, "train", lambda self, wiring: trained.append(wiring.key) or train(self, wiring)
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


def test_the_size_penalty_buys_a_smaller_network():
    free, taxed = (TopologyClassifier(size_penalty=p, generations=12).fit(*quadrants()) for p in (0, 2))
    assert taxed.summary_["connections"] < 0.7 * free.summary_["connections"]
    assert taxed.score(*quadrants(seed=1)) > 0.95
