"""Score candidates on a sample of beats whose distances and dot products are computed once."""

from dataclasses import dataclass, field
from threading import Lock
from typing import Literal

import numpy as np

from ecgpipe.datasets.confusion import confusion, f1_by_class
from ecgpipe.learners.base import Beats
from ecgpipe.learners.svm_ga.genome import Candidate
from ecgpipe.learners.svm_ga.solver import solve
from ecgpipe.predictors.kernels import Pairs, gram
from ecgpipe.predictors.support_vectors import class_scores, row_blocks

Fitness = Literal["accuracy", "macro_f1"]

SEARCH_ITERATIONS_PER_BEAT = 4
# Many candidates classify the same beats correctly. The clearer margins win, by less than any beat is worth.
_TIE_BREAK = 1e-7
_CELLS_IN_CACHE = 2**16
_measuring = Lock()


@dataclass(frozen=True)
class CandidateScore:
    candidate: Candidate
    error: float = np.inf
    """1 / score. For accuracy that is (validation beats) / (beats classified correctly)."""
    score: float | None = None
    """None if the candidate failed."""
    train_score: float = 0.0


@dataclass
class Trial:
    """What all candidates share. It goes to a cluster's workers bare, and each measures the pairs itself."""

    train: Beats
    validation: Beats
    validation_counts: np.ndarray
    """Beats of each class in the whole validation set, of which `validation` may be a sample."""
    fitness: Fitness
    names: tuple[str, ...] = Pairs.NAMES
    """The measures that candidates may ask for."""
    _measures: dict[str, np.ndarray] = field(default_factory=dict)

    def measures(self) -> dict[str, np.ndarray]:
        """The training beats, then the validation beats, each against the training beats."""
        with _measuring:
            if not self._measures:
                X, Y = np.concatenate([self.train.X, self.validation.X]), self.train.X.astype(np.float64)
                table = {name: np.empty((len(X), len(Y)), np.float32) for name in self.names}
                for rows in row_blocks(len(X), len(Y)):
                    pairs = Pairs(X[rows], Y)
                    for name, values in table.items():
                        values[rows] = pairs[name]
                self._measures = table
        return self._measures

    def score(self, truth: np.ndarray, scores: np.ndarray) -> float:
        """Accuracy or macro F1, with each class as common as it is among all validation beats."""
        counts = confusion(truth, scores.argmax(axis=1), len(self.validation_counts))
        counts = counts * (self.validation_counts / np.maximum(counts.sum(axis=1), 1))[:, None]
        return float(
            counts.trace() / counts.sum() if self.fitness == "accuracy" else np.nanmean(f1_by_class(counts))
        )

    def error(self, scores: np.ndarray) -> float:
        """What the search minimises, from the class scores of the validation beats."""
        truth = self.validation.y
        doubt = 1 - np.exp(scores[np.arange(len(truth)), truth]).mean()
        return 1 / max(self.score(truth, scores), _TIE_BREAK) + _TIE_BREAK * float(doubt)


def try_candidate(trial: Trial, candidate: Candidate) -> CandidateScore:
    measures, n_train = trial.measures(), len(trial.train.y)
    matrix = np.empty(measures["dot"].shape)
    for rows in row_blocks(len(matrix), n_train, _CELLS_IN_CACHE):
        matrix[rows] = gram(candidate.kernel, {name: values[rows] for name, values in measures.items()})
    solution = solve(matrix[:n_train], trial.train, candidate.C, SEARCH_ITERATIONS_PER_BEAT)
    if solution is None:
        return CandidateScore(candidate)
    coefficients = np.zeros((n_train, len(solution.intercepts)))
    coefficients[solution.support] = solution.coefficients
    with np.errstate(all="ignore"):
        decisions = matrix @ coefficients + solution.intercepts
    if not np.isfinite(decisions).all():
        return CandidateScore(candidate)

    trained, validated = np.split(class_scores(decisions, len(trial.validation_counts)), [n_train])
    score, train_score = trial.score(trial.validation.y, validated), trial.score(trial.train.y, trained)
    return CandidateScore(candidate, trial.error(validated), score, train_score)
