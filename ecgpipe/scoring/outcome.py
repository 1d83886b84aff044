"""What a model said of some beats or records, beside the truth, and the scores that follow from it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from ecgpipe.datasets.confusion import confusion
from ecgpipe.datasets.description import Description
from ecgpipe.datasets.labels import targets

LABEL_THRESHOLD = 0.5  # Where a record can have several labels, it gets each that is at least this probable.
_ROC_POINTS = 101


def weighted_auc(positive: np.ndarray, score: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The area under the ROC curve for each row of `weights`; NaN where one side has no weight."""
    if not len(score):
        return np.full(len(weights), np.nan)
    order = np.argsort(score, kind="stable")
    ties = np.flatnonzero(np.diff(score[order], prepend=-np.inf))
    hits = np.add.reduceat(weights[:, order] * positive[order], ties, axis=1)
    others = np.add.reduceat(weights[:, order] * ~positive[order], ties, axis=1)
    pairs = hits.sum(axis=1) * others.sum(axis=1)
    return (hits * (np.cumsum(others, axis=1) - others / 2)).sum(axis=1) / np.where(pairs > 0, pairs, np.nan)


def mean_of_defined(values: np.ndarray) -> np.ndarray:
    defined = np.isfinite(values).sum(axis=-1)
    return np.nansum(values, axis=-1) / np.where(defined > 0, defined, np.nan)


def f1_of(tallies: np.ndarray) -> np.ndarray:
    """From hits, true rows and called rows along the last axis. NaN for a class with no true row."""
    hits, true, called = np.moveaxis(tallies, -1, 0)
    return np.where(true > 0, 2 * hits / np.maximum(true + called, 1), np.nan)


@dataclass(frozen=True)
class Outcome:
    """With K classes, truth K is a false detection, and NaN probabilities are a miss, predicted as K.

    So the first lowers a class's precision, and the second its recall. Where a record can have several
    labels, `truth` has a column for each.
    """

    truth: np.ndarray
    probabilities: np.ndarray
    patients: np.ndarray
    """Numbers, like `records`."""
    records: np.ndarray
    in_headline: np.ndarray | None = None
    of_records: bool = False
    """Whether each row is a whole record."""

    @classmethod
    def of(cls, description: Description, table: pd.DataFrame, probabilities: np.ndarray) -> Self:
        return cls(
            targets(table["label"], description),
            probabilities,
            pd.factorize(table["patient"], sort=True)[0],
            table["item"].to_numpy(),
            table["in_headline"].to_numpy(bool),
            description.preprocessing.classifies == "records",
        )

    def take(self, rows: np.ndarray) -> Self:
        parts = (self.truth, self.probabilities, self.patients, self.records)
        truth, probabilities, patients, records = (part[rows] for part in parts)
        return type(self)(truth, probabilities, patients, records, None, self.of_records)

    @cached_property
    def headline(self) -> Self:
        """Without the sources that are only scored apart."""
        return self if self.in_headline is None else self.take(self.in_headline)

    @property
    def n_classes(self) -> int:
        return self.probabilities.shape[1]

    @property
    def several_labels(self) -> bool:
        return self.truth.ndim == 2

    @cached_property
    def missed(self) -> np.ndarray:
        return np.isnan(self.probabilities[:, 0])

    @cached_property
    def predicted(self) -> np.ndarray:
        return np.where(self.missed, self.n_classes, self.probabilities.argmax(axis=1))

    @cached_property
    def positive(self) -> np.ndarray:
        """(rows, classes): which classes each row truly has."""
        return self.truth if self.several_labels else self.truth[:, None] == np.arange(self.n_classes)

    @cached_property
    def called(self) -> np.ndarray:
        """(rows, classes): which classes the model gives each row."""
        if self.several_labels:
            return self.probabilities >= LABEL_THRESHOLD
        return self.predicted[:, None] == np.arange(self.n_classes)

    @cached_property
    def counts(self) -> np.ndarray:
        """The confusion matrix. With several labels it has two rows and columns for each: absent, and present."""
        if not self.several_labels:
            return confusion(self.truth, self.predicted, self.n_classes + 1)
        offsets = 2 * np.arange(self.n_classes)
        predicted = np.where(self.missed[:, None], 2 * self.n_classes, self.called + offsets)
        return confusion((self.truth + offsets).ravel(), predicted.ravel(), 2 * self.n_classes + 1)

    @cached_property
    def patient_numbers(self) -> np.ndarray:
        """From zero, with none unused."""
        return np.unique(self.patients, return_inverse=True)[1]

    @cached_property
    def tallies(self) -> np.ndarray:
        """(patients, classes, 3): each patient's hits, true rows and called rows."""
        kinds = np.stack([self.positive & self.called, self.positive, self.called], axis=2)
        columns = kinds.reshape(len(kinds), 3 * self.n_classes).T
        sums = np.column_stack([np.bincount(self.patient_numbers, column) for column in columns])
        return sums.reshape(-1, self.n_classes, 3)

    @cached_property
    def by_record(self) -> Self:
        """A record's verdict is the mean of its beats' probabilities."""
        if self.of_records:
            return self
        _, first, member = np.unique(self.records, return_index=True, return_inverse=True)
        sums = np.column_stack([np.bincount(member, column) for column in self.probabilities.T])
        return replace(self.take(first), probabilities=sums / np.bincount(member)[:, None], of_records=True)

    @cached_property
    def _ranked(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows that an AUC covers, and their scores. An unreadable record ranks last for every class."""
        rows = np.ones(len(self.truth), bool) if self.of_records else ~self.missed & self.positive.any(axis=1)
        return rows, np.nan_to_num(self.probabilities[rows])

    def auc_by_class(self, weights: np.ndarray | None = None) -> np.ndarray:
        """Each class against the rest, for each row of `weights`."""
        rows, scores = self._ranked
        weights = np.ones((1, len(scores))) if weights is None else weights[:, rows]
        return np.column_stack(
            [
                weighted_auc(own, score, weights)
                for own, score in zip(self.positive[rows].T, scores.T, strict=True)
            ]
        )

    def roc(self, label: int) -> np.ndarray | None:
        """The true positive rate at each whole percent of false positives, if there are both."""
        rows, scores = self._ranked
        positive, score = self.positive[rows, label], scores[:, label]
        if positive.all() or not positive.any():
            return None
        thresholds = np.quantile(score[~positive], np.linspace(1, 0, _ROC_POINTS), method="higher")
        return np.append((score[positive] > thresholds[:-1, None]).mean(axis=1), 1)

    def scores(self, classes: list[str]) -> dict[str, Any]:
        totals, auc = self.tallies.sum(axis=0), self.auc_by_class()[0]
        f1 = f1_of(totals)
        per_class = {
            name: {
                "precision": hits / max(called, 1),
                "recall": hits / max(true, 1),
                "f1": f1[label],
                "support": int(true),
                "auc": auc[label],
            }
            for label, (name, (hits, true, called)) in enumerate(zip(classes, totals, strict=True))
        }
        return {
            "accuracy": ((self.positive == self.called).all(axis=1) & ~self.missed).mean(),
            "macro_f1": mean_of_defined(f1),
            "auc": mean_of_defined(auc),
            "per_class": per_class,
        }
