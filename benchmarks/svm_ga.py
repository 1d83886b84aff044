"""The evolved SVM against sklearn-genetic-opt's GASearchCV over SVC, on one thread."""

import random
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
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


def peer(data: Data, population_size: int, generations: int) -> Search:
    """Gaussian kernels over our ranges, on the same validation beats. It caches repeats, and refits."""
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
        SVC(),
        split,
        space,
        "accuracy",
        population_size=population_size,
        generations=generations,
        verbose=False,
    )
    start = time.perf_counter()
    with one_blas_thread():
        search.fit(np.concatenate([X, X_val]), np.concatenate([y, y_val]))
    return time.perf_counter() - start, len(search.fitness_cache), search.best_score_


def ours(data: Data, **settings: Any) -> Search:
    X, y, X_val, y_val = data
    start = time.perf_counter()
    model = EvolvedSVC(fitness="accuracy", balance=0, **settings).fit(X, y, X_val=X_val, y_val=y_val)
    return time.perf_counter() - start, model.summary_["candidates_scored"], model.score(X_val, y_val)


def compare(feature: str, n_beats: int, our_search: Search, their_search: Search) -> Row:
    (seconds, count, score), (their_seconds, their_count, their_score) = our_search, their_search
    note = f"validation accuracy {score:.4f} against {their_score:.4f}"
    if count != their_count:
        note += f"; the peer's time is scaled from {their_count} candidates"
    size = f"{n_beats:,} beats, {count} candidates"
    return Row(feature, size, seconds, "GASearchCV", their_seconds * count / their_count, note)


def measure() -> Iterator[Row]:
    X, y, X_val, y_val = workload()
    ours((X[::50], y[::50], X_val, y_val), generations=0)
    for step, population_size, generations in [(5, 8, 4), (1, 4, 1)]:
        data = X[::step], y[::step], X_val, y_val
        n_beats, theirs = len(y[::step]), peer(data, population_size, generations)
        # With no elite and every gene mutated, nearly every child is new, so the counts of candidates agree.
        like = {"population_size": population_size, "elitism": 0, "mutation_probability": 1, **GAUSSIAN}
        like["generations"] = round(theirs[1] / population_size) - 1
        yield compare("svm_ga, Gaussian kernels", n_beats, ours(data, search_beats=n_beats, **like), theirs)
    yield compare("svm_ga, defaults: all kernels, searching a sample", n_beats, ours(data), theirs)
