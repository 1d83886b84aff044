"""A candidate of the evolved SVM against one of sklearn-genetic-opt's GASearchCV, on one thread.

Both search Gaussian kernels over the same ranges, train every candidate on the same beats, score it on the
same validation beats, and fit their winner again. The peer is quickest when it too computes the distances
between beats only once, so it is given an SVC that does.
"""

import random
import time
from collections.abc import Iterator
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.model_selection import PredefinedSplit
from sklearn.svm import SVC
from sklearn_genetic import GASearchCV
from sklearn_genetic.space import Continuous

from benchmarks.common import Row, workload
from ecgpipe.learners.svm_ga import EvolvedSVC
from ecgpipe.learners.svm_ga.genome import RANGES
from ecgpipe.parallel import one_blas_thread

Data = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
Search = tuple[float, int, float]
"""Seconds, distinct candidates trained, and the winner's validation accuracy."""

GAUSSIAN = {"kernels": ("gaussian",), "compositions": ()}


class PrecomputedSVC(ClassifierMixin, BaseEstimator):
    """A Gaussian SVC whose X holds row numbers in a table of squared distances."""

    squared: ClassVar[np.ndarray]

    def __init__(self, C: float = 1.0, gamma: float = 1.0) -> None:
        self.C, self.gamma = C, gamma

    def _kernel(self, X: np.ndarray) -> np.ndarray:
        # The splits are runs of rows, so slices select them without a copy.
        return np.exp(np.float32(-self.gamma) * self.squared[X[0, 0] : X[-1, 0] + 1, : self.n_rows_])

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.n_rows_ = len(X)
        self.machine_ = SVC(C=self.C, kernel="precomputed").fit(self._kernel(X), y)
        self.classes_ = self.machine_.classes_
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.machine_.predict(self._kernel(X))


def peer(data: Data, population_size: int, generations: int) -> Search:
    X, y, X_val, y_val = data
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002
    space = {
        "C": Continuous(*RANGES["C"], distribution="log-uniform", random_state=0),
        "gamma": Continuous(
            *np.divide(RANGES["gamma"], X.shape[1]), distribution="log-uniform", random_state=1
        ),
    }
    split = PredefinedSplit(np.repeat([-1, 0], [len(y), len(y_val)]))
    search = GASearchCV(
        PrecomputedSVC(),
        split,
        space,
        "accuracy",
        population_size=population_size,
        generations=generations,
        verbose=False,
    )
    start = time.perf_counter()
    with one_blas_thread():
        PrecomputedSVC.squared = euclidean_distances(np.concatenate([X, X_val]), squared=True)
        search.fit(np.arange(len(y) + len(y_val))[:, None], np.concatenate([y, y_val]))
    return time.perf_counter() - start, len(search.fitness_cache), search.best_score_


def ours(data: Data, **settings: Any) -> Search:
    X, y, X_val, y_val = data
    start = time.perf_counter()
    model = EvolvedSVC(fitness="accuracy", balance=0, **settings).fit(X, y, X_val=X_val, y_val=y_val)
    return time.perf_counter() - start, model.summary_["candidates_scored"], model.score(X_val, y_val)


def measure() -> Iterator[Row]:
    X, y, X_val, y_val = workload()
    ours((X[::50], y[::50], X_val, y_val), generations=0)  # This loads the compiled code.
    for step, population_size, generations in [(5, 8, 4), (1, 4, 1)]:
        data, n_beats = (X[::step], y[::step], X_val, y_val), len(y[::step])
        their_seconds, their_count, their_score = peer(data, population_size, generations)
        # With no elite and every gene mutated, nearly every child is new, so the counts of candidates agree.
        like = {"population_size": population_size, "elitism": 0, "mutation_probability": 1, **GAUSSIAN}
        like["generations"] = round(their_count / population_size) - 1
        seconds, count, score = ours(data, search_beats=n_beats, **like)
        yield Row(
            "svm_ga, a Gaussian candidate",
            f"{n_beats:,} beats, {count} candidates against {their_count}",
            seconds / count,
            "GASearchCV with precomputed distances",
            their_seconds / their_count,
            f"Validation accuracy {score:.4f} against {their_score:.4f}.",
        )
