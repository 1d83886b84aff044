"""The evolved SVM's settings, and what it reports."""

from dataclasses import dataclass
from typing import Annotated, Literal, get_args

import numpy as np
from pydantic import Field

from ecgpipe.evolution.loop import Monitor, Row, evolve
from ecgpipe.evolution.selection import Selection
from ecgpipe.learners.base import Learned, Learner, Problem
from ecgpipe.learners.svm_ga.final import choose_winner
from ecgpipe.learners.svm_ga.scoring import Fitness, Outcome, Trial
from ecgpipe.learners.svm_ga.search import KernelSearch
from ecgpipe.parallel import Workers
from ecgpipe.predictors.kernels import Pairs, formula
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

MOST_VALIDATION_BEATS = 2_000


@dataclass(eq=False, repr=False, kw_only=True)
class EvolvedSVC(Learner):
    """A genetic algorithm chooses the kernel and C on a sample of beats; the best then train on more.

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

    def _learn(self, problem: Problem, rng: np.random.Generator, monitor: Monitor) -> Learned:
        train = problem.train.sample(self.max_beats, rng)
        sample = train.sample(self.search_beats, rng)
        validation = problem.validation.sample(MOST_VALIDATION_BEATS, rng)
        counts = np.bincount(problem.validation.y, minlength=problem.n_classes)
        # Manhattan distances cost more than all other measures together, and only one family needs them.
        names = tuple(name for name in Pairs.NAMES if name != "manhattan" or name in self.kernels)
        trial = Trial(sample, validation, counts, self.fitness, names)
        with Workers(trial, self.n_jobs) as workers:
            run = evolve(KernelSearch(self, workers), self.generations, rng, monitor)

        champions, outcomes = run.state.best_by_family().values(), run.state.outcomes.values()
        winner = choose_winner([one.candidate for one in champions if one.score is not None], train, trial)
        families = [_family_row(outcome) for outcome in champions]
        summary = {
            "kernel": formula(winner.model.kernel),
            "C": winner.C,
            "family_scores": {row["family"]: row["score"] for row in families},
            "candidates_scored": len(outcomes),
            "candidates_failed": sum(outcome.score is None for outcome in outcomes),
            "training_beats": winner.training_beats,
            "support_vectors": len(winner.model.vectors),
        }
        return Learned(winner.model, run.history, summary, {"families": families})


def _family_row(outcome: Outcome) -> Row:
    best, score = outcome.candidate, None if outcome.score is None else round(outcome.score, 4)
    return {"family": best.family, "score": score, "C": best.C, "formula": formula(best.kernel)}
