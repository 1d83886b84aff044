"""The episodes stage: the models of ventricular tachyarrhythmia and of atrial fibrillation that the package ships."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from ecgpipe.analysis.episodes import (
    ATRIAL,
    CLASSES,
    FOLDS,
    INPUT_NAMES,
    RULES,
    VENTRICULAR,
    atrial_probabilities,
    member,
    model_path,
    ventricular_probabilities,
)
from ecgpipe.datasets.paths import METRICS
from ecgpipe.learners.backprop import BackpropClassifier
from ecgpipe.output import write_json, write_text
from ecgpipe.parallel import Workers, one_blas_thread
from ecgpipe.pipeline.episode_examples import UNKNOWN, Example, gather_examples
from ecgpipe.predictors.base import Blend, Predictor
from ecgpipe.predictors.file import write_model

FOLDER = Path("ecgpipe/bundled")
_SEED = 0
_NETWORK: dict[str, Any] = {
    "hidden_layer_sizes": (48, 24),
    "activation": "tanh",
    "early_decay_factor": 3.0,
    "epochs": 20,
    "batch_size": 64,
    "balance": 0.0,
}
_STEPS: dict[str, dict[str, Any]] = {
    VENTRICULAR: {"weight_decay": 3e-4, "learning_rate": 0.02},
    ATRIAL: {"weight_decay": 1e-3, "learning_rate": 0.01},
}
_CHECKED_EVERY = 10
_DRAWS = 3  # With so few patients, the score of a single network moves by several points from draw to draw.


def _fit_without(data: tuple[str, np.ndarray, np.ndarray, np.ndarray], fold: int) -> Predictor:
    """The epoch is chosen on training rows, so that the fold that is left out shapes nothing."""
    kind, inputs, labels, folds = data
    X, y = inputs[folds != fold], labels[folds != fold]
    learner = BackpropClassifier(**_NETWORK, **_STEPS[kind], random_state=fold)
    return learner.fit(X, y, X_val=X[::_CHECKED_EVERY], y_val=y[::_CHECKED_EVERY]).predictor_


def _one_for_each_fold(examples: list[Example], rng: np.random.Generator, jobs: int) -> list[Predictor]:
    inputs, labels = zip(*(example.draw(rng) for example in examples), strict=True)
    folds = np.repeat([example.fold for example in examples], [len(own) for own in labels])
    data = (examples[0].kind, np.concatenate(inputs), np.concatenate(labels), folds)
    with Workers(data, jobs, cluster=False) as workers:
        return list(workers.map(_fit_without, range(FOLDS)))


def train(examples: list[Example], rng: np.random.Generator, jobs: int) -> Blend:
    """For each draw of rows, one network for each fold, which has not seen that fold's patients."""
    networks = [network for _ in range(_DRAWS) for network in _one_for_each_fold(examples, rng, jobs)]
    return Blend(tuple(networks), np.ones(len(networks)))


def flagged_seconds(example: Example, blend: Blend) -> np.ndarray:
    """By the networks that have not seen the patient."""
    own = member(blend, example.fold)
    if example.windows is None:
        probabilities = ventricular_probabilities(own, example.features)
    else:
        probabilities = atrial_probabilities(own, example.features, example.windows)
    flagged = np.zeros(len(probabilities), bool)
    for start, stop in RULES[example.kind].spans(probabilities):
        flagged[start:stop] = True
    return flagged


def cross_validated(examples: list[Example], blend: Blend) -> dict[str, dict[str, float | None]]:
    """For each source, the shares of episodes' time and of other time that are flagged."""
    pairs = defaultdict(list)
    for example in (example for example in examples if example.scored):
        pairs[example.source].append(np.column_stack([example.labels, flagged_seconds(example, blend)]))
    scores = {}
    for source, own in pairs.items():
        labels, flagged = np.concatenate(own).T
        groups = {"found": labels > 0, "other_time_flagged": (labels != UNKNOWN) & (labels <= 0)}
        scores[source] = {name: flagged[rows].mean() if rows.any() else None for name, rows in groups.items()}
    return scores


def episodes(jobs: int) -> None:
    rng, metrics = np.random.default_rng(_SEED), {}
    cards = Environment(loader=PackageLoader("ecgpipe.pipeline"), undefined=StrictUndefined)
    with one_blas_thread():
        examples = list(gather_examples(rng))
        for kind, names in INPUT_NAMES.items():
            own = [example for example in examples if example.kind == kind]
            blend, path = train(own, rng, jobs), model_path(kind, FOLDER)
            checksum = write_model(path, blend, {"classes": CLASSES[kind], "input_names": names})
            metrics[kind] = cross_validated(own, blend)
            facts = {
                "inputs": len(names),
                "size": blend.size,
                "bytes": path.stat().st_size,
                "folds": FOLDS,
                "draws": _DRAWS,
            }
            card = cards.get_template(f"episodes-{kind}.md").render(
                scores=metrics[kind], checksum=checksum, **facts
            )
            write_text(path.with_suffix(".md"), card + "\n")
    write_json(METRICS / "episodes.json", metrics)
