"""The genetic algorithm over kernels. It remembers every outcome, so no candidate is trained twice."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ecgpipe.evolution.breeding import breed
from ecgpipe.evolution.loop import Leader
from ecgpipe.evolution.selection import survivors
from ecgpipe.learners.svm_ga.genome import Encoding, mutate, nudge
from ecgpipe.learners.svm_ga.scoring import Outcome, Trial, try_candidate
from ecgpipe.parallel import Workers

if TYPE_CHECKING:
    from ecgpipe.learners.svm_ga.classifier import EvolvedSVC

CROSSOVER_POINTS = 2
# Selection soon leaves one family. This share of children refine the others, so that each is fairly tried.
FAMILY_SHARE = 0.3

Key = tuple[str, float]


@dataclass
class Population:
    chromosomes: np.ndarray
    errors: np.ndarray
    outcomes: dict[Key, Outcome]
    origins: dict[Key, np.ndarray]
    """A chromosome for each outcome."""

    def ranked(self) -> list[Outcome]:
        """Every candidate so far, best first."""
        return sorted(self.outcomes.values(), key=lambda outcome: outcome.error)

    def best_by_family(self) -> dict[str, Outcome]:
        best: dict[str, Outcome] = {}
        for outcome in self.ranked():
            best.setdefault(outcome.candidate.family, outcome)
        return best


class KernelSearch:
    def __init__(self, settings: "EvolvedSVC", workers: Workers[Trial]) -> None:
        self._settings, self._workers = settings, workers
        self._encoding = Encoding(settings.kernels, settings.compositions)

    def start(self, rng: np.random.Generator) -> Population:
        state = self._score(self._encoding.founders(self._settings.population_size, rng), {}, {})
        kept = np.argsort(state.errors, kind="stable")[: self._settings.population_size]
        return Population(state.chromosomes[kept], state.errors[kept], state.outcomes, state.origins)

    def advance(self, state: Population, rng: np.random.Generator) -> Population:
        settings = self._settings
        elite = state.chromosomes[survivors(state.errors, settings.elitism, "generational")]
        count = settings.population_size - len(elite)
        champions = np.array([state.origins[one.candidate.key] for one in state.best_by_family().values()])
        refined = nudge(rng.permutation(champions)[: int(FAMILY_SHARE * count)], settings.mutation_scale, rng)
        brood = breed(
            state.chromosomes,
            state.errors,
            count - len(refined),
            rng,
            selection=settings.selection,
            probability=settings.crossover_probability,
            points=CROSSOVER_POINTS,
        )
        children = mutate(brood.children, settings.mutation_probability, settings.mutation_scale, rng)
        return self._score(np.concatenate([elite, refined, children]), state.outcomes, state.origins)

    def leader(self, state: Population) -> Leader[Outcome]:
        best = state.ranked()[0]
        row = {
            "evaluations": len(state.outcomes),
            "train_error": 1 - best.train_score,
            "validation_error": 1 - (best.score or 0.0),
        }
        return Leader(best, best.error, row)

    def _score(
        self, chromosomes: np.ndarray, outcomes: dict[Key, Outcome], origins: dict[Key, np.ndarray]
    ) -> Population:
        candidates = [self._encoding.decode(chromosome) for chromosome in chromosomes]
        new = {candidate.key: candidate for candidate in candidates if candidate.key not in outcomes}
        outcomes.update(zip(new, self._workers.map(try_candidate, new.values()), strict=True))
        keys = [candidate.key for candidate in candidates]
        origins.update(zip(keys, chromosomes, strict=True))
        return Population(chromosomes, np.array([outcomes[key].error for key in keys]), outcomes, origins)
