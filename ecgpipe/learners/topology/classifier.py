"""The estimator that serves all three encodings."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ecgpipe.evolution.loop import Monitor, evolve
from ecgpipe.learners.base import Learned, Problem
from ecgpipe.learners.front import Point
from ecgpipe.learners.selection import Ranges, ranked_inputs
from ecgpipe.learners.topology.adjacency import ListEncoding
from ecgpipe.learners.topology.encoding import Encoding
from ecgpipe.learners.topology.lsystem import LSystemEncoding
from ecgpipe.learners.topology.matrix import MatrixEncoding
from ecgpipe.learners.topology.search import WiringSearch
from ecgpipe.learners.topology.settings import TopologySettings
from ecgpipe.learners.topology.training import Trainer
from ecgpipe.parallel import Workers

ENCODINGS: dict[str, type[Encoding[Any]]] = {
    "matrix": MatrixEncoding,
    "list": ListEncoding,
    "lsystem": LSystemEncoding,
}
_CONNECTIONS_A_PENALTY = 1000
# The folds flatter the networks that they chose, and the validation patients are few. So both choose the model.
_VALIDATION_SHARE = 0.25


@dataclass(eq=False, repr=False, kw_only=True)
class TopologyClassifier(TopologySettings):
    """Evolves a network's wiring and inputs for low error and few connections. Backpropagation trains each."""

    def _choose_inputs(self, X: np.ndarray, y: np.ndarray) -> Ranges:
        return ranked_inputs(X, y, self.input_neurons)

    def _learn(self, problem: Problem, rng: np.random.Generator, monitor: Monitor) -> Learned:
        encoding = ENCODINGS[self.encoding](
            n_inputs=problem.train.X.shape[1],
            n_hidden=self.hidden_neurons,
            n_outputs=problem.n_classes,
            most_hidden=2 * self.hidden_neurons,
            mutation_probability=self.mutation_probability,
            resize_probability=self.resize_probability,
            input_probability=self.input_probability,
        )
        with Workers(Trainer(self, problem, rng), self.n_jobs) as workers:
            run = evolve(WiringSearch(self, encoding, workers), self.generations, rng, monitor)
            front = run.state.front
            finished = workers.map(Trainer.finish, [member.wiring for member in front])

        points = []
        for member, (graph, validation_error) in zip(front, finished, strict=True):
            error = _VALIDATION_SHARE * validation_error + (1 - _VALIDATION_SHARE) * member.score.error
            penalty = self.size_penalty * graph.connections / _CONNECTIONS_A_PENALTY
            points.append(Point(graph, member.score.error, validation_error, error + penalty))
        learned = self._keep_one(points, problem, run.history)
        kept = next(
            member for member, point in zip(front, points, strict=True) if point.graph is learned.predictor
        )
        summary = {
            **learned.summary,
            "neurons": len(learned.details["network"]["nodes"]),
            "has_loop": kept.wiring.has_loop,
            "chromosome_bits": encoding.bits(kept.chromosome),
            "trained": len(run.state.seen),
            "culled": run.state.culled,
            "repeats": run.state.repeats,
        }
        return replace(
            learned, summary=summary, details={**learned.details, "trade_off": run.state.trade_off}
        )
