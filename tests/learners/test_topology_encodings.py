import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.sparse.csgraph import shortest_path

from ecgpipe.evolution.variation import k_point
from ecgpipe.learners.topology import adjacency, matrix
from ecgpipe.learners.topology.adjacency import ListEncoding
from ecgpipe.learners.topology.classifier import ENCODINGS
from ecgpipe.learners.topology.lsystem import Grammar, LSystemEncoding, grow
from ecgpipe.learners.topology.matrix import MatrixEncoding
from ecgpipe.learners.topology.wiring import useful_neurons, wire

# Neurons 1 to 3 are inputs, and 7 and 8 outputs.
A = "0000000000000000000000110000001100000011000111000001110000011100"
B = "0000000000000000000100110000000000000111000101000001010000010100"
CHILD = "0000000000000000000100110000000100000011000111000001110000011100"
A_AS_LIST = ((1, 4, 5, 6), (2, 4, 5, 6), (3, 4, 5, 6), (4, 7, 8), (5, 7, 8), (6, 7, 8))
MATRIX, LIST = MatrixEncoding(3, 3, 2, 3), ListEncoding(3, 3, 2, 3)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def bits(text):
    return np.array([digit == "1" for digit in text])


def count_hidden(encoding, chromosome):
    if isinstance(encoding, ListEncoding):
        return sum(0 < entry[0] - encoding.n_inputs <= encoding.most_hidden for entry in chromosome)
    return len(encoding.decode(chromosome)) - encoding.n_inputs - encoding.n_outputs


def test_example_a_is_a_layered_network_in_both_encodings():
    assert adjacency.encode(MATRIX.decode(bits(A))) == A_AS_LIST
    assert_array_equal(matrix.encode(LIST.decode(A_AS_LIST)), bits(A))
    assert not wire(MATRIX.decode(bits(A)), 3, 2).has_loop


def test_example_b_has_a_loop_and_an_isolated_neuron():
    links = MATRIX.decode(bits(B))
    assert adjacency.encode(links) == ((1, 4, 6), (2, 4, 6), (3, 4, 6), (4, 6, 7, 8), (6, 4, 7, 8))
    assert useful_neurons(links, 3, 2).tolist() == [True, False, True, True, True]
    wiring = wire(links, 3, 2)
    assert wiring.has_loop
    assert len(wiring.from_neurons) == 4


def test_crossing_the_examples_brings_neuron_5_back_and_opens_the_loop():
    child = k_point(bits(B), bits(A), np.array([31]))[0]
    assert_array_equal(child, bits(CHILD))
    links = MATRIX.decode(child)
    assert adjacency.encode(links) == (*A_AS_LIST[:4], (5, 8), (6, 4, 7, 8))
    assert useful_neurons(links, 3, 2).all()
    assert not wire(links, 3, 2).has_loop


def test_matrices_cross_at_one_point_within_their_species(rng):
    stranger = np.ones(81, bool)
    children = {MATRIX.crossover(bits(B), [stranger, bits(A)], rng).tobytes() for _ in range(1000)}
    assert children == {bits(B[:cut] + A[cut:]).tobytes() for cut in range(1, 64)}
    assert_array_equal(MATRIX.crossover(bits(B), [stranger], rng), bits(B))


def test_a_neuron_is_a_row_and_a_column():
    links = np.array([[0, 1], [0, 0]], bool)
    grown = matrix.insert_neuron(links, 1, np.ones((3, 3), bool))
    assert_array_equal(grown, [[0, 1, 1], [1, 1, 1], [0, 1, 0]])
    assert_array_equal(matrix.delete_neuron(grown, 1), links)


def test_lists_cross_by_whole_entries(rng):
    other = adjacency.encode(MATRIX.decode(bits(B)))
    children = [LIST.crossover(A_AS_LIST, [other], rng) for _ in range(50)]
    assert {entry for child in children for entry in child} == {*A_AS_LIST, *other}
    assert {tuple(entry[0] for entry in child) for child in children} == {(1, 2, 3, 4, 5, 6), (1, 2, 3, 4, 6)}


def test_rules_grow_the_matrix_from_the_axiom():
    rules = np.array([[[1, 2], [0, 1]], [[1, 1], [2, 2]], [[0, 2], [2, 0]]])
    assert grow(rules, 2, 4, 4).tolist() == [[1, 1, 0, 2], [2, 2, 2, 0], [1, 2, 1, 1], [0, 1, 2, 2]]
    assert_array_equal(grow(rules, 5, 19, 7), grow(rules, 5, 32, 32)[:19, :7])


