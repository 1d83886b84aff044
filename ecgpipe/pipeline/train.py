"""The train stage: one learner on one study."""

import os
from typing import Any, cast

import numpy as np
from sklearn.base import clone

from ecgpipe.console import progress
from ecgpipe.datasets.dataset import Dataset
from ecgpipe.datasets.description import Description
from ecgpipe.datasets.paths import StudyPaths
from ecgpipe.evolution.loop import Row
from ecgpipe.features.columns import spread
from ecgpipe.learners.base import Learner
from ecgpipe.output import rounded, write_csv, write_json
from ecgpipe.parallel import Workers
from ecgpipe.params import read_params
from ecgpipe.training.blocks import learner_block
from ecgpipe.training.checkpoint import Checkpointer
from ecgpipe.training.fit import TrainingSet, fit_one_of, joined, training_sets
from ecgpipe.training.saving import save_model

_CURVE_ROWS = 120


def _write_curve(description: Description, name: str, curve: list[Row]) -> None:
    """Long runs are thinned, since curves are kept in git. With several labels, the curve is the first one's."""
    steps = sorted({0, *spread(np.arange(len(curve)), _CURVE_ROWS), len(curve) - 1})
    label = {"label": description.classes[0]} if description.several_labels else {}
    rows = [rounded({**curve[step], **label, **description.caveats}, 4) for step in steps]
    write_csv(StudyPaths(description.study).curve(name), list(rows[0]), (row.values() for row in rows))


def _findings(description: Description, given: TrainingSet, learner: Learner) -> dict[str, Any]:
    found = {"search": learner.summary_, **learner.details_}
    if "network" in found:
        names = description.input_names(given.preprocessing)
        found["columns"] = np.arange(len(names)) if given.columns is None else given.columns
        found["input_names"] = [names[column] for column in found["columns"]]
    return found


def train(study: str, name: str, jobs: int) -> None:
    """The first seed gives the model. Further seeds only show the spread, so none is picked by its score."""
    params = read_params()
    params.block("studies", study)
    block, data, paths = (
        learner_block(name, params.block("learners", name)),
        Dataset.open(study),
        StudyPaths(study),
    )
    description, sets = data.description, training_sets(data, block.estimator.reads_raw)
    first = cast(int, block.estimator.random_state)
    fits = [
        (number, clone(block.estimator).set_params(random_state=first + offset, n_jobs=jobs))
        for offset in range(block.repeats)
        for number in range(len(sets))
    ]
    with progress(f"{study} {name}") as show:
        monitors = [
            Checkpointer(f"{study}-{name}" + f"-label{number}" * (len(sets) > 1), learner, sets[number], show)
            for number, learner in fits
        ]
        if len(fits) == 1:
            fitted = [fit_one_of(sets, (*fits[0], monitors[0]))]
        else:
            local = not os.environ.get("ECGPIPE_DASK")  # A cluster's workers may not see this disk.
            tasks = [
                (*each, monitor if local else None) for each, monitor in zip(fits, monitors, strict=True)
            ]
            with Workers(sets, jobs) as workers:
                fitted = workers.map(fit_one_of, tasks)

    checksums = []
    for repeat in range(block.repeats):
        predictor = joined(data, [own for own, _ in fitted[repeat * len(sets) :][: len(sets)]])
        path = paths.repeat(name, repeat) if repeat else paths.model(name)
        checksums.append(save_model(path, predictor, description, name, sets[0].preprocessing))
    found = [
        _findings(description, given, learner) for given, (_, learner) in zip(sets, fitted, strict=False)
    ]
    details = found[0]
    if description.several_labels:
        labels = dict(zip(description.classes, found, strict=True))
        details = {"search": {label: own["search"] for label, own in labels.items()}, "labels": labels}
    write_json(
        paths.details(name), {"model_sha256": checksums[0], "repeats": block.repeats, **details}, indent=None
    )
    _write_curve(description, name, fitted[0][1].curve_)
    for monitor in monitors:
        monitor.discard()
