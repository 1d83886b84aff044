"""The genetic algorithm over kernels. It remembers every result, so no candidate is trained twice."""

from dataclasses import dataclass

import numpy as np

from ecgpipe.evolution.breeding import breed
from ecgpipe.evolution.loop import Leader
from ecgpipe.evolution.selection import survivors
from ecgpipe.learners.svm_ga.genome import GENES, KernelEncoding, mutate, nudge
from ecgpipe.learners.svm_ga.scoring import CandidateScore, Trial, try_candidate
from ecgpipe.learners.svm_ga.settings import SvmSettings
from ecgpipe.parallel import Workers

CROSSOVER_POINTS = 2
# Selection soon leaves one family. This share of children refine the others, so that each is fairly tried.
FAMILY_SHARE = 0.3

Key = tuple[str, float]


@dataclass
class KernelPopulation:
    chromosomes: np.ndarray
    errors: np.ndarray
    results: dict[Key, CandidateScore]
    origins: dict[Key, np.ndarray]
    """A chromosome for each result."""

    def ranked(self) -> list[CandidateScore]:
        """Every candidate so far, best first."""
        return sorted(self.results.values(), key=lambda result: result.error)

    def best_by_family(self) -> dict[str, CandidateScore]:
        best: dict[str, CandidateScore] = {}
        for result in self.ranked():
            best.setdefault(result.candidate.family, result)
        return best


class KernelSearch:
    def __init__(self, settings: SvmSettings, workers: Workers[Trial]) -> None:
        self._settings, self._workers = settings, workers
        self._encoding = KernelEncoding(settings.kernels, settings.compositions)

    def start(self, rng: np.random.Generator) -> KernelPopulation:
        state = self._score(self._encoding.founders(self._settings.population_size, rng), {}, {})
        kept = np.argsort(state.errors, kind="stable")[: self._settings.population_size]
        return KernelPopulation(state.chromosomes[kept], state.errors[kept], state.results, state.origins)

    def advance(self, state: KernelPopulation, rng: np.random.Generator) -> KernelPopulation:
        settings = self._settings
        elite = state.chromosomes[survivors(state.errors, settings.elitism, "generational")]
        count = settings.population_size - len(elite)
        if settings.search == "random":
            fresh = rng.random((count, len(GENES)))
            return self._score(np.concatenate([elite, fresh]), state.results, state.origins)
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
        return self._score(np.concatenate([elite, refined, children]), state.results, state.origins)

    def leader(self, state: KernelPopulation) -> Leader[CandidateScore]:
        best = state.ranked()[0]
        row = {
            "evaluations": len(state.results),
            "train_error": 1 - best.train_score,
            "validation_error": 1 - (best.score or 0.0),
        }
        return Leader(best, best.error, row)

    def _score(
        self, chromosomes: np.ndarray, results: dict[Key, CandidateScore], origins: dict[Key, np.ndarray]
    ) -> KernelPopulation:
        candidates = [self._encoding.decode(chromosome) for chromosome in chromosomes]
        new = {candidate.key: candidate for candidate in candidates if candidate.key not in results}
        results.update(zip(new, self._workers.map(try_candidate, new.values()), strict=True))
        keys = [candidate.key for candidate in candidates]
        origins.update(zip(keys, chromosomes, strict=True))
        return KernelPopulation(chromosomes, np.array([results[key].error for key in keys]), results, origins)
