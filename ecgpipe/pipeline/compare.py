"""The compare stage: one study's learners side by side, as figures and paired bootstraps."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ecgpipe.datasets.cohort import Catalogues
from ecgpipe.datasets.dataset import Dataset
from ecgpipe.datasets.paths import CHAMPION, StudyPaths
from ecgpipe.output import read_json, write_json, write_text
from ecgpipe.params import read_params
from ecgpipe.report.beat_figures import draw_samples_read, draw_typical, draw_worst_patients, typical_beats
from ecgpipe.report.canvas import Gallery
from ecgpipe.report.learner_figures import draw_curves, draw_findings, draw_roc
from ecgpipe.report.network_figure import draw_network
from ecgpipe.scoring.measure import Measure, interval


def against_the_best(scores: dict[str, float], resampled: dict[str, np.ndarray]) -> dict[str, dict[str, Any]]:
    """A paired bootstrap: every learner was scored on the same samples of patients."""
    best = max(scores, key=lambda name: scores[name])
    comparison = {}
    for name, score in scores.items():
        low, high = interval(resampled[name] - resampled[best])
        verdict = "best" if score == scores[best] else "worse" if high < 0 else "within noise"
        comparison[name] = {"test": score, "difference_low": low, "difference_high": high, "verdict": verdict}
    return comparison


def _read_names(path: Path, number: str) -> pd.DataFrame:
    """Every column but one holds names, even where they look like numbers or like NA."""
    return pd.read_csv(path, dtype=str, keep_default_na=False).astype({number: int})


def _confusion(path: Path) -> dict[str, Any]:
    cells = _read_names(path, "count")
    truths, calls = (cells[side].unique().tolist() for side in ("truth", "predicted"))
    return {"truths": truths, "calls": calls, "counts": cells["count"].to_numpy().reshape(len(truths), -1)}


def compare(study: str) -> None:
    data, paths = Dataset.open(study), StudyPaths(study)
    description = data.description
    learners = read_json(paths.details(CHAMPION))["learners"]
    details = {
        name: read_json(paths.details(name)) | read_json(paths.resampled(name))
        for name in [CHAMPION, *learners]
    }
    measure = Measure.of(description, read_params().block("studies", study))
    notes = ["Simulated data."] * description.simulated + [
        "Patients leak across this split."
    ] * description.leaks_patients
    gallery = Gallery(" ".join(notes))

    medians = typical_beats(data)
    draw_typical(gallery, data, medians)
    draw_roc(gallery, details, description.classes, "record" if measure.name.endswith("record") else "beat")
    catalogue = Catalogues.model_validate_json(paths.catalogue.read_bytes())
    draw_worst_patients(gallery, data, catalogue, _read_names(paths.predictions(CHAMPION), "sample"))
    draw_curves(gallery, {name: pd.read_csv(paths.curve(name)) for name in learners})
    for name, found in details.items():
        draw_findings(gallery, name, found)
        if "network" in found:
            draw_network(gallery, name, found["network"], found["input_names"], description.classes)
        if found.get("inputs_read"):
            beat = next(iter(medians.values()))[description.preprocessing.detection_row]
            draw_samples_read(gallery, name, found, data, beat)
    for figure in gallery.figures:
        write_text(paths.report / "figures" / f"{figure['name']}.svg", figure.pop("svg"))

    scores = {name: read_json(paths.metrics(name))["headline"]["test"] for name in details}
    section = {
        "comparison": against_the_best(
            scores, {name: np.array(d["resampled"], float) for name, d in details.items()}
        ),
        "figures": gallery.figures,
        "representation": description.preprocessing.representation,
        "confusion": {name: _confusion(paths.confusion(name)) for name in details},
        "kernels": {name: found["families"] for name, found in details.items() if "families" in found},
        "patients": data.table.groupby("split")["patient"].nunique().to_dict(),
        # The report reads these scores from metrics/. This copy makes DVC rebuild it when they change.
        "metrics": {name: read_json(paths.metrics(name)) for name in details},
    }
    write_json(paths.report / "section.json", section, indent=None)
