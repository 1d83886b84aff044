"""The final round: the best candidates train on more beats than the search could afford."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ecgpipe.errors import InputError
from ecgpipe.learners.base import Beats
from ecgpipe.learners.calibration import fit_sharpness
from ecgpipe.learners.svm_ga.genome import Candidate
from ecgpipe.learners.svm_ga.scoring import Trial
from ecgpipe.learners.svm_ga.solver import solve
from ecgpipe.predictors.kernels import Pairs, gram
from ecgpipe.predictors.support_vectors import SupportVectors, row_blocks

# Families of one kind behave alike, so each kind sends only its best to the final.
# A family that is not listed here is a kind of its own.
KINDS = dict.fromkeys(["linear", "polynomial", "sigmoid"], "dot product") | dict.fromkeys(
    ["gaussian", "laplacian", "rational_quadratic", "inverse_multiquadric"], "radial"
)
FINAL_ITERATIONS_PER_BEAT = 20


class Winner(NamedTuple):
    model: SupportVectors
    C: float
    training_beats: int


def train_model(candidate: Candidate, beats: Beats, n_classes: int) -> SupportVectors | None:
    X = beats.X.astype(np.float64)
    matrix = np.empty((len(X), len(X)))
    for rows in row_blocks(len(X), len(X)):
        lower = gram(candidate.kernel, Pairs(X[rows], X[: rows.stop]))
        matrix[rows, : rows.stop], matrix[: rows.start, rows] = lower, lower[:, : rows.start].T
    solution = solve(matrix, beats, candidate.C, FINAL_ITERATIONS_PER_BEAT)
    if solution is None:
        return None
    vectors = beats.X[solution.support]
    return SupportVectors(candidate.kernel, vectors, solution.coefficients, solution.intercepts, n_classes)


def choose_winner(ranked: list[Candidate], train: Beats, trial: Trial) -> Winner:
    """The finalist that validates best once trained on `train`, with calibrated probabilities.

    What converged on the search's sample may not on more beats. Then the best stays as it was scored.
    """
    finalists: dict[str, Candidate] = {}
    for candidate in ranked:
        finalists.setdefault(KINDS.get(candidate.family, candidate.family), candidate)
    rounds = [(list(finalists.values()), train)] if len(train.y) > len(trial.train.y) else []
    for candidates, beats in [*rounds, (ranked[:1], trial.train)]:
        trained = [
            (model, candidate.C, model.scores(trial.validation.X))
            for candidate in candidates
            if (model := train_model(candidate, beats, len(trial.validation_counts)))
        ]
        if trained:
            model, C, scores = min(trained, key=lambda entry: trial.error(entry[2]))
            return Winner(replace(model, sharpness=fit_sharpness(scores, trial.validation)), C, len(beats.y))
    raise InputError("No SVM candidate converged. Add gaussian to `kernels`, or raise `generations`.")
