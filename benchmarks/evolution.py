"""Does evolution beat its controls? `python -m benchmarks.evolution [STUDY...]` prints docs/evolution.md's table.

Each seed holds out a new share of a study's training patients. No search, selection or early stopping sees
them, and they give every figure. The study's test patients are never read.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from scipy.stats import entropy, ttest_rel
from sklearn.metrics import f1_score, log_loss, roc_auc_score

from benchmarks.common import mirror, study
from ecgpipe.datasets.holdout import hold_out
from ecgpipe.evolution.pareto import hypervolume
from ecgpipe.learners.registry import make_learner
from ecgpipe.report.tables import markdown
from ecgpipe.training.fit import TrainingSet

SEEDS = range(10)
HELD_OUT = 0.3
SIGNIFICANT = 0.05
# The hypervolume's box ends at this many connections, and at the error of guessing by the classes' shares.
LARGEST = 1000
SMALL_SHARE = 1 / 30
# The mean F1 is that of a study's first classes, which leaves out fusion beats and noisy records.
SCORED_CLASSES = 3

Variant = tuple[str, tuple[tuple[str, Any], ...]]


def variant(block: str, **settings: Any) -> Variant:
    return block, tuple(settings.items())


@dataclass(frozen=True)
class Comparison:
    name: str
    ours: Variant
    control_name: str
    control: Variant
    measure: str


def against(block: str, control_name: str, measure: str, **changes: Any) -> Comparison:
    """A learner at its defaults, against itself with some settings changed."""
    return Comparison(block, variant(block), control_name, variant(block, **changes), measure)


BACKPROP = variant("backprop")
TOPOLOGIES = {
    f"topology_{name}": variant("topology", encoding=name) for name in ("matrix", "list", "lsystem")
}
FRONTS = [
    Comparison(
        name, ours, "random search", variant("topology", search="random", **dict(ours[1])), "hypervolume"
    )
    for name, ours in TOPOLOGIES.items()
]
SMALL_MODELS = [
    Comparison(name, ours, "backprop", BACKPROP, "score at 1/30 size")
    for name, ours in {**TOPOLOGIES, "neat": variant("neat")}.items()
]
TUNING = [
    against("tuned_backprop", "random search", "cross-entropy", search="random"),
    against("tuned_backprop", "8% of bits flip", "cross-entropy", mutation_probability=0.08),
    Comparison("tuned_backprop", variant("tuned_backprop"), "backprop", BACKPROP, "score"),
    Comparison("svm_ga", variant("svm_ga"), "backprop", BACKPROP, "score"),
]
OPERATORS = [
    against("svm_ga", "random search", "score", search="random"),
    against("neat", "no crossover", "hypervolume", crossover_probability=0),
    against("neat", "one species", "hypervolume", max_species=1),
    against("ga", "no crossover", "cross-entropy", crossover_probability=0),
]
COMPARISONS = {
    "rhythm": [*FRONTS, *SMALL_MODELS, *TUNING],
    "diagnosis": [*FRONTS, *SMALL_MODELS, *TUNING, *OPERATORS],
    "arrhythmia": [*FRONTS, *SMALL_MODELS],
}


@dataclass(frozen=True)
class HeldOut:
    """How one model does on the held-out patients."""

    connections: int
    score: float
    cross_entropy: float


@dataclass(frozen=True)
class Fit:
    kept: HeldOut
    front: list[HeldOut]
    front_errors: list[float]
    """The errors by which the learner itself chooses among its front."""
    guess_error: float


def fit(sets: Sequence[TrainingSet], chosen: Variant, seed: int) -> Fit:
    """Where records have several labels, the seeds take them in turn."""
    given, (block, settings) = sets[seed % len(sets)], chosen
    held = hold_out(given.y, given.groups, HELD_OUT, np.random.default_rng(seed))
    learner = make_learner(block, {**dict(settings), "random_state": seed, "balance": given.balance}, block)
    learner.fit(given.X[~held], given.y[~held], given.groups[~held], X_val=given.X_val, y_val=given.y_val)
    X, y = given.X[held], given.y[held]
    weights = np.bincount(given.y)[y] ** -float(given.balance)

    def judged(predictor: Any, connections: int) -> HeldOut:
        found = predictor.probabilities(X)
        if found.shape[1] == 2:
            score = roc_auc_score(y, found[:, 1])
        else:
            score = f1_score(y, found.argmax(axis=1), labels=range(SCORED_CLASSES), average="macro")
        return HeldOut(connections, score, log_loss(y, found, sample_weight=weights, labels=learner.classes_))

    rows = learner.details_.get("front", [])
    return Fit(
        judged(learner.predictor_, learner.summary_.get("connections", 0)),
        [judged(predictor, row["connections"]) for predictor, row in zip(learner.front_, rows, strict=True)],
        [row["error"] for row in rows],
        entropy(np.bincount(y, weights)),
    )


def measured(measure: str, ours: Fit, control: Fit) -> list[float]:
    if measure == "hypervolume":
        return [front_volume(ours), front_volume(control)]
    if measure == "cross-entropy":
        return [ours.kept.cross_entropy, control.kept.cross_entropy]
    if measure == "score":
        return [ours.kept.score, control.kept.score]
    small = sum(point.connections <= SMALL_SHARE * control.kept.connections for point in ours.front)
    return [ours.front[int(np.argmin(ours.front_errors[:small]))].score, control.kept.score]


def front_volume(found: Fit) -> float:
    errors, sizes = np.array([(point.cross_entropy, point.connections) for point in found.front]).T
    return hypervolume(errors, sizes, found.guess_error, LARGEST)


def table_rows(name: str, fitted: Callable[[Variant, int], Fit]) -> Iterator[dict[str, str]]:
    for each in COMPARISONS[name]:
        pairs = [
            measured(each.measure, fitted(each.ours, seed), fitted(each.control, seed)) for seed in SEEDS
        ]
        ours, control = np.transpose(pairs)
        gains = (control - ours) if each.measure == "cross-entropy" else (ours - control)
        clear = gains.any() and ttest_rel(ours, control).pvalue < SIGNIFICANT
        yield {
            "Study": name,
            "Learner": each.name,
            "Control": each.control_name,
            "Measure": each.measure,
            "Learner's": f"{ours.mean():.3f}",
            "Control's": f"{control.mean():.3f}",
            "Seeds won": f"{(gains > 0).sum()} of {len(gains)}",
            "Verdict": ("better" if gains.mean() > 0 else "worse") if clear else "tie",
        }


def main(names: Sequence[str]) -> None:
    mirror()
    rows = []
    for name in names or COMPARISONS:
        print(f"Training on {name}", file=sys.stderr)
        rows += table_rows(name, cache(partial(fit, study(name))))
    print(markdown(rows))


if __name__ == "__main__":
    main(sys.argv[1:])
