import json
import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ecgpipe.evolution.loop import Monitor
from ecgpipe.learners.base import Beats
from ecgpipe.learners.neat import NeatClassifier, classifier, mutation, search
from ecgpipe.learners.neat.crossover import cross
from ecgpipe.learners.neat.evaluation import evaluate, make_sheet, outputs
from ecgpipe.learners.neat.genome import ID_LIMIT, take, unconnected
from ecgpipe.learners.neat.gradient import descend
from ecgpipe.learners.neat.phenotype import express
from ecgpipe.learners.neat.speciation import Species, distances, offspring, rank_members, speciate
from ecgpipe.learners.neat.strength import measure_strengths
from ecgpipe.predictors.base import softmax

INPUTS, OUTPUTS = 5, 3
HIDDEN_ACTIVATIONS = np.arange(1, 5)
seeds = st.integers(0, 2**32 - 1)


def genes(genomes, row=0):
    return genomes.neurons[row, : genomes.n_neurons[row]], genomes.synapses[row, : genomes.n_synapses[row]]


def shuffle_genes(genomes, rng):
    """One round of crossover between random pairs, then of every mutation."""
    everyone = np.arange(len(genomes.inputs))
    children = take(genomes, rng.choice(everyone, len(everyone)))
    cross(children, everyone, genomes, rng.permutation(everyone), rng.integers(2**62, size=len(everyone)))
    rates = np.array([0.5, 1.5, 0.1, 0.2, 1, 0.5, 0.3, 0.5])
    mutation.mutate(
        children,
        everyone,
        rates,
        rng,
        n_outputs=OUTPUTS,
        activations=HIDDEN_ACTIVATIONS,
        scale=1.0,
        distribution="normal",
    )
    return children


def random_genomes(rng, rounds=40):
    genomes = unconnected(6, INPUTS, OUTPUTS, max_hidden=10, max_synapses=50)
    for _ in range(rounds):
        genomes = shuffle_genes(genomes, rng)
    return genomes


def random_beats(rng, count=9):
    X = rng.normal(size=(count, INPUTS)).astype(np.float32)
    return Beats(X, rng.integers(OUTPUTS, size=count, dtype=np.int32), np.ones(count, np.float32))


def apply(genomes, kind, draws=(0, 0, 0), step=0.0, row=0):
    one = np.array([row]), np.array([kind]), np.array([draws], float), np.array([step], float)
    mutation.apply_mutations(genomes, *one, OUTPUTS, HIDDEN_ACTIVATIONS)


def one_link(count=1, weight=0.7):
    """Input 2 feeds the first output."""
    genomes = unconnected(count, INPUTS, OUTPUTS, max_hidden=4, max_synapses=12)
    for row in range(count):
        apply(genomes, mutation.ADD_SYNAPSE, (0, 0, 0.25), weight, row)
    return genomes


def plain_outputs(genomes, row, beat):
    """One beat, by recursion from the outputs."""
    neurons, synapses = genes(genomes, row)
    known = {node: float(beat[node]) * genomes.inputs[row, node] for node in range(INPUTS)}

    def value(node):
        if node not in known:
            neuron = neurons[node - INPUTS]
            incoming = synapses[(synapses["target"] == node) & synapses["enabled"]]
            z = float(neuron["bias"]) + sum(
                float(link["weight"]) * value(link["source"]) for link in incoming
            )
            p = float(neuron["parameters"][neuron["activation"]])
            results = (
                z,
                1 / (1 + math.exp(-p * z)),
                math.tanh(p * z),
                max(z, 0) + p * min(z, 0),
                math.exp(-((p * z) ** 2)),
            )
            known[node] = results[neuron["activation"]] * neuron["enabled"]
        return known[node]

    return [value(INPUTS + len(neurons) - OUTPUTS + label) for label in range(OUTPUTS)]


def plain_error(genomes, row, beats):
    odds = softmax(np.array([plain_outputs(genomes, row, beat) for beat in beats.X]))
    return -np.log(odds[np.arange(len(odds)), beats.y]).mean()


def rings(count=240):
    X = np.random.default_rng(0).normal(size=(count, 4))
    return X, np.digitize(np.hypot(X[:, 0], X[:, 1]), [0.9, 1.5])


