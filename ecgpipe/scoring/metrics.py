"""The contents of a metrics file. A study's learners and `ecgpipe evaluate` all write this shape."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ecgpipe.datasets.description import FALSE_DETECTION, LABEL_SEPARATOR, MISSED, Description
from ecgpipe.scoring.measure import Measure, interval
from ecgpipe.scoring.outcome import Outcome, f1_of

Metrics = dict[str, Any]
_CALIBRATION_BINS = 5


@dataclass(frozen=True)
class Scored:
    """An outcome, with the records that it covers."""

    description: Description
    measure: Measure
    outcome: Outcome
    records: pd.DataFrame
    """As in Dataset. Its index holds the numbers in `outcome.records`."""

    @cached_property
    def resampled(self) -> np.ndarray:
        return self.measure.resampled(self.outcome)

    def metrics(self, validation: Outcome | None = None) -> Metrics:
        classes, test = self.description.classes, self.outcome.headline
        low, high = interval(self.resampled)
        found: Metrics = {
            "headline": {
                "measure": self.measure.name,
                "validation": validation and self.measure.score(validation),
                "test": self.measure.score(self.outcome),
                "test_low": low,
                "test_high": high,
            },
            "validation": validation and validation.headline.scores(classes),
            "test": test.scores(classes),
        }
        if self.description.labels_records:
            found["test_records"] = test.by_record.scores(classes)
        found["test_size"] = _size(self.records[self.records["in_headline"]])
        if self.records["source"].nunique() > 1:
            found["test_sources"] = {
                name: self._only(own).summary() for name, own in self.records.groupby("source", sort=False)
            }
        if subgroups := self._subgroups():
            found["test_subgroups"] = subgroups
        return found

    def _only(self, records: pd.DataFrame) -> "Scored":
        rows = np.isin(self.outcome.records, records.index)
        return Scored(self.description, self.measure, self.outcome.take(rows), records)

    def summary(self) -> Metrics:
        """The scores of one source."""
        classes, outcome = self.description.classes, self.outcome
        if not len(outcome.truth):
            return _size(self.records)
        if not self.records["in_headline"].any():
            return _size(self.records) | self._records_with_other_beats()
        low, high = interval(self.resampled)
        scores = self.measure.rows(outcome).scores(classes)
        if not self.description.labels_records:
            # One patient may have most of a rare class, and so decide its score.
            tallies = outcome.tallies
            largest = tallies[tallies[:, :, 1].argmax(axis=0), np.arange(len(classes))]
            for name, f1 in zip(classes, f1_of(tallies.sum(axis=0) - largest), strict=True):
                scores["per_class"][name]["f1_without_largest_patient"] = f1
        return {
            "score": self.measure.score(outcome),
            "low": low,
            "high": high,
            **_size(self.records),
            **scores,
        }

    def _records_with_other_beats(self) -> Metrics:
        """For records whose beats all carry the record's label: the share in which any beat is called otherwise."""
        outcome, count = self.outcome, len(self.records)
        wrong = outcome.called & ~outcome.positive
        shares = {
            name: len(np.unique(outcome.records[column])) / count
            for name, column, own in zip(self.description.classes, wrong.T, outcome.positive.T, strict=True)
            if not own.any()
        }
        return {
            "records_with": shares,
            "records_with_any": len(np.unique(outcome.records[wrong.any(axis=1)])) / count,
        }

    def _subgroups(self) -> Metrics:
        """For each subgroup, and each true class within it, the share of records that is called each class."""
        members = self.records["subgroups"].str.split(LABEL_SEPARATOR).explode()
        if not self.description.labels_records or not (members != "").any():
            return {}
        classes, records, found = self.description.classes, self.outcome.by_record, {}
        for name, own in members[members != ""].groupby(members[members != ""]):
            inside = np.isin(records.records, own.index)
            found[str(name)] = {
                truth: {
                    "records": rows.sum(),
                    "called": dict(zip(classes, records.called[rows].mean(axis=0), strict=True)),
                }
                for truth, rows in zip(classes, records.positive.T & inside, strict=True)
                if rows.any()
            }
        return found

    def confusion(self) -> tuple[list[str], list[str], np.ndarray]:
        """The names of the rows and the columns, and the counts. Empty rows for errors are left out."""
        names, counts = self.description.classes, self.measure.rows(self.outcome).counts
        if self.description.several_labels:
            names = [side for name in names for side in (f"not {name}", name)]
        by_beat = not self.description.labels_records
        truths = [*names, FALSE_DETECTION] if by_beat else names
        calls = [*names, MISSED] if by_beat or counts[:, -1].any() else names
        return truths, calls, counts[: len(truths), : len(calls)]

    def calibration(self) -> Metrics:
        """For each class: how often it is true among rows that were given about the same probability."""
        rows, found = self.measure.rows(self.outcome), {}
        for label, name in enumerate(self.description.classes):
            said, true = rows.probabilities[~rows.missed, label], rows.positive[~rows.missed, label]
            bins = np.minimum((said * _CALIBRATION_BINS).astype(int), _CALIBRATION_BINS - 1)
            count, expected, observed = (
                np.bincount(bins, of, _CALIBRATION_BINS) for of in (None, said, true)
            )
            found[name] = {
                "error": np.abs(expected - observed).sum() / len(said),
                "count": count,
                "predicted": expected / np.where(count, count, np.nan),
                "observed": observed / np.where(count, count, np.nan),
            }
        return found


def _size(records: pd.DataFrame) -> Metrics:
    return {
        "patients": records["patient"].nunique(),
        "records": len(records),
        "unreadable_records": int((records["problem"] != "").sum()),
    }
