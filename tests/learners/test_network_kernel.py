from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from ecgpipe.evolution.breeding import breed
from ecgpipe.evolution.variation import perturb
from ecgpipe.learners.network import climber, fastmath
from ecgpipe.learners.network.dense import Network
from ecgpipe.learners.network.descent import LONGEST_GRADIENT, Descent, descend
from ecgpipe.learners.network.population import Population
from ecgpipe.learners.network.tiles import tile
from tests.learners.networks import numerical_gradient, plain_error, plain_loss, random_beats

NETWORKS = [
    Network((5, 3), "relu", "cross_entropy"),
    Network((5, 6, 3), "sigmoid", "squared_error"),
    Network((5, 6, 3), "relu", "cross_entropy"),
    Network((5, 4, 7, 3), "relu", "squared_error"),
    Network((5, 4, 2, 5, 3), "tanh", "cross_entropy"),
]
each_network = pytest.mark.parametrize("network", NETWORKS, ids=str)


@pytest.mark.parametrize(
    ("ours", "exact", "points", "absolute"),
    [
        (fastmath.tanh, np.tanh, np.linspace(-20, 20, 999), 0),
        (fastmath.sigmoid, expit, np.linspace(-40, 40, 999), 3e-7),
        (fastmath.exp, np.exp, np.linspace(-10, 10, 999), 0),
        (fastmath.log, np.log, np.geomspace(1e-9, 1e9, 999), 0),
    ],
)
def test_fast_functions_agree_with_exact_ones(ours, exact, points, absolute):
    points = points.astype(np.float32)
    assert_allclose([ours(x) for x in points], exact(points.astype(float)), rtol=2e-6, atol=absolute)


def test_exp_is_never_zero_or_infinite():
    assert 0 < fastmath.exp(np.float32(-1e30)) < 1e-37
    assert 1e37 < fastmath.exp(np.float32(1e30)) < np.inf


@each_network
def test_error_agrees_with_a_plain_network(network):
    beats, weights = random_beats(2500, 5, 3), 3 * network.random_weights(np.random.default_rng(0))
    assert network.error(weights, beats) == pytest.approx(plain_error(network, weights, beats), rel=1e-5)


@each_network
def test_gradient_agrees_with_finite_differences(network):
    beats, weights = random_beats(37, 5, 3), network.random_weights(np.random.default_rng(0))
    step = np.zeros_like(weights)
    error = network.train(weights.copy(), step, beats, np.arange(37), 64, Descent(1.0, 0.0, 0.0))
    expected = numerical_gradient(lambda nudged: plain_error(network, nudged, beats), weights)
    assert_allclose(-step, expected, atol=1e-6)
    assert error == pytest.approx(plain_error(network, weights, beats), rel=1e-5)


def test_a_short_last_batch_counts_each_beat_once():
    network, beats = NETWORKS[2], random_beats(37, 5, 3)
    weights = network.random_weights(np.random.default_rng(0))
    error = network.train(weights, np.zeros_like(weights), beats, np.arange(37), 8, Descent(0.0, 0.0, 0.0))
    assert error == pytest.approx(plain_error(network, weights, beats), rel=1e-5)


def test_descent_with_momentum_and_decay():
    weights, velocity = np.float32([1, -2]), np.float32([0.5, 0])
    descend(weights, velocity, np.float32([1, 0]), Descent(0.1, 0.8, 0.5))
    assert_allclose(velocity, [0.4 - 0.1 - 0.05, 0.1], rtol=1e-6)
    assert_allclose(weights, [1.25, -1.9], rtol=1e-6)


def test_a_long_gradient_is_shortened():
    weights = np.zeros(2, np.float32)
    descend(weights, np.zeros(2, np.float32), np.float32([300, 400]), Descent(1.0, 0.0, 0.0))
    assert_allclose(weights, -LONGEST_GRADIENT * np.array([0.6, 0.8]), rtol=1e-6)


@each_network
def test_the_predictor_is_the_trained_network(network):
    beats, weights = random_beats(5000, 5, 3), network.random_weights(np.random.default_rng(0))
    # The cross-entropy of softmax outputs checks the layers; sigmoid outputs must rank classes alike.
    softmax = replace(network, loss="cross_entropy")
    expected = softmax.predictor(weights).probabilities(beats.X)
    assert plain_loss(np.log(expected), beats, softmax.loss) == pytest.approx(
        plain_error(softmax, weights, beats)
    )
    probabilities = network.predictor(weights).probabilities(beats.X)
    assert_array_equal(probabilities.argmax(axis=1), expected.argmax(axis=1))
    assert_allclose(probabilities.sum(axis=1), 1)


def test_the_predictor_counts_weights_and_biases():
    predictor = NETWORKS[2].predictor(np.zeros(57, np.float32))
    assert (predictor.connections, predictor.size) == (5 * 6 + 6 * 3, 57)


@pytest.mark.parametrize(
    "damage",
    [{"weights": np.zeros(56)}, {"sizes": np.array([5])}, {"sizes": np.ones(3)}, {"activation": "eval"}],
)
def test_a_damaged_predictor_is_refused(damage):
    with pytest.raises(ValueError, match="network"):
        replace(NETWORKS[2].predictor(np.zeros(57, np.float32)), **damage)


@each_network
@pytest.mark.parametrize("crossover", ["weights", "neurons", "blend"])
def test_inherited_sums_give_the_true_errors_after_many_generations(network, crossover):
    rng, beats = np.random.default_rng(0), random_beats(600, 5, 3)
    population = Population(
        network, tile(beats), np.stack([network.random_weights(rng) for _ in range(9)]), 1
    )
    how = {"weights": {}, "neurons": {"blocks": network.neuron_lengths}, "blend": {"crossover": "blend"}}
    for generation in range(50):
        kept = np.arange(generation % 8)
        brood = breed(population.weights, np.ones(9), 9 - len(kept), rng, points=2, **how[crossover])
        perturb(brood.children, 0.2, np.full(brood.children.shape[1], 0.1), "normal", rng)
        expected = np.concatenate([population.weights[kept], brood.children])
        population.replace(kept, brood)
        assert_array_equal(population.weights, expected)
    assert_allclose(
        population.errors, [plain_error(network, w, beats) for w in population.weights], rtol=2e-5
    )


@each_network
def test_the_climber_makes_the_choices_of_a_plain_one(network):
    rng, beats, decay = np.random.default_rng(0), random_beats(600, 5, 3), 0.01
    weights = network.random_weights(rng)
    genes, draws = rng.integers(len(weights), size=(25, 3)), rng.standard_normal((25, 3))

    def cost(candidate):
        return plain_error(network, candidate, beats) + decay / 2 * candidate @ candidate

    parent, plain_steps = weights.astype(float), np.full(len(weights), 0.3)
    for generation in zip(genes, draws, strict=True):
        family = [parent]
        for gene, draw in zip(*generation, strict=True):
            family.append(parent + np.eye(len(parent))[gene] * plain_steps[gene] * draw)
            plain_steps[gene] *= climber.GROWTH if cost(family[-1]) < cost(parent) else climber.SHRINKAGE
        parent = min(family, key=cost)

    steps = np.full(len(weights), 0.3, np.float32)
    error = climber.climb(network, tile(beats), weights, steps, genes, draws, decay)
    assert_allclose(weights, parent, atol=1e-5)
    assert_allclose(steps, plain_steps, rtol=1e-5)
    assert error == pytest.approx(plain_error(network, parent, beats), rel=1e-5)
