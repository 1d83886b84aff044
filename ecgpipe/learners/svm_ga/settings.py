"""The evolved SVM's settings."""

from dataclasses import dataclass
from typing import Annotated, Literal, get_args

from pydantic import Field

from ecgpipe.evolution.selection import Selection
from ecgpipe.learners.base import SelectingLearner
from ecgpipe.learners.svm_ga.scoring import Fitness
from ecgpipe.settings import Count, PopulationSize, Positive, PositiveCount, Probability

Family = Literal[
    "linear",
    "polynomial",
    "sigmoid",
    "gaussian",
    "laplacian",
    "rational_quadratic",
    "inverse_multiquadric",
    "manhattan",
]
Composition = Literal["scaled", "weighted", "exponential", "product", "sum"]


@dataclass(eq=False, repr=False, kw_only=True)
class SvmSettings(SelectingLearner):
    """Candidates train on a sample of the rows, and the best of them then train on more.

    search: `ga`, or `random`, which shares the first generation and then draws every candidate afresh.
    population_size: candidates in each generation.
    generations: how many follow the first.
    kernels: the kernel families to search.
    compositions: the ways to build on one or two of those kernels; an empty list allows plain kernels only.
    fitness: the validation score to raise: accuracy or macro_f1.
    search_beats: the most training beats for each candidate, shared evenly among the classes.
    max_beats: the same for the final model. Its kernel matrix takes 8 bytes times the square of this.
    selection: how parents are drawn: roulette, rank or tournament.
    elitism: how many of the best pass on unchanged.
    crossover_probability: the chance that two parents cross.
    mutation_probability: the chance that each gene mutates.
    mutation_scale: the spread of a mutation, as a share of the gene's range.
    """

    search: Literal["ga", "random"] = "ga"
    population_size: Annotated[PopulationSize, Field(le=10_000)] = 24
    generations: Count = 7
    kernels: Annotated[tuple[Family, ...], Field(min_length=1)] = get_args(Family)
    compositions: tuple[Composition, ...] = get_args(Composition)
    fitness: Fitness = "accuracy"
    search_beats: Annotated[PositiveCount, Field(le=6_000)] = 1_800
    max_beats: Annotated[PositiveCount, Field(le=16_000)] = 8_000
    selection: Selection = "tournament"
    elitism: Count = 2
    crossover_probability: Probability = 0.7
    mutation_probability: Probability = 0.35
    mutation_scale: Positive = 0.15
