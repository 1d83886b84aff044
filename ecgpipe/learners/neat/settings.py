"""NEAT's settings."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from ecgpipe.evolution.selection import Selection
from ecgpipe.evolution.variation import Distribution
from ecgpipe.learners.front import FrontLearner
from ecgpipe.settings import Count, NonNegative, PopulationSize, Positive, PositiveCount, Probability

Activations = Annotated[tuple[Literal["sigmoid", "tanh", "relu", "gaussian"], ...], Field(min_length=1)]
Rate = Annotated[NonNegative, Field(le=1_000)]


@dataclass(eq=False, repr=False, kw_only=True)
class NeatSettings(FrontLearner):
    """A genome's error is its cross-entropy on a batch of training rows, plus weight decay.

    population_size: genomes in each generation.
    generations: the most generations.
    patience: stop after this many generations with no lower validation error; null never stops early.
    batch_size: the most training rows that score a generation. Each generation uses the next batch.
    input_neurons: how many of the most telling inputs the search may choose from.
    max_hidden: the most hidden neurons in a genome.
    max_synapses: the most synapses in a genome.
    initial_synapses: the mean number of synapses into each output at the start.
    activations: those that hidden neurons may have, from sigmoid, tanh, relu and gaussian.
    size_penalty: added to the training error for each enabled neuron and synapse.
    weight_decay: how strongly large weights are penalised. The penalty falls a hundredfold over the run.
    max_species: the most species at one time.
    compatibility_threshold: a genome at this distance from every species founds a new one.
    stagnation: a species that is not the best dies out after this many generations with no lower error.
    selection: how parents are drawn from the best fifth of a species: roulette, rank or tournament.
    crossover_probability: the chance that a child has two parents.
    add_neuron_rate: the mean number of synapses in a child that a new neuron splits.
    add_synapse_rate: the mean number of new synapses in a child.
    toggle_neuron_rate: the mean number of inputs and hidden neurons disabled or re-enabled in a child.
    toggle_synapse_rate: the mean number of synapses disabled or re-enabled in a child.
    weight_rate: the mean number of weights perturbed in a child.
    bias_rate: the mean number of biases perturbed in a child.
    activation_rate: the mean number of neurons in a child that draw a new activation function.
    parameter_rate: the mean number of activation parameters perturbed in a child.
    mutation_scale: the scale of the largest perturbations and new weights; it falls to a fifth by the end.
    mutation: the distribution of perturbations: normal, uniform, laplace or cauchy.
    mutate_weak_neurons: whether neurons that hardly move the outputs mutate more often.
    gradient_steps: steps of gradient descent on each network in each generation.
    learning_rate: of those steps.
    """

    population_size: Annotated[PopulationSize, Field(le=10_000)] = 32
    generations: Count = 4000
    patience: PositiveCount | None = None
    batch_size: Annotated[PositiveCount, Field(ge=32)] = 2048
    input_neurons: PositiveCount = 48
    max_hidden: Annotated[Count, Field(le=1_000)] = 80
    max_synapses: Annotated[PositiveCount, Field(le=10_000)] = 640
    initial_synapses: Rate = 1.0
    activations: Activations = ("sigmoid", "tanh", "relu", "gaussian")
    size_penalty: NonNegative = 5e-6
    weight_decay: NonNegative = 0.01
    max_species: PositiveCount = 4
    compatibility_threshold: Positive = 1.5
    stagnation: PositiveCount = 30
    selection: Selection = "tournament"
    crossover_probability: Probability = 0.5
    add_neuron_rate: Rate = 0.2
    add_synapse_rate: Rate = 1.0
    toggle_neuron_rate: Rate = 0.02
    toggle_synapse_rate: Rate = 0.1
    weight_rate: Rate = 1.0
    bias_rate: Rate = 0.2
    activation_rate: Rate = 0.02
    parameter_rate: Rate = 0.2
    mutation_scale: Annotated[Positive, Field(le=1_000)] = 1.0
    mutation: Distribution = "normal"
    mutate_weak_neurons: bool = False
    gradient_steps: Count = 0
    learning_rate: Annotated[Positive, Field(le=1_000)] = 0.1

    def mutation_rates(self) -> np.ndarray:
        """In the order in which the mutation module numbers them."""
        return np.array(
            [
                self.add_neuron_rate,
                self.add_synapse_rate,
                self.toggle_neuron_rate,
                self.toggle_synapse_rate,
                self.weight_rate,
                self.bias_rate,
                self.activation_rate,
                self.parameter_rate,
            ]
        )
