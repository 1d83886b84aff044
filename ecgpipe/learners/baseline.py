"""scikit-learn's gradient boosting: the yardstick against which the other learners are measured."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from ecgpipe.evolution.loop import Monitor
from ecgpipe.learners.base import Learned, Learner, Problem
from ecgpipe.parallel import one_blas_thread
from ecgpipe.predictors.trees import Trees
from ecgpipe.settings import NonNegative, Positive, PositiveCount

_BINS = 63


def binned(X: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """How many of its column's `edges` each value exceeds."""
    return np.column_stack([np.searchsorted(own, column) for own, column in zip(edges, X.T, strict=True)])


def export_trees(booster: Any, stages: int, edges: np.ndarray) -> Trees:
    """The first `stages` of a booster that was fitted on `binned` inputs.

    scikit-learn has no public view of these trees, so pyproject.toml caps its version, and a test compares
    the predictions.
    """
    trees = [tree.nodes for stage in booster._predictors[:stages] for tree in stage]
    sizes = np.array([len(tree) for tree in trees])
    roots, nodes = np.cumsum(sizes) - sizes, np.concatenate(trees)
    leaf = nodes["is_leaf"] == 1
    return Trees(
        bias=booster._baseline_prediction.ravel(),
        roots=roots.reshape(stages, -1).astype(np.int32),
        column=np.where(leaf, -1, nodes["feature_idx"]).astype(np.int32),
        value=np.where(leaf, nodes["value"], edges[nodes["feature_idx"], nodes["num_threshold"].astype(int)]),
        children=(np.column_stack([nodes["left"], nodes["right"]]) + roots.repeat(sizes)[:, None]).astype(
            np.int32
        ),
    )


@dataclass(eq=False, repr=False, kw_only=True)
class BaselineClassifier(Learner):
    """Gradient-boosted trees. The round with the lowest validation error is kept.

    rounds: trees added for each class.
    learning_rate: how much of each tree's correction is applied.
    max_depth: the depth of a tree.
    max_features: the share of the inputs that each split may choose from.
    l2_regularization: shrinks the leaves that few beats reach.
    """

    rounds: PositiveCount = 150
    learning_rate: Positive = 0.08
    max_depth: PositiveCount = 4
    max_features: Annotated[Positive, Field(le=1)] = 0.2
    l2_regularization: NonNegative = 10.0

    def _learn(self, problem: Problem, rng: np.random.Generator, monitor: Monitor) -> Learned:
        from sklearn.ensemble import HistGradientBoostingClassifier  # Slow to import, for other learners.

        # With sample weights the booster's own binning takes longer than its training.
        edges = np.quantile(problem.train.X, np.arange(1, _BINS) / _BINS, axis=0).T.astype(np.float64)
        train, validation = (
            replace(beats, X=binned(beats.X, edges)) for beats in (problem.train, problem.validation)
        )
        booster = HistGradientBoostingClassifier(
            max_iter=self.rounds,
            learning_rate=self.learning_rate,
            max_depth=self.max_depth,
            max_features=self.max_features,
            l2_regularization=self.l2_regularization,
            max_bins=_BINS,
            early_stopping=True,
            n_iter_no_change=self.rounds,
            random_state=int(rng.integers(2**31)),
        )
        with one_blas_thread():
            booster.fit(
                train.X,
                train.y,
                train.weight,
                X_val=validation.X,
                y_val=validation.y,
                sample_weight_val=validation.weight,
            )
        errors = zip(-booster.train_score_, -booster.validation_score_, strict=True)
        curve = [
            {"step": step, "evaluations": step, "train_error": float(fit), "validation_error": float(held)}
            for step, (fit, held) in enumerate(errors)
        ]
        best = 1 + int(booster.validation_score_[1:].argmax())
        return Learned(export_trees(booster, best, edges), curve, {"best_round": best})
