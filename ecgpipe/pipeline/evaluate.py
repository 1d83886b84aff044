"""The evaluate stage: score one model on its study's test patients, and on the external sources."""

import numpy as np
import pandas as pd

from ecgpipe.datasets.dataset import Dataset
from ecgpipe.datasets.description import LABEL_SEPARATOR, MISSED
from ecgpipe.datasets.paths import StudyPaths
from ecgpipe.output import as_text, read_json, write_csv, write_json, write_text
from ecgpipe.params import read_params
from ecgpipe.scoring.applying import outcome_of, read_study_model
from ecgpipe.scoring.measure import Measure
from ecgpipe.scoring.metrics import Metrics, Scored
from ecgpipe.scoring.outcome import Outcome


def _write_predictions(data: Dataset, learner: str, test: Outcome) -> None:
    description, table = data.description, data.part("test")
    classes = np.array([*description.classes, MISSED], object)
    calls = classes[test.predicted]
    if description.several_labels:
        calls = np.where(
            test.missed, MISSED, [LABEL_SEPARATOR.join(classes[:-1][own]) for own in test.called]
        )

    def text(values: pd.Series | np.ndarray) -> np.ndarray:
        numbers, distinct = pd.factorize(values)
        return np.array([as_text(value) for value in distinct], object)[numbers]

    columns = {
        "record": text(table["record"]),
        "patient": text(table["patient"]),
        "sample": table["sample"].to_numpy(),
        "truth": text(table["label"]),
        "predicted": text(calls),
        **{
            f"p_{name}": own
            for name, own in zip(description.classes, test.probabilities.T.round(4), strict=True)
        },
        "source": text(table["source"]),
        **description.caveats,
    }
    csv = pd.DataFrame(columns).to_csv(index=False, lineterminator="\n")
    write_text(StudyPaths(description.study).predictions(learner), csv)


def _spread_over_seeds(data: Dataset, learner: str, measure: Measure, seeds: int) -> Metrics:
    paths = StudyPaths(data.description.study)
    files = [paths.model(learner), *(paths.repeat(learner, number) for number in range(1, seeds))]
    models, found = [read_study_model(file, data) for file in files], Metrics(seeds=seeds)
    for split in ("validation", "test"):
        scores = np.array([measure.score(outcome_of(data, split, *model)) for model in models])
        found[split] = {
            "mean": scores.mean(),
            "sd": scores.std(ddof=1),
            "min": scores.min(),
            "max": scores.max(),
        }
    return found


def evaluate(study: str, learner: str) -> None:
    settings = read_params().block("studies", study)
    data, paths = Dataset.open(study), StudyPaths(study)
    description, caveats = data.description, data.description.caveats
    measure, details = Measure.of(description, settings), read_json(paths.details(learner))
    model = read_study_model(paths.model(learner), data)
    test = Scored(
        description, measure, outcome_of(data, "test", *model), data.records[data.records["split"] == "test"]
    )

    metrics = test.metrics(outcome_of(data, "validation", *model))
    for name, outside in data.external().items():
        scored = Scored(description, measure, outcome_of(outside, "test", *model), outside.records)
        metrics.setdefault("external", {})[name] = scored.summary()
    metrics |= {"model_size": model[0].size, "leaks_patients": description.leaks_patients, **caveats}
    metrics["search"] = details["search"]
    if details["repeats"] > 1:
        metrics["repeats"] = _spread_over_seeds(data, learner, measure, details["repeats"])
    write_json(paths.metrics(learner), metrics)

    headline = metrics["headline"]
    lines = [f"{split}: {headline[split]:.3f}\n" for split in ("validation", "test")]
    write_text(paths.score(learner), "".join([*lines, *(f"{flag}: true\n" for flag in caveats)]))
    _write_predictions(data, learner, test.outcome)
    truths, calls, counts = test.confusion()
    cells = ((truths[i], calls[j], counts[i, j], *caveats.values()) for i, j in np.ndindex(counts.shape))
    write_csv(paths.confusion(learner), ["truth", "predicted", "count", *caveats], cells)
    ranked = measure.rows(test.outcome)
    roc = {
        name: curve
        for label, name in enumerate(description.classes)
        if (curve := ranked.roc(label)) is not None
    }
    write_json(paths.resampled(learner), {"resampled": test.resampled, "roc": roc}, indent=None)
