"""The NEAT estimator, and what it reports."""

import math
from dataclasses import dataclass, replace

import numpy as np
from joblib import effective_n_jobs

from ecgpipe.evolution.loop import Monitor, evolve
from ecgpipe.learners.base import Learned, Problem
from ecgpipe.learners.neat.search import NeatSearch
from ecgpipe.learners.neat.settings import NeatSettings
from ecgpipe.learners.selection import Ranges, ranked_inputs
from ecgpipe.parallel import Workers

SPECIES_STEPS = 200
# Handing work to threads costs milliseconds. It pays only from this many pairs of a network and a row.
THREADS_PAY_FROM = 2_000_000
# A gradient step costs about as much as scoring this many networks.
_GRADIENT_COST = 10


@dataclass(eq=False, repr=False, kw_only=True)
class NeatClassifier(NeatSettings):
    """A network whose wiring, weights and activation functions evolve from a few synapses."""

    def _choose_inputs(self, X: np.ndarray, y: np.ndarray) -> Ranges:
        return ranked_inputs(X, y, self.input_neurons)

    def _learn(self, problem: Problem, rng: np.random.Generator, monitor: Monitor) -> Learned:
        rows = min(self.batch_size, len(problem.train.y))
        work = self.population_size * rows * (1 + _GRADIENT_COST * self.gradient_steps)
        threads = effective_n_jobs(self.n_jobs or 1) if work >= THREADS_PAY_FROM else 1
        with Workers[NeatSettings](self, threads, cluster=False) as workers:
            search = NeatSearch(self, problem, rng, workers, threads)
            run = evolve(search, self.generations, rng, monitor, self.patience)

        curve = [
            {name: value for name, value in row.items() if name != "species_sizes"} for row in run.history
        ]
        learned = self._keep_one(search.points(run.state), problem, curve)
        summary = {
            **learned.summary,
            "synapses": learned.summary["connections"],
            "best_generation": run.best_step,
        }
        species = [
            {"step": row["step"], "species": number, "size": size}
            for row in run.history[:: math.ceil(len(run.history) / SPECIES_STEPS)]
            for number, size in sorted(row["species_sizes"].items())
        ]
        return replace(learned, summary=summary, details={**learned.details, "species": species})
