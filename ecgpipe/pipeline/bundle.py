"""The bundle stage: the small model that the package ships, scored in the forms that users bring."""

from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from scipy.signal import resample_poly

from ecgpipe.analysis.model import Model, load_model
from ecgpipe.console import progress
from ecgpipe.datasets.confusion import confusion, f1_by_class
from ecgpipe.datasets.dataset import Dataset
from ecgpipe.datasets.paths import METRICS, StudyPaths
from ecgpipe.datasets.segment import FALSE_DETECTION, LEFT_OUT, class_codes, match_symbols
from ecgpipe.errors import InputError
from ecgpipe.learners.base import Learner
from ecgpipe.output import write_json, write_text
from ecgpipe.parallel import Workers
from ecgpipe.predictors.base import Blend
from ecgpipe.predictors.file import write_model
from ecgpipe.records.leads import lead_rows
from ecgpipe.records.recording import Recording, ReferenceBeats
from ecgpipe.sources import Catalogue
from ecgpipe.training.crossval import patient_folds
from ecgpipe.training.fit import Material, fit, material
from ecgpipe.training.outputs import model_metadata

FOLDER = Path("ecgpipe/bundled")
LOW_RATE = 130  # A common chest strap's.


def _resampled(signal: np.ndarray, fs: float) -> tuple[np.ndarray, float]:
    ratio = Fraction(LOW_RATE / fs).limit_denominator(1000)
    return resample_poly(signal, ratio.numerator, ratio.denominator), fs * ratio


FORMS: dict[str, Callable[[np.ndarray, float], tuple[np.ndarray, float]]] = {
    "as_recorded": lambda signal, fs: (signal, fs),
    "inverted": lambda signal, fs: (-signal, fs),
    f"at_{LOW_RATE}_hz": _resampled,
}


def _member(learner: Learner, given: Material) -> Any:
    return fit(given, (learner, None))[0]


def _counts(
    shared: tuple[Model, dict[str, int]], job: tuple[np.ndarray, float, ReferenceBeats]
) -> np.ndarray:
    """Confusion counts for each form, as a user would get them: an unreadable beat counts as missed."""
    (model, codes), (lead, fs, reference), none = shared, job, len(shared[0].classes)
    tables = []
    for form in FORMS.values():
        signal, rate = form(lead, fs)
        analysis = model.apply(Recording(signal[None].astype(np.float32), rate, ("",), True))
        readable = analysis.found.readable
        symbols, missed = match_symbols(np.rint(analysis.found.peaks[readable] * fs / rate), fs, reference)
        truth = class_codes(codes, np.append(symbols, reference.symbols[missed]))
        called = np.append(analysis.probabilities[readable].argmax(axis=1), np.full(missed.sum(), none))
        scored = truth != LEFT_OUT
        tables.append(
            confusion(np.where(truth == FALSE_DETECTION, none, truth)[scored], called[scored], none + 1)
        )
    return np.array(tables)


def score_forms(model: Model, catalogue: Catalogue, records: set[str], jobs: int) -> dict[str, Any]:
    work = []
    for item in catalogue.items:
        if item.record in records and (reference := catalogue.reference(item)):
            recording = catalogue.read(item)
            own = lead_rows(recording.leads, model.preprocessing.leads)[0]
            work += [
                (recording.signal[row], recording.fs, reference)
                for row in (own, (own + 1) % len(recording.leads))
            ]
    with Workers((model, catalogue.symbol_codes), jobs) as workers:
        counts = np.array(workers.map(_counts, work))
    return {
        lead: {
            form: dict(zip(model.classes, f1_by_class(table)[:-1], strict=True))
            for form, table in zip(FORMS, counts[side::2].sum(axis=0), strict=True)
        }
        for side, lead in enumerate(("own_lead", "second_lead"))
    }


def bundle(study: str, folds: int, learner: Learner, jobs: int) -> None:
    """One network for each fold, stopped early on that fold, so that every non-test patient trains."""
    data = Dataset.open(study)
    description = data.description
    if description.labels_records or description.preprocessing.reads_amplitudes or description.leaks_patients:
        raise InputError(
            f"bundled.{study} needs labelled beats, a split by patient, and no `raw` or `waves`."
        )
    with progress(f"{study}: bundled model") as show, Workers(learner, jobs) as workers:
        materials = [
            material(data.resplit(validation=patients)) for patients in patient_folds(data, folds, 0)
        ]
        members = workers.map(_member, materials)
        show(1, 2)
    path = FOLDER / f"{study}.safetensors"
    predictor = Blend(tuple(members), np.ones(len(members)))
    checksum = write_model(path, predictor, model_metadata(description, "bundled", description.preprocessing))

    catalogue = Catalogue.model_validate_json(StudyPaths(study).catalogue.read_bytes())
    f1 = score_forms(load_model(path), catalogue, set(data.part("test")["record"]), jobs)
    write_json(METRICS / f"bundled-{study}.json", {"test_f1": f1, "model_size": predictor.size})
    card = Environment(loader=PackageLoader("ecgpipe.report"), undefined=StrictUndefined).get_template(
        "model_card.md"
    )
    patients = data.table.groupby(data.table["split"] == "test")["patient"].nunique()
    facts = {"size": predictor.size, "bytes": path.stat().st_size, "checksum": checksum, "folds": folds}
    text = card.render(
        description=description, f1=f1, trained_on=patients[False], tested_on=patients[True], **facts
    )
    write_text(path.with_suffix(".md"), text + "\n")