def test_xor_is_solved_by_growing_a_hidden_neuron():
    X, y = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0])
    models = [
        NeatClassifier(random_state=seed, generations=300).fit(X, y, X_val=X, y_val=y) for seed in range(20)
    ]
    assert (
        sum((model.predict(X) == y).all() and model.summary_["hidden_neurons"] > 0 for model in models) >= 19
    )
    assert NeatClassifier(generations=0).fit(X, y).summary_["hidden_neurons"] == 0


@given(seeds, st.integers(0, 12), st.integers(1, 60))
def test_long_chains_of_mutation_and_crossover_keep_genomes_sound(seed, max_hidden, max_synapses):
    rng = np.random.default_rng(seed)
    genomes = unconnected(4, INPUTS, OUTPUTS, max_hidden, max_synapses)
    numbers = set()
    for round_ in range(300):
        genomes = shuffle_genes(genomes, rng)
        neurons, synapses = genes(genomes, round_ % 4)
        ids = np.concatenate([np.arange(INPUTS), neurons["id"]])
        assert (np.diff(ids) > 0).all()
        assert ids[-OUTPUTS:].tolist() == list(range(ID_LIMIT - OUTPUTS, ID_LIMIT))
        assert neurons["enabled"][-OUTPUTS:].all()
        assert ((synapses["source"] >= 0) & (synapses["source"] < len(ids) - OUTPUTS)).all()
        assert ((synapses["target"] >= INPUTS) & (synapses["target"] < len(ids))).all()
        assert (synapses["source"] < synapses["target"]).all(), "a cycle needs a synapse that leads back"
        assert (np.diff(synapses["innovation"]) > 0).all()
        numbers |= set(
            zip(synapses["innovation"], ids[synapses["source"]], ids[synapses["target"]], strict=True)
        )
    assert len(numbers) == len({entry[0] for entry in numbers}) == len({entry[1:] for entry in numbers})


@given(seeds)
def test_the_fast_evaluator_and_the_predictor_agree_with_a_plain_one(seed):
    rng = np.random.default_rng(seed)
    genomes, beats = random_genomes(rng), random_beats(rng)
    sheet = make_sheet(beats, genomes, OUTPUTS)
    for row in range(6):
        plain = np.array([plain_outputs(genomes, row, beat) for beat in beats.X])
        np.testing.assert_allclose(outputs(genomes, row, sheet).T, plain, atol=1e-4)
        assert evaluate(genomes, np.array([row]), sheet)[0, 0] == pytest.approx(
            plain_error(genomes, row, beats), abs=1e-4
        )
        np.testing.assert_allclose(express(genomes, row, OUTPUTS).probabilities(beats.X), softmax(plain))


@given(seeds, st.integers(1, 200))
def test_what_a_sheet_remembers_changes_no_result(seed, n_beats):
    rng = np.random.default_rng(seed)
    genomes, beats, everyone = random_genomes(rng), random_beats(rng, n_beats), np.arange(6)
    used = make_sheet(beats, genomes, OUTPUTS)
    for _ in range(10):
        genomes = shuffle_genes(genomes, rng)
        fresh = [
            evaluate(genomes, np.array([row]), make_sheet(beats, genomes, OUTPUTS))[0] for row in everyone
        ]
        np.testing.assert_array_equal(evaluate(genomes, everyone, used), fresh)


def test_a_split_has_weight_one_in_and_the_old_weight_out_and_the_same_numbers_everywhere():
    genomes = one_link(2)
    apply(genomes, mutation.ADD_NEURON, row=0)
    apply(genomes, mutation.ADD_NEURON, row=1)
    _, synapses = genes(genomes)
    assert synapses[["source", "target", "enabled"]].tolist() == [(2, 5, True), (2, 6, False), (5, 6, True)]
    assert synapses["weight"] == pytest.approx([1, 0.7, 0.7])
    assert synapses["innovation"].tolist() == genes(genomes, 1)[1]["innovation"].tolist()


def test_switching_activation_and_back_keeps_its_parameter():
    genomes = one_link()
    apply(genomes, mutation.ADD_NEURON)
    apply(genomes, mutation.PERTURB_PARAMETER, step=1.0)
    apply(genomes, mutation.CHANGE_ACTIVATION, (0, 0, 0.99))
    graph = express(genomes, 0, OUTPUTS)
    assert (graph.activation[0], graph.parameter[0]) == (4, 1)
    apply(genomes, mutation.CHANGE_ACTIVATION)
    graph = express(genomes, 0, OUTPUTS)
    assert (graph.activation[0], graph.parameter[0]) == (1, 1 + mutation.PARAMETER_STEP)


