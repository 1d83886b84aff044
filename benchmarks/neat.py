"""A generation of NEAT against neat-python's, from the same networks and on every beat, on one thread."""

import tempfile
import time
from collections.abc import Callable, Iterator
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
from ecgpipe.predictors.base import softmax

POPULATION = 100
TIMED_GENERATIONS = 20
PEER_GENERATIONS = 3
# neat-python's own evaluator takes a beat at a time, so it is timed on this many and scaled.
PEER_BEATS = 100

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


def beat_by_beat(network: neat.nn.FeedForwardNetwork, beats: list[list[float]]) -> np.ndarray:
    return np.array([network.activate(beat) for beat in beats])


def vectorised(network: neat.nn.FeedForwardNetwork, columns: np.ndarray) -> np.ndarray:
    """A float32 matrix product for each neuron, over all beats."""
    values = dict(zip(network.input_nodes, columns, strict=True))
    silent = np.zeros(columns.shape[1], np.float32)
    for node, _, _, bias, _, links in network.node_evals:
        weights = np.array([weight for _, weight in links], np.float32)
        total = bias + (
            weights @ np.array([values.get(source, silent) for source, _ in links]) if links else silent
        )
        values[node] = total if node in network.output_nodes else np.tanh(total)
    return np.array([values.get(node, silent) for node in network.output_nodes]).T


def peer_time(
    population: neat.Population,
    run: Callable[..., np.ndarray],
    X: Any,
    y: np.ndarray,
    scale: float,
    steps: int,
) -> float:
    """Seconds a generation, with the time spent on beats multiplied by `scale`."""
    on_beats = 0.0

    def fitness(genomes: list[tuple[int, Any]], config: neat.Config) -> None:
        nonlocal on_beats
        for _, genome in genomes:
            network = neat.nn.FeedForwardNetwork.create(genome, config)
            start = time.perf_counter()
            genome.fitness = float(np.log(softmax(run(network, X))[np.arange(len(y)), y] + 1e-30).mean())
            on_beats += time.perf_counter() - start

    start = time.perf_counter()
    with one_blas_thread():
        population.run(fitness, steps)
    return (time.perf_counter() - start + (scale - 1) * on_beats) / steps


def measure() -> Iterator[Row]:
    X, y, X_val, y_val = workload()
    n_classes, columns = len(np.unique(y)), np.ascontiguousarray(X.T, np.float32)
    for generations in (60, 600):
        ours = Stopwatch()
        model = NeatClassifier(population_size=POPULATION, batch_size=len(y), generations=generations)
        model.fit(X, y, X_val=X_val, y_val=y_val, monitor=ours)
        synapses = np.mean([len(express(ours.genomes, row, n_classes).weight) for row in range(POPULATION)])
        size = f"{len(y):,} beats, {POPULATION} networks of {synapses:.0f} synapses"

        few = X[:PEER_BEATS].tolist(), y[:PEER_BEATS]
        plain = peer_time(
            peer_population(ours.genomes, n_classes), beat_by_beat, *few, len(y) / PEER_BEATS, 1
        )
        note = f"the peer's evaluation is scaled from {PEER_BEATS} beats"
        yield Row("neat, a generation", size, ours.seconds, "neat-python", plain, note)
        fast = peer_time(
            peer_population(ours.genomes, n_classes), vectorised, columns, y, 1, PEER_GENERATIONS
        )
        yield Row("neat, a generation", size, ours.seconds, "neat-python with a NumPy evaluator", fast)
