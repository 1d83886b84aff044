"""What all learners share: checks, the validation hold-out, scaling, class weights and prediction."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from ecgpipe.datasets.holdout import even_quotas, hold_out
from ecgpipe.errors import InputError
from ecgpipe.evolution.loop import Monitor, Row
from ecgpipe.learners.selection import Ranges, is_curve, ranked_inputs, whole_columns
from ecgpipe.parallel import one_blas_thread
from ecgpipe.predictors.base import Predictor, Standardised
from ecgpipe.predictors.inputs import Clipped
from ecgpipe.settings import Count, Fraction, PositiveCount, Probability, check, settings_of

_CONSTANT_BELOW = 1e-12
# The settings that make training diverge when they are too large.
_STEP_SIZES = ("learning_rate", "max_learning_rate", "mutation_scale")
# A run has diverged if its error ends at this many times an even guess's, and it never learned anything.
_DIVERGED_FROM = 2.0
_LEARNED_BELOW = 0.95


@dataclass(frozen=True)
class Beats:
    """Rows of inputs with their classes. A row is one beat, or one whole record."""

    X: np.ndarray
    """float32, C order, standardised unless the learner reads raw beats."""
    y: np.ndarray
    """int32 class numbers."""
    weight: np.ndarray
    """float32 with mean 1, larger for rare classes. Errors are weighted means."""
    groups: np.ndarray | None = None
    """A number for each row's patient, where that is known."""

    def take(self, rows: np.ndarray) -> "Beats":
        weight, groups = self.weight[rows], None if self.groups is None else self.groups[rows]
        return Beats(self.X[rows], self.y[rows], weight / weight.mean(), groups)

    def sample(self, most: int | None, rng: np.random.Generator) -> "Beats":
        """At most `most` rows, shared evenly among the classes. Each class keeps its total weight."""
        if most is None or len(self.y) <= most:
            return self
        weight, chosen = self.weight.copy(), []
        for rows, quota in even_quotas(self.y, most):
            weight[rows] *= len(rows) / quota
            chosen.append(rng.choice(rows, quota, replace=False))
        return replace(self, weight=weight).take(np.sort(np.concatenate(chosen)))


@dataclass(frozen=True)
class Problem:
    train: Beats
    validation: Beats
    """It may lack some classes."""
    n_classes: int
    columns: np.ndarray
    """The column of the caller's X that each input comes from."""


@dataclass(frozen=True)
class Learned:
    predictor: Predictor
    curve: list[Row]
    """A row per step, each with `step`, `evaluations`, `train_error` and `validation_error`, and any more."""
    summary: Row = field(default_factory=dict)
    """A few findings for the metrics file."""
    details: Row = field(default_factory=dict)
    """Larger findings for the figures, as JSON values."""
    front: tuple[Predictor, ...] = ()
    """The best model at each size, where a search trades error against size."""


