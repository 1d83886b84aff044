"""The evolved SVM, and what it reports."""

from dataclasses import dataclass

import numpy as np

from ecgpipe.evolution.loop import Monitor, Row, evolve
from ecgpipe.learners.base import Learned, Problem
from ecgpipe.learners.svm_ga.final import choose_winner
from ecgpipe.learners.svm_ga.scoring import CandidateScore, Trial
from ecgpipe.learners.svm_ga.search import KernelSearch
from ecgpipe.learners.svm_ga.settings import SvmSettings
from ecgpipe.parallel import Workers
from ecgpipe.predictors.kernels import Pairs, formula

MOST_VALIDATION_BEATS = 2_000


@dataclass(eq=False, repr=False, kw_only=True)
class EvolvedSVC(SvmSettings):
    """A support vector machine whose kernel, kernel parameters and C a genetic algorithm chooses."""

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

        champions, results = run.state.best_by_family().values(), run.state.results.values()
        winner = choose_winner([one.candidate for one in champions if one.score is not None], train, trial)
        families = [_family_row(result) for result in champions]
        summary = {
            "kernel": formula(winner.model.kernel),
            "C": winner.C,
            "family_scores": {row["family"]: row["score"] for row in families},
            "candidates_scored": len(results),
            "candidates_failed": sum(result.score is None for result in results),
            "training_beats": winner.training_beats,
            "support_vectors": len(winner.model.vectors),
        }
        return Learned(winner.model, run.history, summary, {"families": families, "measure": self.fitness})


def _family_row(result: CandidateScore) -> Row:
    best, score = result.candidate, None if result.score is None else round(result.score, 4)
    return {"family": best.family, "score": score, "C": best.C, "formula": formula(best.kernel)}
