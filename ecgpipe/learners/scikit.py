"""Any scikit-learn classifier, named in params.yaml, as a learner."""

from dataclasses import dataclass, replace
from importlib import import_module
from inspect import Parameter, signature
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import has_fit_parameter

from ecgpipe.errors import InputError, did_you_mean
from ecgpipe.evolution.loop import Monitor
from ecgpipe.learners.base import Beats, Learned, Learner, Problem
from ecgpipe.learners.calibration import fit_sharpness
from ecgpipe.predictors.base import Predictor
from ecgpipe.predictors.estimator import StoredEstimator, archive_of

_LEAST_PROBABILITY = 1e-6


@dataclass(eq=False, repr=False, kw_only=True)
class ScikitLearnClassifier(Learner):
    """A scikit-learn classifier, fitted on the standardised training rows and stored without pickle.

    estimator: the classifier's full name, such as sklearn.ensemble.RandomForestClassifier.
    parameters: its parameters. In params.yaml they stand beside `estimator`.
    """

    estimator: str = "sklearn.linear_model.LogisticRegression"
    parameters: dict[str, Any] | None = None

    def check_settings(self, where: str) -> Self:
        checked = super().check_settings(where)
        checked._build(where)
        return checked

    def _build(self, where: str) -> Any:
        kind = _classifier_class(self.estimator, where)
        known, given = signature(kind).parameters, self.parameters or {}
        for name in given:
            if name not in known:
                raise InputError(
                    f"{where}.{name} is no parameter of {kind.__name__}. {did_you_mean(name, known)}"
                )
        for name, parameter in known.items():
            if parameter.default is Parameter.empty and name not in given:
                raise InputError(f"{where}.{name} is missing, and {kind.__name__} has no default for it.")
        # A neighbours' search tree cannot be stored safely, and brute force finds the same neighbours.
        fixed = {"algorithm": "brute"} if "leaf_size" in known else {}
        if "decision_function_shape" in known:  # Probabilities need a score for each class, not each pair.
            fixed["decision_function_shape"] = "ovr"
        return kind(**given | fixed)

    def _learn(self, problem: Problem, rng: np.random.Generator, monitor: Monitor) -> Learned:
        classifier, train = self._build(type(self).__name__), problem.train
        if "random_state" in classifier.get_params():
            classifier.set_params(random_state=int(rng.integers(2**31)))
        takes_weights = has_fit_parameter(classifier, "sample_weight")
        weights = {"sample_weight": train.weight.astype(np.float64)} if takes_weights else {}
        # Without sample weights, the rare classes are weighed up in its probabilities instead.
        class_weights = np.bincount(train.y, train.weight) / np.bincount(train.y)
        try:
            classifier.fit(train.X.astype(np.float64), train.y, **weights)
            predictor = StoredEstimator(
                archive_of(classifier), np.ones(problem.n_classes) if takes_weights else class_weights
            )
            if not hasattr(classifier, "predict_proba"):
                sharpness = fit_sharpness(predictor.scores(problem.validation.X), problem.validation)
                predictor = replace(predictor, sharpness=sharpness)
            errors = [_cross_entropy(predictor, beats) for beats in (train, problem.validation)]
        except (ValueError, TypeError) as error:
            raise InputError(f"{self.estimator} cannot be trained and stored: {error}") from None
        row = {"step": 0, "evaluations": 1, "train_error": errors[0], "validation_error": errors[1]}
        return Learned(predictor, [row], {"estimator": self.estimator})


def _classifier_class(name: str, where: str) -> type:
    module, _, own_name = name.rpartition(".")
    try:
        found = getattr(import_module(module), own_name, None) if module.startswith("sklearn.") else None
    except ImportError:
        found = None
    if isinstance(found, type) and issubclass(found, ClassifierMixin):
        return found

    from sklearn.utils import all_estimators

    known = [".".join([*kind.__module__.split(".")[:2], own]) for own, kind in all_estimators("classifier")]
    hint = did_you_mean(name, [full for full in known if full.endswith(f".{own_name}")] or known)
    raise InputError(f"{where}.estimator cannot be '{name}', which is no scikit-learn classifier. {hint}")


def _cross_entropy(predictor: Predictor, beats: Beats) -> float:
    of_truth = predictor.probabilities(beats.X)[np.arange(len(beats.y)), beats.y]
    return float(np.average(-np.log(np.maximum(of_truth, _LEAST_PROBABILITY)), weights=beats.weight))
