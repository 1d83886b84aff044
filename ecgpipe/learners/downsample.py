"""How few samples does a beat need?"""

from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from ecgpipe.beats.windows import shortening_matrix
from ecgpipe.datasets.confusion import macro_f1
from ecgpipe.evolution.loop import Monitor
from ecgpipe.learners.backprop import BackpropClassifier
from ecgpipe.learners.base import Learned, Learner, Problem
from ecgpipe.learners.ga import GeneticClassifier
from ecgpipe.learners.hill_climb import HillClimbClassifier
from ecgpipe.parallel import Workers
from ecgpipe.predictors.inputs import Shortened, shorten
from ecgpipe.settings import NonNegative, PositiveCount

Inner = Literal["backprop", "ga", "hill_climb"]
Length = Annotated[PositiveCount, Field(ge=2)]


def _retrain(problem: Problem, trial: tuple[np.ndarray, Learner]) -> tuple[Learner, float]:
    matrix, learner = trial
    X, X_val = shorten(problem.train.X, matrix), shorten(problem.validation.X, matrix)
    learner.fit(X, problem.train.y, X_val=X_val, y_val=problem.validation.y)
    return learner, macro_f1(problem.validation.y, learner.predict(X_val), problem.n_classes)


@dataclass(eq=False, repr=False, kw_only=True)
class DownsampleClassifier(Learner):
    """Retrains on raw beats resampled to several lengths, and keeps the smallest model that is good enough.

    lengths: the values a lead to try. Each is low-passed to its own Nyquist frequency.
    learners: what is retrained at each length: backprop, ga or hill_climb, at their defaults.
    epochs: for backprop.
    generations: for ga and hill_climb.
    max_beats: the training beats that each trial uses, shared evenly among the classes.
    tolerance: the smallest model within this of the best validation macro F1 is kept.
    leads: how many leads lie side by side in a row. The pipeline sets it.
    window_s: the seconds that a beat spans, which give the effective rates. The pipeline sets it.
    """

    reads_raw: ClassVar[bool] = True

    lengths: Annotated[tuple[Length, ...], Field(min_length=1)] = (401, 201, 101, 51, 26, 13)
    learners: Annotated[tuple[Inner, ...], Field(min_length=1)] = ("backprop", "ga")
    epochs: PositiveCount = 30
    generations: PositiveCount = 100
    max_beats: PositiveCount = 4000
    tolerance: NonNegative = 0.01
    leads: PositiveCount = 1
    window_s: NonNegative = 0.8

    def _inner(self, name: Inner, seed: int) -> Learner:
        shared: dict[str, Any] = {"random_state": seed, "balance": self.balance, "selected_inputs": None}
        if name == "backprop":
            return BackpropClassifier(epochs=self.epochs, **shared)
        return (GeneticClassifier if name == "ga" else HillClimbClassifier)(
            generations=self.generations, **shared
        )

    def _learn(self, problem: Problem, rng: np.random.Generator, monitor: Monitor) -> Learned:
        full, spare = divmod(problem.train.X.shape[1], self.leads)
        if spare:
            raise ValueError(
                f"Rows of {problem.train.X.shape[1]} values cannot hold {self.leads} equal leads."
            )
        sampled = replace(problem, train=problem.train.sample(self.max_beats, rng))
        lengths = sorted({min(length, full) for length in self.lengths}, reverse=True)
        grid = [(length, name) for length in lengths for name in self.learners]
        seed = int(rng.integers(2**31))
        trials = [(shortening_matrix(full, length), self._inner(name, seed)) for length, name in grid]
        with Workers(sampled, self.n_jobs) as workers:
            fitted = []
            for result in workers.stream(_retrain, trials):
                fitted.append(result)
                monitor.progress(len(fitted), len(trials))

        table: list[dict[str, Any]] = [
            {
                "learner": name,
                "length": length,
                "rate_hz": (length - 1) / self.window_s,
                "size": learner.predictor_.size,
                "validation_macro_f1": score,
            }
            for (length, name), (learner, score) in zip(grid, fitted, strict=True)
        ]
        enough = max(score for _, score in fitted) - self.tolerance
        good = [index for index, (_, score) in enumerate(fitted) if score >= enough]
        kept = min(good, key=lambda index: (table[index]["size"], -fitted[index][1]))
        winner = fitted[kept][0]
        summary = {name: table[kept][name] for name in ("learner", "length", "rate_hz")}
        return Learned(
            Shortened(trials[kept][0], winner.predictor_),
            winner.curve_,
            summary,
            {"lengths": table, "tolerance": self.tolerance},
        )
