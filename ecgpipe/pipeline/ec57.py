"""The ec57 stage: the arrhythmia champion's beats, scored by wfdb's comparison after the ANSI/AAMI EC57 standard.

It is an independent check of this project's own scoring. The standard leaves out each record's first five minutes.
"""

from typing import Any

import numpy as np
import wfdb
from wfdb.processing import bxb

from ecgpipe.analysis.model import load_model
from ecgpipe.datasets.cohort import Catalogues
from ecgpipe.datasets.paths import CHAMPION, METRICS, StudyPaths
from ecgpipe.output import write_json

STUDY = "arrhythmia"
# For each class, the reference beats that lower its precision when they are called that class.
_AGAINST = {"N": "NSVFOX", "S": "NSVFOX", "V": "NSVOX"}
_ANY_CALL = "nsvfqox"


def f1_by_class(results: list[Any]) -> dict[str, float]:
    """Over the beats of all the records' comparisons."""

    def count(rows: str, columns: str) -> int:
        return sum(result.count(rows, columns) for result in results)

    return {
        name: 2 * count(name, name.lower()) / max(count(name, _ANY_CALL) + count(against, name.lower()), 1)
        for name, against in _AGAINST.items()
    }


def ec57() -> None:
    paths = StudyPaths(STUDY)
    listed, model = (
        Catalogues.model_validate_json(paths.catalogue.read_bytes()),
        load_model(paths.model(CHAMPION)),
    )
    scores = {}
    for name, catalogue in listed.sources.items():
        items = [item for item in catalogue.items if item.split == "test" and catalogue.symbols]
        catalogue.fetch(items)
        results = []
        for item in items:
            recording = catalogue.read(item)
            beats = model.apply(recording)
            readable = beats.found.readable
            called = wfdb.Annotation(
                item.record, "ann", beats.found.peaks[readable], beats.labels[readable].tolist()
            )
            reference = wfdb.read_annotations(
                catalogue.path(item).with_suffix(""), annotator=catalogue.annotator
            )
            results.append(bxb(reference, called, recording.fs, recording.signal.shape[1]))
        if results:
            f1 = f1_by_class(results)
            scores[name] = {"mean_f1": np.mean(list(f1.values())), "f1": f1}
    write_json(METRICS / "ec57.json", scores)