def test_a_new_lsystem_neuron_leaves_the_others_alone(rng):
    encoding = LSystemEncoding(40, 10, 3, 20)
    rules = encoding.random(rng).rules
    small, large = (encoding.decode(Grammar(rules, n_hidden, np.ones(40, bool))) for n_hidden in (10, 11))
    assert small.any()
    assert_array_equal(matrix.delete_neuron(large, 50), small)


@pytest.mark.parametrize("inputs", [17, 30, 60, 128, 2000])
def test_the_lsystem_is_at_most_a_twentieth_of_the_matrix(inputs, rng):
    encoding = LSystemEncoding(inputs, 20, 2, 40, resize_probability=1)
    chromosome = encoding.random(rng)
    for _ in range(300):
        chromosome = encoding.mutate(chromosome, rng)
        assert encoding.bits(chromosome) <= min(650 + inputs, (inputs + 40 + 2) ** 2 / 20)


@pytest.mark.parametrize("name", ENCODINGS)
def test_neurons_are_inserted_and_deleted_within_bounds(name, rng):
    encoding = ENCODINGS[name](6, 4, 3, 8, mutation_probability=0.05, resize_probability=0.5)
    chromosome, counts = encoding.random(rng), []
    for _ in range(600):
        chromosome = encoding.mutate(chromosome, rng)
        counts.append(count_hidden(encoding, chromosome))
    assert min(counts) <= 2
    assert max(counts) == 8


@pytest.mark.parametrize("name", ["matrix", "list"])
def test_mutation_alone_does_not_fill_the_network(name, rng):
    encoding = ENCODINGS[name](40, 10, 6, 20, mutation_probability=0.1)
    links = rng.random((56, 56)) < encoding.link_odds(np.ones(40, bool), np.ones(10, bool)) / 3
    padded = np.insert(np.insert(links, [50] * 10, False, axis=0), [50] * 10, False, axis=1)
    first = chromosome = matrix.encode(links) if name == "matrix" else adjacency.encode(padded)
    for _ in range(30):
        chromosome = encoding.mutate(chromosome, rng)
    before, after = encoding.decode(first), encoding.decode(chromosome)
    assert after.sum() == pytest.approx(before.sum(), rel=0.25)
    assert (after & before).sum() < 0.5 * before.sum()


def test_pruning_culling_and_order_agree_with_shortest_paths(rng):
    outcomes = set()
    for _ in range(300):
        links = rng.random((11, 11)) < rng.uniform(0.05, 0.3)
        links[:, :3] = False
        reaches = np.isfinite(shortest_path(links))
        useful = reaches[:3].any(axis=0) & reaches[:, -2:].any(axis=1)
        wiring = wire(links, 3, 2)
        assert (wiring is None) == (not useful[-2:].all())
        if wiring is not None:
            assert wiring.from_neurons.sum() + wiring.from_inputs.sum() == links[:, useful][useful].sum()
            assert wiring.has_loop == (links & reaches.T)[useful].any()
            # One step carries the inputs to every neuron.
            assert (wiring.from_inputs.any(axis=1) | np.tril(wiring.from_neurons, -1).any(axis=1)).all()
        outcomes.add(wiring and wiring.has_loop)
    assert outcomes == {None, True, False}


def test_the_key_tells_networks_apart_and_not_chromosomes(rng):
    for _ in range(50):
        links = rng.random((14, 14)) < 0.4
        links[0, -2:] = True
        key = wire(links, 5, 2).key
        order = np.concatenate([np.arange(5), 5 + rng.permutation(7), [12, 13]])
        dead_end = np.zeros((15, 15), bool)
        dead_end[:, 8] = True
        same = matrix.insert_neuron(links[order][:, order], 8, dead_end)
        same[:, :5] = rng.random((15, 5)) < 0.5
        assert wire(same, 5, 2).key == key
        links[1, -1] ^= True
        assert wire(links, 5, 2).key != key


@pytest.mark.parametrize("name", ENCODINGS)
def test_a_mutation_takes_up_or_drops_one_whole_input(name, rng):
    encoding, changes = ENCODINGS[name](12, 4, 3, 8, input_probability=1), set()
    for _ in range(60):
        parent = encoding.random(rng)
        before, after = encoding.decode(parent), encoding.decode(encoding.mutate(parent, rng))
        if before[:12].any():
            changed = np.flatnonzero((before != after).any(axis=1))
            assert len(changed) <= 1
            changes |= {(before[row].any(), after[row].any()) for row in changed}
    assert changes == {(True, False), (False, True)}
