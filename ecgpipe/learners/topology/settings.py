"""The settings of the topology learners."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from ecgpipe.evolution.selection import Selection
from ecgpipe.learners.front import FrontLearner
from ecgpipe.learners.network.descent import Momentum
from ecgpipe.learners.network.learner import NetworkLearner
from ecgpipe.learners.network.units import HiddenActivation
from ecgpipe.predictors.graph import MOST_STEPS
from ecgpipe.settings import Count, NonNegative, PopulationSize, Positive, PositiveCount, Probability


@dataclass(eq=False, repr=False, kw_only=True)
class TopologySettings(NetworkLearner, FrontLearner):
    """A candidate's error is cross-validated on the training patients.

    encoding: the chromosome: a connection `matrix`, an adjacency `list`, or the rules of an `lsystem`.
    search: `ga`, or `random`, which trains as many candidates but draws each afresh.
    population_size: networks in each generation.
    generations: how many follow the first, random one.
    selection: how parents are drawn: roulette, rank or tournament.
    elitism: at least this many pass on unchanged. Each generation has this many fewer children than places.
    crossover_probability: the chance that a child has two parents.
    resize_probability: the chance that a child gains or loses a hidden neuron.
    input_probability: the chance that any other child takes up or drops an input.
    mutation_probability: in the remaining children, the chance that each link or symbol of a rule mutates.
    size_penalty: added to the error for each thousand connections when the model is chosen from the front.
    input_neurons: how many of the most telling inputs the search may choose from.
    hidden_neurons: the most in the first generation. They may grow to twice as many.
    loop_steps: how often the neurons of a network with loops are updated.
    folds: how many parts the patients are dealt into. Each scores a network that trained on the others.
    epochs: how long a candidate trains for each fold.
    max_steps: the most batches in that time, which keeps large studies quick; null sets no limit.
    fitness_beats: the most training rows in the folds; null is all.
    batch_size: rows in each step.
    learning_rate: of the first step; it falls evenly from there.
    momentum: the share of each step that carries over into the next.
    """

    activation: HiddenActivation = "relu"
    weight_decay: NonNegative = 3e-3
    encoding: Literal["matrix", "list", "lsystem"] = "matrix"
    search: Literal["ga", "random"] = "ga"
    population_size: PopulationSize = 32
    generations: Count = 40
    selection: Selection = "tournament"
    elitism: Count = 4
    crossover_probability: Probability = 0.3
    resize_probability: Probability = 0.2
    input_probability: Probability = 0.5
    mutation_probability: Probability = 0.05
    size_penalty: NonNegative = 0.0
    input_neurons: Annotated[PositiveCount, Field(le=2000)] = 48
    hidden_neurons: Annotated[PositiveCount, Field(le=500)] = 8
    loop_steps: Annotated[PositiveCount, Field(ge=2, le=MOST_STEPS)] = 2
    folds: Annotated[PositiveCount, Field(ge=2, le=100)] = 3
    epochs: PositiveCount = 12
    max_steps: PositiveCount | None = 400
    fitness_beats: PositiveCount | None = 18_000
    batch_size: PositiveCount = 64
    learning_rate: Positive = 0.1
    momentum: Momentum = 0.9
