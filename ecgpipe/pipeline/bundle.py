"""The bundle stage: a model that the package ships, scored as `predict` runs it, and its model card."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from scipy.signal import resample_poly

from ecgpipe.analysis.evaluation import score_model
from ecgpipe.analysis.model import Model, load_model
from ecgpipe.console import progress
from ecgpipe.datasets.cohort import Catalogues, Cohort
from ecgpipe.datasets.dataset import Dataset
from ecgpipe.datasets.paths import METRICS, StudyPaths
from ecgpipe.datasets.rows import Task
from ecgpipe.errors import InputError
from ecgpipe.features.columns import spread
from ecgpipe.output import write_json, write_text
from ecgpipe.params import read_params
from ecgpipe.records.recording import Recording, ReferenceBeats
from ecgpipe.scoring.applying import outcome_of
from ecgpipe.scoring.measure import Measure
from ecgpipe.scoring.metrics import Metrics, Scored
from ecgpipe.training.blocks import bundled_block
from ecgpipe.training.folds import fit_on_folds
from ecgpipe.training.saving import save_model

FOLDER = Path("ecgpipe/bundled")
CHEST_STRAP_HZ, HOSPITAL_HZ = 130, 500
_RECORDS_IN_EACH_FORM = 400
Form = Callable[[Task, Recording], Task]


def _inverted(task: Task, recording: Recording) -> Task:
    return replace(task, recording=replace(recording, signal=-recording.signal))


def _second_lead(task: Task, recording: Recording) -> Task:
    return replace(
        task, recording=replace(recording, signal=recording.signal[-1:], leads=recording.leads[-1:])
    )


def _resampled(task: Task, recording: Recording) -> Task:
    """A fast recording is slowed to a chest strap's rate, and a slow one is raised to a hospital's."""
    rate = CHEST_STRAP_HZ if recording.fs > CHEST_STRAP_HZ else HOSPITAL_HZ
    ratio = Fraction(rate / recording.fs).limit_denominator(1000)
    signal = resample_poly(recording.signal, ratio.numerator, ratio.denominator, axis=1, padtype="line")
    label = task.label
    if isinstance(label, ReferenceBeats):
        samples, unscored = (
            np.rint(each * float(ratio)).astype(np.int64) for each in (label.samples, label.unscored)
        )
        label = replace(label, samples=samples, unscored=unscored)
    return replace(
        task,
        label=label,
        recording=replace(recording, signal=signal.astype(np.float32), fs=recording.fs * ratio),
    )


def _in_form(cohort: Cohort, form: Form) -> Iterator[Task]:
    return (
        task if isinstance(task.recording, str) else form(task, task.recording) for task in cohort.tasks()
    )


def _scores_in_other_forms(model: Model, data: Dataset, measure: Measure, jobs: int) -> Metrics:
    """Some of the test records again, in the forms that users bring."""
    records = data.records[(data.records["split"] == "test") & data.records["in_headline"]]
    chosen = records.iloc[spread(np.arange(len(records)), _RECORDS_IN_EACH_FORM)]
    listed = Catalogues.model_validate_json(StudyPaths(data.description.study).catalogue.read_bytes())
    sources = {}
    for name, own in chosen.groupby("source", sort=False):
        catalogue, wanted = listed.sources[str(name)], set(own["record"])
        items = [item for item in catalogue.items if item.record in wanted]
        sources[str(name)] = catalogue.model_copy(update={"items": items})
    cohort = Cohort.for_classes(sources, data.description)
    forms: dict[str, Form] = {"as_recorded": lambda task, _: task, "at_another_rate": _resampled}
    if not model.preprocessing.reads_amplitudes:
        forms |= {"inverted": _inverted} | ({} if model.labels_records else {"second_lead": _second_lead})
    return {
        name: score_model(model, cohort, measure, jobs, tasks=_in_form(cohort, form)).summary()
        for name, form in forms.items()
    }


def _test_metrics(model: Model, data: Dataset, measure: Measure, jobs: int) -> Metrics:
    def scored(part: Dataset, records: pd.DataFrame) -> Scored:
        outcome = outcome_of(part, "test", model.predictor, model.preprocessing)
        return Scored(data.description, measure, outcome, records)

    test = scored(data, data.records[data.records["split"] == "test"])
    return {
        **test.metrics(),
        "external": {
            name: scored(outside, outside.records).summary() for name, outside in data.external().items()
        },
        "calibration": test.calibration(),
        "forms": _scores_in_other_forms(model, data, measure, jobs),
    }


def bundle(study: str, jobs: int, with_test: bool = True) -> Metrics:
    params = read_params()
    folds, learners = bundled_block(study, params.block("bundled", study))
    data, path = Dataset.open(study), FOLDER / f"{study}.safetensors"
    description, measure = data.description, Measure.of(data.description, params.block("studies", study))
    if description.leaks_patients:
        raise InputError(f"bundled.{study} needs a split by patient.")
    with progress(f"{study}: folds of the bundled model") as show:
        predictor, held_out = fit_on_folds(data, folds, learners, jobs, show)
    if predictor.holds_training_data:
        raise InputError(
            f"A learner under bundled.{study} stores training data, which no shipped model may do."
        )
    checksum = save_model(path, predictor, description, "bundled", description.preprocessing)
    trained_on = data.records[data.records["split"] != "test"]
    metrics = {
        "out_of_fold": Scored(description, measure, held_out, trained_on).metrics(),
        "model_size": predictor.size,
    }
    if with_test:
        metrics = _test_metrics(load_model(path), data, measure, jobs) | metrics
        write_json(METRICS / f"bundled-{study}.json", metrics)
        templates = Environment(
            loader=PackageLoader("ecgpipe.pipeline"),
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        card = templates.select_template([f"bundle-{study}.md", "bundle.md"]).render(
            description=description,
            metrics=metrics,
            folds=folds,
            bytes=path.stat().st_size,
            checksum=checksum,
        )
        write_text(path.with_suffix(".md"), card.strip() + "\n")
    return metrics
