"""Score a saved model on labelled recordings, from the signal on, as `ecgpipe evaluate` does."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from ecgpipe.analysis.model import BUNDLED, Model, load_model
from ecgpipe.datasets.cohort import Cohort, RowTable, has_noise_class
from ecgpipe.datasets.description import Description
from ecgpipe.datasets.rows import Recipe, RecordRows, Task, record_rows
from ecgpipe.errors import InputError
from ecgpipe.features.columns import model_inputs
from ecgpipe.features.inputs import input_names
from ecgpipe.parallel import PROCESSES_PAY_FROM, Workers, one_blas_thread
from ecgpipe.records.channels import fold
from ecgpipe.scoring.measure import Measure
from ecgpipe.scoring.metrics import Metrics, Scored
from ecgpipe.scoring.outcome import Outcome
from ecgpipe.sources.annotated import AAMI_CLASSES, Annotated
from ecgpipe.sources.catalogue import Catalogue, OnProgress
from ecgpipe.sources.manifest import manifest_catalogue

_EVERYTHING_ELSE = "other"
# With these classes the published scores leave the last one out, and so does the headline here.
_HEADLINE_CLASSES: dict[tuple[str, ...], tuple[str, ...]] = {
    classes: classes[:-1]
    for classes in (("N", "S", "V", "F"), ("normal", "atrial_fibrillation", "other", "noisy"))
}


def description_of(model: Model) -> Description:
    return Description(
        study=model.identity["study"],
        classes=list(model.classes),
        preprocessing=model.preprocessing,
        labels_records=model.labels_records,
        several_labels=model.several_labels,
        default_measure="record_auc"
        if model.several_labels
        else "record_f1"
        if model.labels_records
        else "macro_f1",
        simulated=model.identity["simulated"],
        leaks_patients=model.identity["leaks_patients"],
    )


def _annotated(model: Model, folder: Path, annotator: str, lead: str | None) -> Catalogue:
    if not folder.is_dir():
        raise InputError(
            f"The model labels single beats, so it needs a folder of annotated WFDB records. {folder} is none."
        )
    symbols = model.symbols or {symbol: name for name, own in AAMI_CLASSES.items() for symbol in own}
    catalogue = Annotated(kind="annotated", watch=str(folder), annotator=annotator, lead=lead).catalogue()
    return catalogue.model_copy(update={"symbols": symbols, "classes": list(dict.fromkeys(symbols.values()))})


def _manifest(model: Model, source: Path, lead: str | None, unit: str | None) -> Catalogue:
    path = source / "manifest.csv" if source.is_dir() else source
    if source.is_dir() and not path.is_file():
        raise InputError(
            f"The model labels whole records, so it needs a manifest. {source} has no manifest.csv."
        )
    catalogue = manifest_catalogue(path, path.parent, unit).model_copy(update={"lead": lead})
    # A model of one disease against everything else can be scored on any labels that include the disease.
    sought = set(map(fold, model.classes)) - {_EVERYTHING_ELSE}
    if len(sought) == 1 and not model.several_labels and sought <= set(map(fold, catalogue.classes)):
        for item in catalogue.items:
            item.labels = (next((name for name in item.labels if fold(name) in sought), _EVERYTHING_ELSE),)
        return catalogue.model_copy(
            update={"classes": [*catalogue.classes, _EVERYTHING_ELSE], "several_labels": False}
        )
    return catalogue


def cohort_in(model: Model, source: Path, annotator: str, lead: str | None, unit: str | None) -> Cohort:
    """Every record of a manifest or of a folder of annotated records, whatever split it declares."""
    if not source.exists():
        raise InputError(f"There is no file or folder {source}.")
    if model.labels_records:
        catalogue = _manifest(model, source, lead, unit)
    else:
        catalogue = _annotated(model, source, annotator, lead).model_copy(update={"unit": unit})
    return Cohort.for_classes({str(source): catalogue}, description_of(model))


def _classify(model: Model, task: Task) -> tuple[RecordRows, np.ndarray]:
    preprocessing = model.preprocessing
    recipe = Recipe(
        preprocessing, None, has_noise_class(list(model.classes)), "raw" in preprocessing.representation
    )
    result, _ = record_rows(recipe, task)
    if result.rows is None:
        return result, np.empty((0, len(model.classes)))
    model.require_inputs(input_names(result.rows.names, preprocessing))
    return result, model.predictor.probabilities(model_inputs(result.rows.features, result.rows.raw))


def score_model(
    model: Model,
    cohort: Cohort,
    measure: Measure,
    jobs: int,
    show: OnProgress = lambda done, total: None,
    tasks: Iterable[Task] | None = None,
) -> Scored:
    """`tasks` may stand in for the cohort's own, to score its signals in another form."""
    index, found, description = RowTable(cohort), [], description_of(model)
    jobs = jobs if len(cohort) >= PROCESSES_PAY_FROM else 1
    with one_blas_thread(), Workers(model, jobs, processes=True) as workers:
        for item, (result, probabilities) in enumerate(workers.stream(_classify, tasks or cohort.tasks())):
            index.add_record(result)
            if result.rows is not None:
                index.add_rows(item, result.rows.samples, result.rows.codes, False, True)
                found.append(probabilities)
            show(item + 1, len(cohort))
    table, records = index.table(), index.records()
    if not found:
        raise InputError(
            f"None of the records can be scored. {records['record'][0]}: {records['problem'][0]}"
        )
    # Row -1, which stands for a miss, picks the row of NaN at the end.
    probabilities = np.concatenate([*found, np.full((1, len(model.classes)), np.nan)])[table["row"]]
    return Scored(description, measure, Outcome.of(description, table, probabilities), records)


def evaluate_file(
    path: Path, source: Path, annotator: str, lead: str | None, unit: str | None, jobs: int, show: OnProgress
) -> tuple[Scored, Metrics]:
    """The scores, and the same in the shape of a learner's metrics file. `path` may name a bundled model."""
    bundled = BUNDLED.parent / f"{path}.safetensors"
    model = load_model(bundled if not path.exists() and bundled.is_file() else path)
    description = description_of(model)
    measure = Measure.of(description, {"measure_classes": _HEADLINE_CLASSES.get(model.classes)})
    scored = score_model(model, cohort_in(model, source, annotator, lead, unit), measure, jobs, show)
    facts = {"model_size": model.predictor.size, "leaks_patients": description.leaks_patients, "search": {}}
    return scored, scored.metrics() | facts | description.caveats | {"model": model.identity}
