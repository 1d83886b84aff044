"""A generation of NEAT against neat-python's, from the same networks and on every beat, on one thread.

neat-python's own evaluator takes one beat at a time, which nobody would use on thousands of beats. So the
peer is given a NumPy evaluator that takes them all at once.
"""

import tempfile
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

import neat
import numpy as np

from benchmarks.common import Row, workload
from ecgpipe.evolution.loop import Monitor, Run
from ecgpipe.learners.neat import NeatClassifier
from ecgpipe.learners.neat.genome import Genomes
from ecgpipe.learners.neat.phenotype import express
from ecgpipe.parallel import one_blas_thread

POPULATION = 100
TIMED_GENERATIONS = 20
PEER_GENERATIONS = 3

_GENE = {"init_mean": 0, "init_stdev": 1, "init_type": "gaussian", "min_value": -30, "max_value": 30}
_GENE |= {"mutate_power": 0.5, "mutate_rate": 0.02, "replace_rate": 0}
CONFIG = """
[NEAT]
pop_size = {population}
fitness_criterion = max
fitness_threshold = 0
reset_on_extinction = False
no_fitness_termination = True
seed = 0
[DefaultGenome]
num_inputs = {inputs}
num_outputs = {outputs}
num_hidden = 0
feed_forward = True
initial_connection = unconnected
compatibility_disjoint_coefficient = 1
compatibility_weight_coefficient = 0.4
conn_add_prob = 0.5
conn_delete_prob = 0.1
node_add_prob = 0.2
node_delete_prob = 0.02
single_structural_mutation = False
structural_mutation_surer = default
activation_default = tanh
activation_options = tanh
activation_mutate_rate = 0
aggregation_default = sum
aggregation_options = sum
aggregation_mutate_rate = 0
enabled_default = True
enabled_mutate_rate = 0.001
enabled_rate_to_true_add = 0
enabled_rate_to_false_add = 0
{genes}
[DefaultSpeciesSet]
compatibility_threshold = 3
[DefaultStagnation]
species_fitness_func = max
max_stagnation = 30
species_elitism = 1
[DefaultReproduction]
elitism = 1
survival_threshold = 0.2
min_species_size = 2
"""


class Stopwatch(Monitor):
    """Times the last generations of a run, and keeps the population that they began with."""

    def update(self, run: Run[Any, Any], steps: int) -> None:
        if len(run.history) - 1 == steps - TIMED_GENERATIONS:
            self.genomes, self.start = run.state.genomes, time.perf_counter()
        elif len(run.history) - 1 == steps:
            self.seconds = (time.perf_counter() - self.start) / TIMED_GENERATIONS


def peer_population(genomes: Genomes, n_classes: int) -> neat.Population:
    """neat-python with our genomes' expressed wiring and weights, and its own tanh in hidden neurons."""
    genes = [
        f"{gene}_{key} = {value}" for gene in ("bias", "weight", "response") for key, value in _GENE.items()
    ]
    sizes = {"population": POPULATION, "inputs": genomes.inputs.shape[1], "outputs": n_classes}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "neat.ini"
        path.write_text(CONFIG.format(genes="\n".join(genes), **sizes))
        parts = neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation
        config = neat.Config(*parts, path)
    population, rules = neat.Population(config), config.genome_config
    hidden_keys: dict[float, int] = {}
    for row, genome in enumerate(population.population.values()):
        graph = express(genomes, row, n_classes)
        # Children inherit biases, so keys that follow the bias let relatives' genes line up.
        hidden = [hidden_keys.setdefault(b, n_classes + len(hidden_keys)) for b in graph.bias[:-n_classes]]
        keys = [*(-1 - graph.columns).tolist(), *hidden, *range(n_classes)]
        for key, bias in zip(keys[len(graph.columns) :], graph.bias.tolist(), strict=True):
            node = genome.nodes[key] = genome.create_node(rules, key)
            node.bias, node.response, node.activation = bias, 1.0, "identity" if key < n_classes else "tanh"
        for source, target, weight in zip(graph.source, graph.target, graph.weight.tolist(), strict=True):
            genome.add_connection(rules, keys[source], keys[target], weight, True)
    rules.node_indexer = count(n_classes + len(hidden_keys))
    population.species.speciate(config, population.population, 0)
    return population


def vectorised(network: neat.nn.FeedForwardNetwork, columns: np.ndarray) -> np.ndarray:
    """A float32 matrix product for each neuron, over all beats. The result has a row for each class."""
    values = dict(zip(network.input_nodes, columns, strict=True))
    silent = np.zeros(columns.shape[1], np.float32)
    for node, _, _, bias, _, links in network.node_evals:
        weights = np.array([weight for _, weight in links], np.float32)
        total = bias + (
            weights @ np.array([values.get(source, silent) for source, _ in links]) if links else silent
        )
        values[node] = total if node in network.output_nodes else np.tanh(total)
    return np.array([values.get(node, silent) for node in network.output_nodes])


def peer_time(population: neat.Population, columns: np.ndarray, y: np.ndarray) -> float:
    """Seconds a generation."""
    is_truth = (y == np.unique(y)[:, None]).astype(np.float32)

    def fitness(genomes: list[tuple[int, Any]], config: neat.Config) -> None:
        for _, genome in genomes:
            scores = vectorised(neat.nn.FeedForwardNetwork.create(genome, config), columns)
            scores -= scores.max(axis=0)
            genome.fitness = float(
                np.vdot(scores, is_truth) - np.log(np.exp(scores).sum(axis=0)).sum()
            ) / len(y)

    start = time.perf_counter()
    with one_blas_thread():
        population.run(fitness, PEER_GENERATIONS)
    return (time.perf_counter() - start) / PEER_GENERATIONS


def measure() -> Iterator[Row]:
    X, y, X_val, y_val = workload()
    n_classes = len(np.unique(y))
    for generations in (60, 600):
        ours = Stopwatch()
        model = NeatClassifier(
            population_size=POPULATION, batch_size=len(y), input_neurons=X.shape[1], generations=generations
        )
        model.fit(X, y, X_val=X_val, y_val=y_val, monitor=ours)
        columns = np.ascontiguousarray(model.predictor_.transform(X).T, np.float32)
        synapses = np.mean([express(ours.genomes, row, n_classes).connections for row in range(POPULATION)])
        yield Row(
            "neat, a generation",
            f"{len(y):,} beats, {POPULATION} networks of {synapses:.0f} synapses",
            ours.seconds,
            "neat-python with a NumPy evaluator",
            peer_time(peer_population(ours.genomes, n_classes), columns, y),
            "Ours also breeds and scores its front.",
        )