@pytest.mark.parametrize(
    ("kind", "draws", "left"),
    [
        (mutation.TOGGLE_NEURON, (0, 0, 0.9), 0),
        (mutation.TOGGLE_NEURON, (0, 0, 0), 1),
        (mutation.TOGGLE_SYNAPSE, (0, 0, 0), 1),
    ],
    ids=["hidden neuron", "input", "synapse"],
)
def test_disabling_takes_synapses_out_and_enabling_brings_them_back(kind, draws, left):
    genomes = one_link()
    apply(genomes, mutation.ADD_NEURON)
    apply(genomes, kind, draws)
    graph = express(genomes, 0, OUTPUTS)
    assert (len(graph.weight), graph.columns.tolist()) == (left, [])
    apply(genomes, kind, draws)
    graph = express(genomes, 0, OUTPUTS)
    assert (len(graph.weight), graph.columns.tolist()) == (2, [2])


def test_crossover_mixes_matching_genes_and_takes_the_rest_from_the_fitter():
    parents = one_link(2)
    apply(parents, mutation.PERTURB_WEIGHT, step=1.0, row=1)
    apply(parents, mutation.ADD_SYNAPSE, (0, 0, 0.45), 3.0, row=0)
    apply(parents, mutation.ADD_SYNAPSE, (0, 0, 0.0), 9.0, row=1)
    children = take(parents, [0] * 200)
    cross(
        children,
        np.arange(200),
        parents,
        np.ones(200, int),
        np.random.default_rng(0).integers(2**62, size=200),
    )
    assert (children.n_synapses == 2).all()
    assert (children.synapses["weight"][:, 1] == 3).all()
    weights, counts = np.unique(children.synapses["weight"][:, 0], return_counts=True)
    assert weights == pytest.approx([0.7, 1.7])
    assert counts.min() > 70


def test_a_distant_genome_founds_a_species_if_there_is_room():
    genomes = one_link(3)
    apply(genomes, mutation.PERTURB_WEIGHT, step=1.0, row=1)
    apply(genomes, mutation.ADD_NEURON, row=2)
    assert distances(genomes, genomes)[0] == pytest.approx([0, 0.4, 2])
    for most, expected in [(1, {0: [0, 1, 2]}), (3, {0: [0, 1], 7: [2]})]:
        species = speciate(genomes, [Species(0, np.arange(3))], 1.0, most, 7)
        assert {one.id: one.members.tolist() for one in species} == expected


def test_fitness_is_shared_and_stagnant_species_die_but_for_the_best():
    errors = np.arange(20.0)
    crowd, few = Species(0, np.delete(np.arange(20), [1, 2])), Species(1, np.array([2, 1]))
    species = [few, crowd]
    rank_members(species, errors)
    assert species[0] is crowd
    places = offspring(species, errors, stagnation=2)
    assert places.sum() == 20
    assert places[1] > places[0]
    rank_members(species, errors)
    rank_members(species, errors)
    assert offspring(species, errors, stagnation=2).tolist() == [20, 0]


def test_strength_is_how_far_the_outputs_move_and_the_weak_mutate_more():
    rng = np.random.default_rng(0)
    genomes, beats = one_link(), random_beats(rng)
    apply(genomes, mutation.ADD_SYNAPSE, (0, 0, 0), 0.01)
    apply(genomes, mutation.ADD_NEURON, (0.99, 0.99, 0.25))
    apply(genomes, mutation.ADD_NEURON, (0.25, 0.25, 0.25))
    measure_strengths(genomes, np.array([0]), make_sheet(beats, genomes, OUTPUTS))
    strengths = genes(genomes)[0]["strength"][:2]
    assert sorted(strengths) == pytest.approx(
        np.abs(np.tanh(beats.X[:, [0, 2]])).mean(axis=0) * [0.01, 0.7], abs=1e-5
    )
    for _ in range(400):
        apply(genomes, mutation.PERTURB_PARAMETER, rng.random(3), 1 / mutation.PARAMETER_STEP)
    assert genes(genomes)[0]["parameters"][strengths.argmin(), 2] == pytest.approx(300, abs=30)


