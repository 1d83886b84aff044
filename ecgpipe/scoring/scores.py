"""Scores of one split, by beat and by record, and a bootstrap over its patients."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ecgpipe.datasets.confusion import confusion, f1_by_class
from ecgpipe.datasets.dataset import Dataset, Description

RESAMPLES = 1000
_ROC_POINTS = 101


def weighted_auc(positive: np.ndarray, score: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The area under the ROC curve for each row of `weights`; NaN where one side has no weight."""
    order = np.argsort(score, kind="stable")
    ties = np.flatnonzero(np.diff(score[order], prepend=-np.inf))
    hits = np.add.reduceat(weights[:, order] * positive[order], ties, axis=1)
    others = np.add.reduceat(weights[:, order] * ~positive[order], ties, axis=1)
    pairs = hits.sum(axis=1) * others.sum(axis=1)
    return (hits * (np.cumsum(others, axis=1) - others / 2)).sum(axis=1) / np.where(pairs > 0, pairs, np.nan)


def _mean_of_defined(values: np.ndarray) -> np.ndarray:
    defined = np.isfinite(values).sum(axis=-1)
    return np.nansum(values, axis=-1) / np.where(defined > 0, defined, np.nan)


@dataclass(frozen=True)
class Outcome:
    """Truth and probabilities of beats or records.

    With K classes, truth K is a false detection, and NaN probabilities are a missed beat, predicted as K.
    So the first lowers a class's precision, and the second its recall.
    """

    truth: np.ndarray
    probabilities: np.ndarray
    patients: np.ndarray
    records: np.ndarray

    @classmethod
    def of(cls, data: Dataset, table: pd.DataFrame, probabilities: np.ndarray) -> "Outcome":
        return cls(data.codes(table), probabilities, table["patient"].to_numpy(), table["record"].to_numpy())

    @property
    def n_classes(self) -> int:
        return self.probabilities.shape[1]

    @cached_property
    def predicted(self) -> np.ndarray:
        return np.where(np.isnan(self.probabilities[:, 0]), self.n_classes, self.probabilities.argmax(axis=1))

    @cached_property
    def counts(self) -> np.ndarray:
        return confusion(self.truth, self.predicted, self.n_classes + 1)

    @cached_property
    def _patient_numbers(self) -> np.ndarray:
        return pd.factorize(self.patients, sort=True)[0]

    @cached_property
    def by_record(self) -> "Outcome":
        """A record's verdict is the mean of its beats' probabilities."""
        _, first, member = np.unique(pd.factorize(self.records)[0], return_index=True, return_inverse=True)
        sums = np.column_stack([np.bincount(member, column) for column in self.probabilities.T])
        return Outcome(
            self.truth[first], sums / np.bincount(member)[:, None], self.patients[first], self.records[first]
        )

    @property
    def _ranked(self) -> np.ndarray:
        return (self.truth < self.n_classes) & (self.predicted < self.n_classes)

    def auc(self, weights: np.ndarray | None = None) -> np.ndarray:
        """The mean over classes of each against the rest, on the beats that were truly detected."""
        rows = self._ranked
        weights = np.ones((1, len(rows))) if weights is None else weights
        areas = [
            weighted_auc(self.truth[rows] == label, self.probabilities[rows, label], weights[:, rows])
            for label in range(self.n_classes)
        ]
        return _mean_of_defined(np.column_stack(areas))

    def roc(self, label: int) -> np.ndarray:
        """The true positive rate at each whole percent of false positives."""
        positive, score = self.truth[self._ranked] == label, self.probabilities[self._ranked, label]
        thresholds = np.quantile(score[~positive], np.linspace(1, 0, _ROC_POINTS), method="higher")
        return np.append((score[positive] > thresholds[:-1, None]).mean(axis=1), 1)

    def scores(self, classes: list[str]) -> dict[str, Any]:
        counts, f1 = self.counts, f1_by_class(self.counts)[:-1]
        per_class = {
            name: {
                "precision": counts[label, label] / max(counts[:, label].sum(), 1),
                "recall": counts[label, label] / max(counts[label].sum(), 1),
                "f1": f1[label],
                "support": counts[label].sum(),
            }
            for label, name in enumerate(classes)
        }
        accuracy = np.trace(counts) / counts.sum()
        return {
            "accuracy": accuracy,
            "macro_f1": _mean_of_defined(f1),
            "auc": self.auc()[0],
            "per_class": per_class,
        }

    def measure(self, description: Description, draws: np.ndarray | None = None) -> np.ndarray:
        """The study's headline score, for each row of `draws`: how often each patient counts."""
        patients = self._patient_numbers
        draws = np.ones((1, patients.max() + 1)) if draws is None else draws
        if description.measure == "record_auc":
            return self.by_record.auc(draws[:, self.by_record._patient_numbers])
        side = self.n_classes + 1
        cells = (patients * side + self.truth) * side + self.predicted
        counts = np.bincount(cells, minlength=draws.shape[1] * side**2).reshape(-1, side**2)
        labels = [description.classes.index(name) for name in description.measure_classes]
        return _mean_of_defined(f1_by_class((draws @ counts).reshape(-1, side, side))[:, labels])

    def resampled(self, description: Description) -> np.ndarray:
        """The headline score of each bootstrap sample. All learners get the same samples, so these pair up."""
        count = self._patient_numbers.max() + 1
        draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
        return self.measure(description, draws.astype(np.float64))


def interval(resampled: np.ndarray) -> tuple[float, float]:
    """The central 95%."""
    low, high = np.nanquantile(resampled, [0.025, 0.975])
    return float(low), float(high)
