"""What the learners that search for small networks share: which point of the front is kept, and its report."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ecgpipe.datasets.confusion import macro_f1
from ecgpipe.errors import InputError
from ecgpipe.evolution.loop import Row
from ecgpipe.evolution.pareto import smallest_within
from ecgpipe.learners.base import Beats, Learned, Learner, Problem
from ecgpipe.predictors.activations import Activation
from ecgpipe.predictors.graph import Graph
from ecgpipe.settings import NonNegative, PositiveCount


@dataclass(frozen=True)
class Point:
    """A network of the front."""

    graph: Graph
    search_error: float
    validation_error: float
    error: float
    """The error by which a point is chosen."""


@dataclass(eq=False, repr=False, kw_only=True)
class FrontLearner(Learner):
    """A search on two objectives, error and connections. It ends with the best network found at each size.

    tolerance: the smallest network whose error is within this of the lowest is kept.
    max_connections: only networks with at most this many connections can be kept; null sets no limit.
    """

    tolerance: NonNegative = 0.002
    max_connections: PositiveCount | None = None

    def _keep_one(self, points: Sequence[Point], problem: Problem, curve: list[Row]) -> Learned:
        """Choose the model among the points, and report them all, smallest first."""
        if not np.isfinite([point.error for point in points]).any():
            raise InputError("Training diverged: every network overflowed. Lower learning_rate.")
        points = sorted(points, key=lambda point: point.graph.connections)
        sizes = np.array([point.graph.connections for point in points])
        # Where even the smallest network is over the limit, it is kept.
        allowed = max(1, int((sizes <= (self.max_connections or np.inf)).sum()))
        errors = np.array([point.error for point in points[:allowed]])
        kept = smallest_within(errors, sizes[:allowed], self.tolerance)
        rows = [
            {**_describe_point(point, problem), "kept": place == kept} for place, point in enumerate(points)
        ]
        graph, own = points[kept].graph, rows[kept]
        summary = {
            "connections": own["connections"],
            "hidden_neurons": own["hidden_neurons"],
            "inputs_read": len(own["inputs"]),
        }
        details = {
            "front": rows,
            "tolerance": self.tolerance,
            "inputs_read": own["inputs"],
            "network": drawing(graph, problem.columns),
        }
        return Learned(graph, curve, summary, details, tuple(point.graph for point in points))


def _macro_f1(graph: Graph, beats: Beats) -> float:
    return macro_f1(beats.y, graph.probabilities(beats.X).argmax(axis=1), len(graph.outputs))


def _describe_point(point: Point, problem: Problem) -> Row:
    graph = point.graph
    return {
        "connections": graph.connections,
        "hidden_neurons": len(graph.bias) - len(graph.outputs),
        "inputs": np.unique(problem.columns[graph.columns]).tolist(),
        "error": point.error,
        "search_error": point.search_error,
        "validation_error": point.validation_error,
        "validation_macro_f1": _macro_f1(graph, problem.validation),
    }


def drawing(graph: Graph, columns: np.ndarray) -> Row:
    """Its nodes and links as JSON values. `columns` holds the column of X behind each of the learner's inputs."""
    nodes: list[Row] = [
        {"kind": "input", "inputs": [column, column]} for column in columns[graph.columns].tolist()
    ]
    nodes += [{"kind": "hidden", "activation": Activation(code).name} for code in graph.activation]
    for label, node in enumerate(graph.outputs):
        nodes[node] = {"kind": "output", "class": label}
    links = zip(graph.source.tolist(), graph.target.tolist(), graph.weight.tolist(), strict=True)
    return {
        "nodes": [{"id": number, **node} for number, node in enumerate(nodes)],
        "links": [{"from": source, "to": target, "weight": weight} for source, target, weight in links],
    }
