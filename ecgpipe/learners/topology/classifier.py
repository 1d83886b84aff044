"""The estimator that serves all three encodings."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from ecgpipe.evolution.loop import Monitor, Row, evolve
from ecgpipe.evolution.selection import Selection
from ecgpipe.learners.base import Learned, Problem
from ecgpipe.learners.network.descent import Descent, Momentum
from ecgpipe.learners.network.learner import NetworkLearner
from ecgpipe.learners.network.tiles import tile
from ecgpipe.learners.topology.adjacency import ListEncoding
from ecgpipe.learners.topology.encoding import Encoding
from ecgpipe.learners.topology.lsystem import LSystemEncoding
from ecgpipe.learners.topology.matrix import MatrixEncoding
from ecgpipe.learners.topology.search import WiringSearch
from ecgpipe.learners.topology.training import Trainer
from ecgpipe.parallel import Workers
from ecgpipe.predictors.wired import MOST_STEPS, Wired, stretch_means
from ecgpipe.settings import Count, NonNegative, PopulationSize, Positive, PositiveCount, Probability

ENCODINGS: dict[str, type[Encoding[Any]]] = {
    "matrix": MatrixEncoding,
    "list": ListEncoding,
    "lsystem": LSystemEncoding,
}


@dataclass(eq=False, repr=False, kw_only=True)
class TopologyClassifier(NetworkLearner):
    """Evolves a network's wiring. Fitness is the trained network's validation macro F1, less a size penalty.

    encoding: the chromosome: a connection `matrix`, an adjacency `list`, or the rules of an `lsystem`.
    search: `ga`, or `random`, which trains as many candidates but draws each afresh.
    population_size: networks in each generation.
    generations: how many follow the first, random one.
    selection: how parents are drawn: roulette, rank or tournament.
    elitism: how many of the best pass on unchanged.
    crossover_probability: the chance that a child has two parents.
    mutation_probability: the chance that each link, or each symbol of a rule, mutates.
    resize_probability: the chance that a child gains or loses a hidden neuron.
    size_penalty: the macro F1 that a thousand connections must earn.
    input_neurons: the most there may be; with more columns, each is the mean of a stretch of them.
    hidden_neurons: in the first generation. They may grow to twice as many.
    loop_steps: how often the neurons of a network with loops are updated.
    epochs: how long each candidate trains.
    fitness_beats: the most training beats that candidates train on; null is all.
    batch_size: beats in each step.
    learning_rate: in the first epoch; it falls evenly from there.
    momentum: the share of each step that carries over into the next.
    """

    weight_decay: NonNegative = 3e-3
    encoding: Literal["matrix", "list", "lsystem"] = "matrix"
    search: Literal["ga", "random"] = "ga"
    population_size: PopulationSize = 20
    generations: Count = 25
    selection: Selection = "tournament"
    elitism: Count = 4
    crossover_probability: Probability = 0.7
    mutation_probability: Probability = 0.05
    resize_probability: Probability = 0.2
    size_penalty: NonNegative = 0.02
    input_neurons: Annotated[PositiveCount, Field(le=2000)] = 128
    hidden_neurons: Annotated[PositiveCount, Field(le=500)] = 20
    loop_steps: Annotated[PositiveCount, Field(ge=2, le=MOST_STEPS)] = 2
    epochs: PositiveCount = 10
    fitness_beats: PositiveCount | None = 12_000
    batch_size: PositiveCount = 64
    learning_rate: Positive = 0.1
    momentum: Momentum = 0.9

    def _learn(self, problem: Problem, rng: np.random.Generator, monitor: Monitor) -> Learned:
        trainer = self._trainer(problem, rng)
        encoding = ENCODINGS[self.encoding](
            n_inputs=len(trainer.edges) - 1,
            n_hidden=self.hidden_neurons,
            n_outputs=problem.n_classes,
            most_hidden=2 * self.hidden_neurons,
            mutation_probability=self.mutation_probability,
            resize_probability=self.resize_probability,
        )
        with Workers(trainer, self.n_jobs) as workers:
            run = evolve(WiringSearch(self, encoding, workers), self.generations, rng, monitor)
        predictor = run.best.trained.predictor
        network = drawing(predictor)
        summary = {
            "connections": predictor.connections,
            "neurons": len(network["nodes"]),
            "has_loop": run.best.trained.wiring.has_loop,
            "chromosome_bits": encoding.bits(run.best.chromosome),
            "trained": len(run.state.seen),
            "culled": run.state.culled,
            "repeats": run.state.repeats,
        }
        return Learned(
            predictor, run.history, summary, {"trade_off": run.state.trade_off, "network": network}
        )

    def _trainer(self, problem: Problem, rng: np.random.Generator) -> Trainer:
        columns = problem.train.X.shape[1]
        n_inputs = min(columns, self.input_neurons)
        edges = np.arange(n_inputs + 1) * columns // n_inputs
        sample = problem.train.sample(self.fitness_beats, rng)
        train, validation = (
            replace(beats, X=stretch_means(beats.X, edges))
            for beats in (sample.take(rng.permutation(len(sample.y))), problem.validation)
        )
        return Trainer(
            batches=tile(train, min(self.batch_size, len(train.y))),
            validation=tile(validation),
            truth=validation.y,
            edges=edges,
            activation=self.activation,
            loss=self.loss,
            loop_steps=self.loop_steps,
            epochs=self.epochs,
            descent=Descent(self.learning_rate, self.momentum, self.weight_decay),
            seed=int(rng.integers(2**32)),
        )


def drawing(network: Wired) -> Row:
    """Its nodes and links as JSON values. Inputs that it does not read are left out."""
    edges, classes, n_inputs = network.edges.tolist(), network.outputs.tolist(), len(network.edges) - 1
    read = np.unique(network.sources[network.sources < n_inputs]).tolist()
    nodes: list[Row] = [{"id": i, "kind": "input", "inputs": [edges[i], edges[i + 1] - 1]} for i in read]
    for neuron in range(len(network.biases)):
        if neuron in classes:
            nodes.append({"id": n_inputs + neuron, "kind": "output", "class": classes.index(neuron)})
        else:
            nodes.append({"id": n_inputs + neuron, "kind": "hidden", "activation": network.activation})
    links = zip(network.sources.tolist(), network.targets.tolist(), network.weights.tolist(), strict=True)
    return {"nodes": nodes, "links": [{"from": a, "to": n_inputs + b, "weight": w} for a, b, w in links]}
