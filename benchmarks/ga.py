"""A generation of the weight-evolving GA beside one of PyGAD, on one thread.

Both evolve every weight of the same network, cross at one point, mutate 1% of the genes, keep two elite,
and score each child on all the beats.
"""

import time
from collections.abc import Iterator
from functools import partial

import numpy as np
import pygad

from benchmarks.common import Row, best_time, workload
from benchmarks.plain_network import HIDDEN, count_weights, error
from ecgpipe.learners.ga import GeneticClassifier
from ecgpipe.parallel import one_blas_thread

POPULATION = 100
GENERATIONS = 250
PEER_GENERATIONS = 6


def pygad_seconds(X, y):
    """Its quickest generation, without its set-up."""
    ends = []
    peer = pygad.GA(
        num_generations=PEER_GENERATIONS,
        sol_per_pop=POPULATION,
        num_parents_mating=POPULATION // 2,
        num_genes=int(count_weights(X, y)),
        gene_type=np.float32,
        init_range_low=-0.1,
        init_range_high=0.1,
        fitness_func=lambda _ga, weights, _index: -error(weights, X, y),
        parent_selection_type="tournament",
        keep_elitism=2,
        crossover_type="single_point",
        mutation_percent_genes=1,
        on_generation=lambda _ga: ends.append(time.perf_counter()),
        random_seed=0,
        suppress_warnings=True,
    )
    with one_blas_thread():
        peer.run()
    return float(np.diff(ends).min())


def measure() -> Iterator[Row]:
    all_X, all_y, X_val, y_val = workload()
    ours = GeneticClassifier(
        hidden_layer_sizes=(HIDDEN,),
        activation="relu",
        population_size=POPULATION,
        generations=GENERATIONS,
        components=None,
        fitness_beats=None,
        replacement="generational",
        elitism=2,
        crossover="weights",
        crossover_points=1,
        crossover_probability=1,
        mutation_probability=0.01,
    )
    for stride in (10, 1):
        X, y = all_X[::stride].copy(), all_y[::stride]
        yield Row(
            "ga, a generation",
            f"{len(X):,} × {X.shape[1]}, {HIDDEN} hidden, population {POPULATION}",
            best_time(partial(ours.fit, X, y, X_val=X_val, y_val=y_val), repeats=2) / GENERATIONS,
            "PyGAD",
            pygad_seconds(X, y),
            "Ours is a whole fit's mean; the peer's is its quickest generation.",
        )