@dataclass(eq=False, repr=False, kw_only=True)
class Learner(ClassifierMixin, BaseEstimator):
    """A learner declares its settings as fields, and implements `_learn`.

    balance: how far rare classes are weighed up. At 0 all rows count alike, and at 1 all classes do.
    validation_fraction: the share that `fit` holds out when it is not handed validation rows.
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

    def _choose_inputs(self, X: np.ndarray, y: np.ndarray) -> Ranges | None:
        """What `_learn` reads of the training rows X. None is every column as it is."""
        return None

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
        """Train. `groups` names each row's patient, and no patient is split between training and scoring.

        Without `X_val` and `y_val`, some of the groups are held out to validate.
        """
        checked = self.check_settings(type(self).__name__)
        inputs, labels = validate_data(self, X, y, dtype=[np.float32, np.float64], ensure_min_samples=2)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y holds one class; a classifier needs at least two.")
        rng = np.random.default_rng(checked.random_state)
        check_consistent_length(inputs, groups)
        patients = None if groups is None else np.unique(groups, return_inverse=True)[1]
        if X_val is None and y_val is None:
            held = hold_out(codes, patients, checked.validation_fraction, rng)
            # With a handful of rows nothing can be spared, and the training rows validate.
            val_inputs, val_codes = (inputs[held], codes[held]) if held.any() else (inputs, codes)
            inputs, codes = inputs[~held], codes[~held]
            patients = None if patients is None else patients[~held]
        else:
            val_inputs, val_labels = validate_data(self, X_val, y_val, dtype=inputs.dtype, reset=False)
            if not np.isin(val_labels, self.classes_).all():
                raise ValueError("y_val holds a class that y lacks.")
            val_codes = np.searchsorted(self.classes_, val_labels)

        with one_blas_thread():
            problem, wrap = checked._prepare(inputs, codes, patients, val_inputs, val_codes)
            learned = checked._learn(problem, rng, monitor or Monitor())
        checked._refuse_divergence(learned.curve, problem.n_classes)
        self.predictor_, self.front_ = wrap(learned.predictor), [wrap(each) for each in learned.front]
        self.curve_, self.summary_, self.details_ = learned.curve, learned.summary, learned.details
        return self

    def _prepare(
        self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None, X_val: np.ndarray, y_val: np.ndarray
    ) -> tuple[Problem, Callable[[Predictor], Predictor]]:
        """The problem to learn, and a function that lets a model of that problem read the caller's X."""
        ranges, columns = self._choose_inputs(X, y), np.arange(X.shape[1])
        if ranges is not None:
            X, X_val, columns = ranges.apply(X), ranges.apply(X_val), ranges.columns
        mean, spread = X.mean(axis=0, dtype=np.float64), X.std(axis=0, dtype=np.float64)
        scale = np.where(spread > _CONSTANT_BELOW, spread, 1.0)
        if self.reads_raw:
            mean, scale = np.zeros_like(mean), np.ones_like(scale)
        class_weight = np.bincount(y).astype(np.float64) ** -self.balance

        def standardised(rows: np.ndarray, classes: np.ndarray) -> Beats:
            scaled = np.ascontiguousarray(rows - mean.astype(rows.dtype), np.float32)
            scaled /= scale.astype(np.float32)
            weight = class_weight[classes]
            return Beats(scaled, classes.astype(np.int32), (weight / weight.mean()).astype(np.float32))

        train = replace(standardised(X, y), groups=groups)
        wrap = (
            partial(Standardised, mean, scale) if ranges is None else partial(Clipped, *ranges, mean, scale)
        )
        return Problem(train, standardised(X_val, y_val), len(class_weight), columns), wrap

    def _refuse_divergence(self, curve: list[Row], n_classes: int) -> None:
        """A run that diverges late still has a good earlier step to keep, and passes."""
        names = [name for name in _STEP_SIZES if hasattr(self, name)]
        if not names or not curve:
            return
        errors, guess = np.array([row["train_error"] for row in curve]), np.log(n_classes)
        has_learned = (errors < _LEARNED_BELOW * min(errors[0], guess)).any()
        if not has_learned and not errors[-1] < _DIVERGED_FROM * guess:
            settings = " or ".join(f"{name} (now {getattr(self, name):g})" for name in names)
            raise InputError(f"Training diverged: its error grew instead of falling. Lower {settings}.")

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return self.predictor_.probabilities(validate_data(self, X, reset=False))

    def predict(self, X: ArrayLike) -> Any:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]


@dataclass(eq=False, repr=False, kw_only=True)
class SelectingLearner(Learner):
    """A learner that clips outlying values, and reads only the most telling of many inputs.

    selected_inputs: with more columns than this, this many inputs are selected; null reads every column.
    """

    selected_inputs: PositiveCount | None = 64

    def _choose_inputs(self, X: np.ndarray, y: np.ndarray) -> Ranges:
        # The samples of one raw beat vary in so few ways that they do no harm, and fine detail needs them all.
        if self.selected_inputs is None or X.shape[1] <= self.selected_inputs or is_curve(X):
            return whole_columns(X)
        return ranked_inputs(X, y, self.selected_inputs)
