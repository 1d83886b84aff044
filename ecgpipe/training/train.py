"""The train stage: one learner on one study."""

import os
from typing import cast

import numpy as np
from sklearn.base import clone

from ecgpipe.console import progress
from ecgpipe.datasets.dataset import Dataset
from ecgpipe.evolution.loop import Row
from ecgpipe.learners.base import Learner
from ecgpipe.parallel import Workers
from ecgpipe.training.checkpoint import Checkpointer
from ecgpipe.training.fit import fit, input_names, material
from ecgpipe.training.outputs import outcome_of, publish, write_curve


def train(study: str, name: str, estimator: Learner, repeats: int, jobs: int) -> None:
    """The first seed gives the model. Further seeds only show the spread, so none is picked by its score."""
    data = Dataset.open(study)
    given = material(data, estimator.reads_raw)
    first = cast(int, estimator.random_state)
    seeded = [
        clone(estimator).set_params(random_state=first + offset, n_jobs=jobs) for offset in range(repeats)
    ]
    with progress(f"{study} {name}") as show:
        monitors = [Checkpointer(f"{study}-{name}", learner, given, show) for learner in seeded]
        if repeats == 1:
            fitted = [fit(given, (seeded[0], monitors[0]))]
        else:
            local = not os.environ.get("ECGPIPE_DASK")  # A cluster's workers may not see this disk.
            with Workers(given, jobs) as workers:
                fitted = workers.map(fit, zip(seeded, monitors if local else [None] * repeats, strict=True))

    predictor, learner = fitted[0]
    findings: Row = {"search": learner.summary_}
    if repeats > 1:
        findings["repeats"] = {"seeds": repeats}
        for split in ("validation", "test"):
            outcomes = (outcome_of(data, split, each, given.preprocessing) for each, _ in fitted)
            scores = np.concatenate([outcome.measure(data.description) for outcome in outcomes])
            spread = {
                "mean": scores.mean(),
                "sd": scores.std(ddof=1),
                "min": scores.min(),
                "max": scores.max(),
            }
            findings["repeats"][split] = spread
    details = dict(learner.details_)
    if "network" in details:
        names = input_names(data, given.preprocessing)
        details["columns"] = np.arange(len(names)) if given.columns is None else given.columns
        details["input_names"] = [names[column] for column in details["columns"]]
    write_curve(data.description, name, learner.curve_)
    publish(data, name, predictor, given.preprocessing, findings, details)
    for monitor in monitors:
        monitor.discard()
