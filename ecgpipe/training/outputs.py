"""Score a trained model on the test split, and write the files that every learner writes."""

from dataclasses import asdict
from typing import Any

import numpy as np

from ecgpipe.datasets.dataset import FALSE_DETECTION, MISSED, Dataset, Description
from ecgpipe.datasets.paths import StudyPaths
from ecgpipe.datasets.segment import spread
from ecgpipe.evolution.loop import Row
from ecgpipe.features.preprocessing import Preprocessing
from ecgpipe.output import rounded, write_csv, write_json
from ecgpipe.predictors.base import Predictor
from ecgpipe.predictors.file import write_model
from ecgpipe.scoring.scores import Outcome, interval
from ecgpipe.training.fit import probabilities

_CURVE_ROWS = 120


def outcome_of(data: Dataset, split: str, predictor: Predictor, preprocessing: Preprocessing) -> Outcome:
    table = data.part(split)
    return Outcome.of(data, table, probabilities(data, table, predictor, preprocessing))


def model_metadata(description: Description, learner: str, preprocessing: Preprocessing) -> dict[str, Any]:
    shared = description.model_dump(
        include={"study", "classes", "labels_records", "leaks_patients", "simulated"}
    )
    return {
        **shared,
        "several_labels": False,
        "input_names": None,
        "learner": learner,
        "preprocessing": asdict(preprocessing),
    }


def write_curve(description: Description, learner: str, curve: list[Row]) -> None:
    """Long runs are thinned, since curves are kept in git."""
    steps = sorted({0, *spread(np.arange(len(curve)), _CURVE_ROWS), len(curve) - 1})
    rows = [rounded({**curve[step], **description.caveats}, 4) for step in steps]
    write_csv(StudyPaths(description.study).curve(learner), list(rows[0]), (row.values() for row in rows))


def publish(
    data: Dataset,
    learner: str,
    predictor: Predictor,
    preprocessing: Preprocessing,
    findings: Row,
    details: Row,
) -> None:
    description, paths = data.description, StudyPaths(data.description.study)
    classes, caveats = description.classes, description.caveats
    checksum = write_model(
        paths.model(learner), predictor, model_metadata(description, learner, preprocessing)
    )
    validation, test = (outcome_of(data, split, predictor, preprocessing) for split in ("validation", "test"))

    truths, calls = np.array([*classes, FALSE_DETECTION], object), np.array([*classes, MISSED], object)
    table = data.part("test")
    table = table[["record", "patient", "sample"]].assign(
        truth=truths[test.truth], predicted=calls[test.predicted], **caveats
    )
    write_csv(
        paths.predictions(learner), list(table), zip(*(table[name].tolist() for name in table), strict=True)
    )
    side = len(classes) + (not description.labels_records)
    cells = ((truths[i], calls[j], test.counts[i, j], *caveats.values()) for i, j in np.ndindex(side, side))
    write_csv(paths.confusion(learner), ["truth", "predicted", "count", *caveats], cells)

    resampled = test.resampled(description)
    low, high = interval(resampled)
    metrics = {
        "headline": {
            "measure": description.measure_name,
            "validation": validation.measure(description)[0],
            "test": test.measure(description)[0],
            "test_low": low,
            "test_high": high,
        },
        "validation": validation.scores(classes),
        "test": test.scores(classes),
        **({"test_records": test.by_record.scores(classes)} if description.labels_records else {}),
        "model_size": predictor.size,
        "leaks_patients": description.leaks_patients,
        **caveats,
        **findings,
    }
    write_json(paths.metrics(learner), metrics)
    ranked = test.by_record if description.measure == "record_auc" else test
    roc = {name: ranked.roc(label) for label, name in enumerate(classes)}
    shown = {"model_sha256": checksum, "resampled": resampled, "roc": roc, **caveats, **details}
    write_json(paths.details(learner), shown, indent=None)
