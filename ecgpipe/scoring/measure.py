"""A study's headline score, and its interval from a bootstrap over patients."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ecgpipe.datasets.description import Description, MeasureKind
from ecgpipe.errors import InputError, did_you_mean
from ecgpipe.scoring.outcome import Outcome, f1_of, mean_of_defined

RESAMPLES = 1000
_RESAMPLES_AT_ONCE = 100  # An AUC holds several copies of (resamples, records) values.


@dataclass(frozen=True)
class Measure:
    kind: MeasureKind
    labels: tuple[int, ...]
    """The classes that it averages over."""
    name: str

    @classmethod
    def of(cls, description: Description, study: Mapping[str, Any]) -> Self:
        """`study` is the study's block of params.yaml, which may give `measure` and `measure_classes`."""
        kind, classes = study.get("measure") or description.default_measure, description.classes
        chosen = list(map(str, study.get("measure_classes") or classes))
        for label in set(chosen).difference(classes):
            raise InputError(
                f"studies.{description.study}.measure_classes names '{label}'. {did_you_mean(label, classes)}"
            )
        some = f" of {', '.join(chosen)}" if set(chosen) != set(classes) else ""
        if kind == "record_auc":
            name = f"{'mean ' * (len(classes) > 2 or description.several_labels)}AUC{some}"
        else:
            name = f"mean F1{some}" if some else "macro F1"
        if description.labels_records:
            by_record = kind != "macro_f1" or description.preprocessing.classifies == "records"
            name += " by record" if by_record else " by beat"
        return cls(kind, tuple(map(classes.index, chosen)), name)

    def rows(self, outcome: Outcome) -> Outcome:
        """The beats or records that it counts."""
        return outcome.headline if self.kind == "macro_f1" else outcome.headline.by_record

    def weighted(self, outcome: Outcome, draws: np.ndarray) -> np.ndarray:
        """The score for each row of `draws`, which says how often each patient counts."""
        rows = self.rows(outcome)
        if self.kind == "record_auc":
            by_class = rows.auc_by_class(draws[:, rows.patient_numbers])
        else:
            by_class = f1_of(np.tensordot(draws, rows.tallies, 1))
        return mean_of_defined(by_class[:, self.labels])

    def score(self, outcome: Outcome) -> float:
        return float(self.weighted(outcome, np.ones((1, len(self.rows(outcome).tallies))))[0])

    def resampled(self, outcome: Outcome) -> np.ndarray:
        """The score of each bootstrap sample. All learners get the same samples, so these pair up."""
        count, rng = len(self.rows(outcome).tallies), np.random.default_rng(0)
        draws = (
            rng.multinomial(count, np.full(count, 1 / count), _RESAMPLES_AT_ONCE).astype(np.float64)
            for _ in range(RESAMPLES // _RESAMPLES_AT_ONCE)
        )
        return np.concatenate([self.weighted(outcome, some) for some in draws])


def interval(resampled: np.ndarray) -> tuple[float, float]:
    """The central 95%."""
    defined = resampled[np.isfinite(resampled)]
    low, high = np.quantile(defined, [0.025, 0.975]) if len(defined) else (np.nan, np.nan)
    return float(low), float(high)