@pytest.mark.parametrize("seed", range(3))
def test_a_gradient_step_follows_the_numerical_gradient(seed):
    rng = np.random.default_rng(seed)
    genomes, beats = random_genomes(rng), random_beats(rng)
    neurons, synapses = genes(genomes)
    numerical = []
    for values in (neurons["bias"], synapses["weight"]):
        for index, kept in enumerate(values.copy()):
            errors = []
            for nudge in (1e-3, -1e-3):
                values[index] = kept + nudge
                errors.append(plain_error(genomes, 0, beats))
            values[index] = kept
            numerical.append((errors[0] - errors[1]) / 2e-3)
    before = np.concatenate([neurons["bias"], synapses["weight"]])
    descend(genomes, 0, make_sheet(beats, genomes, OUTPUTS), 1.0)
    step = before - np.concatenate([neurons["bias"], synapses["weight"]])
    np.testing.assert_allclose(step, numerical / np.maximum(np.linalg.norm(numerical), 1), atol=1e-3)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"selection": "roulette", "mutate_weak_neurons": True},
        {"selection": "rank", "gradient_steps": 1, "population_size": 12},
    ],
    ids=str,
)
def test_it_learns_rings_and_reports_a_constant_population(options):
    X, y = rings()
    model = NeatClassifier(generations=400, **options).fit(X, y, X_val=X, y_val=y)
    assert model.score(X, y) > 0.85, "a linear model gets under 0.5"
    details = json.loads(json.dumps(model.details_))
    sizes = {}
    for row in details["species"]:
        sizes[row["step"]] = sizes.get(row["step"], 0) + row["size"]
    assert set(sizes.values()) == {model.population_size}
    assert len(sizes) <= 200
    assert max(row["species"] for row in model.curve_) > 1
    assert {0, 1} <= set(details["inputs_read"])
    assert len(details["network"]["links"]) == model.summary_["synapses"]


@given(st.integers(2, 9), st.integers(1, 12))
def test_the_population_is_constant_in_every_generation(population_size, max_species):
    settings = {
        "population_size": population_size,
        "max_species": max_species,
        "compatibility_threshold": 0.5,
    }
    model = NeatClassifier(generations=40, stagnation=3, **settings).fit(*rings(40))
    steps, sizes = zip(*[(row["step"], row["size"]) for row in model.details_["species"]], strict=True)
    assert np.bincount(steps, sizes).tolist() == [population_size] * 41


class Checkpoint(Monitor):
    saved = None

    def resume(self):
        return self.saved and pickle.loads(self.saved)

    def update(self, run, steps):
        if len(run.history) == steps // 2:
            self.saved = pickle.dumps(run)


@pytest.mark.parametrize("gradient_steps", [0, 1])
def test_resuming_and_threads_change_nothing(monkeypatch, gradient_steps):
    X, y = rings()
    model = NeatClassifier(
        generations=60, batch_size=64, mutate_weak_neurons=True, gradient_steps=gradient_steps
    )

    def result(monitor=None):
        model.fit(X, y, monitor=monitor)
        return model.predict_proba(X).tobytes(), model.curve_, model.details_

    checkpoint = Checkpoint()
    whole = result(checkpoint)
    assert result(checkpoint) == whole
    monkeypatch.setattr(classifier, "THREADS_PAY_FROM", 0)
    model.set_params(n_jobs=3)
    assert result() == whole


def test_the_front_runs_from_small_to_accurate_and_a_limit_picks_from_it():
    X, y = rings()
    free, limited = (NeatClassifier(generations=200, max_connections=most).fit(X, y) for most in (None, 6))
    front = free.details_["front"]
    assert front[0]["connections"] <= 1
    assert front[-1]["validation_error"] < front[0]["validation_error"] - 0.2
    assert [model.inner.connections for model in free.front_] == [row["connections"] for row in front]
    assert limited.summary_["connections"] <= 6 < free.summary_["connections"]


def test_the_stated_share_of_children_is_crossed(monkeypatch):
    crossed = []
    monkeypatch.setattr(search, "cross", lambda children, rows, *rest: crossed.append(len(rows)))
    NeatClassifier(generations=100, max_species=1, crossover_probability=0.5).fit(*rings())
    assert np.mean(crossed) == pytest.approx(0.5 * 31, abs=1)
