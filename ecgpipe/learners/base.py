"""What all learners share: checks, the validation hold-out, scaling, class weights and prediction."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from ecgpipe.datasets.holdout import even_quotas, hold_out
from ecgpipe.evolution.loop import Monitor, Row
from ecgpipe.parallel import one_blas_thread
from ecgpipe.predictors.base import Predictor, Standardised
from ecgpipe.settings import Count, Fraction, Probability, check, settings_of

_CONSTANT_BELOW = 1e-12


@dataclass(frozen=True)
class Beats:
    X: np.ndarray
    """float32, C order, standardised unless the learner reads raw beats."""
    y: np.ndarray
    """int32 class numbers."""
    weight: np.ndarray
    """float32 with mean 1, larger for rare classes. Errors are weighted means."""

    def take(self, rows: np.ndarray) -> "Beats":
        weight = self.weight[rows]
        return Beats(self.X[rows], self.y[rows], weight / weight.mean())

    def sample(self, most: int | None, rng: np.random.Generator) -> "Beats":
        """At most `most` beats, shared evenly among the classes. Each class keeps its total weight."""
        if most is None or len(self.y) <= most:
            return self
        weight, chosen = self.weight.copy(), []
        for rows, quota in even_quotas(self.y, most):
            weight[rows] *= len(rows) / quota
            chosen.append(rng.choice(rows, quota, replace=False))
        return Beats(self.X, self.y, weight).take(np.sort(np.concatenate(chosen)))


@dataclass(frozen=True)
class Problem:
    train: Beats
    validation: Beats
    """It may lack some classes."""
    n_classes: int


@dataclass(frozen=True)
class Learned:
    predictor: Predictor
    curve: list[Row]
    """A row per step, each with `step`, `evaluations`, `train_error` and `validation_error`, and any more."""
    summary: Row = field(default_factory=dict)
    """A few findings for the metrics file."""
    details: Row = field(default_factory=dict)
    """Larger findings for the figures, as JSON values."""


@dataclass(eq=False, repr=False, kw_only=True)
class Learner(ClassifierMixin, BaseEstimator):
    """A learner declares its settings as fields, and implements `_learn`.

    balance: a beat weighs (its class's count) ** -balance. 0 ignores imbalance; 1 makes classes equal.
    validation_fraction: the share that `fit` holds out when it is not handed validation beats.
    random_state: the seed. One seed gives one result, for any `n_jobs`.
    n_jobs: threads; -1 is every core.
    """

    reads_raw: ClassVar[bool] = False
    """True for a learner that takes raw beats, unscaled, whatever the study's representation."""

    balance: Probability = 0.5
    validation_fraction: Fraction = 0.2
    random_state: Count | np.random.RandomState | None = 0
    n_jobs: int | None = None

    def _learn(self, problem: Problem, rng: np.random.Generator, monitor: Monitor) -> Learned:
        raise NotImplementedError

    def check_settings(self, where: str) -> Self:
        """A copy whose settings have their declared types. Extend it to check settings against each other."""
        return type(self)(**dict(check(settings_of(type(self)), self.get_params(deep=False), where)))

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        *,
        X_val: ArrayLike | None = None,
        y_val: ArrayLike | None = None,
        monitor: Monitor | None = None,
    ) -> Self:
        """Train. Without `X_val` and `y_val`, whole `groups` (patients) are held out to validate."""
        checked = self.check_settings(type(self).__name__)
        inputs, labels = validate_data(self, X, y, dtype=[np.float32, np.float64], ensure_min_samples=2)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y holds one class; a classifier needs at least two.")
        rng = np.random.default_rng(checked.random_state)
        if X_val is None and y_val is None:
            check_consistent_length(inputs, groups)
            held = hold_out(
                codes, None if groups is None else np.asarray(groups), checked.validation_fraction, rng
            )
            # With a handful of beats nothing can be spared, and the training beats validate.
            val_inputs, val_codes = (inputs[held], codes[held]) if held.any() else (inputs, codes)
            inputs, codes = inputs[~held], codes[~held]
        else:
            val_inputs, val_labels = validate_data(self, X_val, y_val, dtype=inputs.dtype, reset=False)
            if not np.isin(val_labels, self.classes_).all():
                raise ValueError("y_val holds a class that y lacks.")
            val_codes = np.searchsorted(self.classes_, val_labels)

        mean, spread = inputs.mean(axis=0, dtype=np.float64), inputs.std(axis=0, dtype=np.float64)
        scale = np.where(spread > _CONSTANT_BELOW, spread, 1.0)
        if self.reads_raw:
            mean, scale = np.zeros_like(mean), np.ones_like(scale)
        class_weight = np.bincount(codes).astype(np.float64) ** -checked.balance

        def prepare(rows: np.ndarray, classes: np.ndarray) -> Beats:
            scaled = np.ascontiguousarray(rows - mean.astype(rows.dtype), np.float32)
            scaled /= scale.astype(np.float32)
            weight = class_weight[classes]
            return Beats(scaled, classes.astype(np.int32), (weight / weight.mean()).astype(np.float32))

        problem = Problem(prepare(inputs, codes), prepare(val_inputs, val_codes), len(self.classes_))
        with one_blas_thread():
            learned = checked._learn(problem, rng, monitor or Monitor())
        self.predictor_ = Standardised(mean, scale, learned.predictor)
        self.curve_, self.summary_, self.details_ = learned.curve, learned.summary, learned.details
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return self.predictor_.probabilities(validate_data(self, X, reset=False))

    def predict(self, X: ArrayLike) -> Any:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]
