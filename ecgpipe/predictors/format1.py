"""Format 1 had two kinds of freely wired network. Both load as today's `Graph`."""

from typing import Any

import numpy as np

from ecgpipe.predictors.activations import Activation

Fields = dict[str, Any]
_GRAPH = "graph.Graph"
_MOST_COLUMNS = 1_000_000


def upgraded(kind: str, fields: Fields) -> tuple[str, Fields]:
    """A stored predictor's kind and fields, as they are today."""
    if kind == "wired.Wired":
        return _GRAPH, _from_wired(fields)
    if kind == _GRAPH and "n_classes" in fields:
        # The outputs were the last neurons.
        nodes = np.arange(len(fields["columns"]) + len(fields["bias"]))
        others = {name: value for name, value in fields.items() if name != "n_classes"}
        return _GRAPH, {**others, "outputs": nodes[-fields["n_classes"] :]}
    return kind, fields


def _from_wired(old: Fields) -> Fields:
    """Its input i was the mean of columns edges[i] to edges[i + 1] - 1. Each mean becomes a linear neuron."""
    edges, widths = old["edges"], np.diff(old["edges"])
    if edges[0] != 0 or edges.max() > _MOST_COLUMNS or (widths < 1).any():
        raise ValueError("the network's inputs are out of order")
    n_columns, n_means, hidden = int(edges[-1]), len(widths), Activation[old["activation"]]
    columns, by_target = np.arange(n_columns), np.argsort(old["targets"], kind="stable")
    activation = np.full(n_means + len(old["biases"]), hidden.value)
    activation[:n_means] = activation[n_means + old["outputs"]] = Activation.identity
    targets = np.concatenate([np.arange(n_means).repeat(widths), n_means + old["targets"][by_target]])
    return {
        "columns": columns,
        "bias": np.concatenate([np.zeros(n_means), old["biases"]]),
        "activation": activation,
        "parameter": np.full(len(activation), hidden.plain_parameter),
        "source": np.concatenate([columns, n_columns + old["sources"][by_target]]),
        "target": n_columns + targets,
        "weight": np.concatenate([(1 / widths).repeat(widths), old["weights"][by_target]]),
        "outputs": n_columns + n_means + old["outputs"],
        "steps": old["steps"],
        "output": old["output"],
    }
