"""The compare stage: one study's learners side by side, as figures and paired bootstraps."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ecgpipe.datasets.cohort import Catalogues
from ecgpipe.datasets.dataset import Dataset
from ecgpipe.datasets.description import Description
from ecgpipe.datasets.paths import CHAMPION, StudyPaths
from ecgpipe.output import read_json, write_json, write_text
from ecgpipe.params import read_params
from ecgpipe.report.beat_figures import draw_samples_read, draw_typical, typical_beats
from ecgpipe.report.canvas import Gallery
from ecgpipe.report.learner_figures import draw_curves, draw_fronts, draw_lengths, draw_species
from ecgpipe.report.mistake_figures import draw_worst_patients
from ecgpipe.report.network_figure import draw_network
from ecgpipe.report.runs import LearnerRun, network_facts, runs_of, tables_of
from ecgpipe.report.score_figures import draw_confusion, draw_differences, draw_roc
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


def _read_names(path: Path, numbers: dict[str, type]) -> pd.DataFrame:
    """Every other column holds names, even where they look like numbers or like NA."""
    kinds = defaultdict(lambda: str, numbers)
    return pd.read_csv(path, dtype=kinds, keep_default_na=False, na_values=dict.fromkeys(numbers, ("",)))


def _confusion(path: Path, description: Description) -> dict[str, Any]:
    """With several labels, it has a row for each label, of its four outcomes."""
    cells = _read_names(path, {"count": int})
    truths, calls = (cells[side].unique().tolist() for side in ("truth", "predicted"))
    counts = cells["count"].to_numpy().reshape(len(truths), -1)
    totals, axes = counts.sum(axis=1, keepdims=True), {"ylabel": "true class", "xlabel": "called"}
    if description.several_labels:
        absent, present = np.arange(len(truths)).reshape(-1, 2).T
        found = counts[present, present]
        missed = totals[present, 0] - found  # This includes the labels of unreadable records.
        counts = np.column_stack([found, missed, counts[absent, present], counts[absent, absent]])
        totals = np.repeat(np.hstack([totals[present], totals[absent]]), 2, axis=1)
        truths, calls = description.classes, ["found", "missed", "false alarm", "rightly absent"]
        axes = {"ylabel": "label", "xlabel": "outcome"}
    return {
        "truths": truths,
        "calls": calls,
        "counts": counts,
        "shares": counts / totals.clip(1),
        "axes": axes,
    }


def _draw_runs(gallery: Gallery, data: Dataset, runs: list[LearnerRun], validation: dict[str, float]) -> None:
    """With several labels, only the networks of the learner that validates best are drawn, to keep this quick."""
    description, medians = data.description, typical_beats(data)
    draw_typical(gallery, data, medians)
    for label in dict.fromkeys(run.label for run in runs):
        if fronts := [run for run in runs if run.label == label and run.details.get("front")]:
            draw_fronts(gallery, fronts)
    wired = [run.learner for run in runs if "network" in run.details]
    best = max(wired, key=validation.__getitem__, default=None)
    for run in runs:
        if "lengths" in run.details:
            draw_lengths(gallery, run)
        if run.details.get("species") and not run.label_number:
            draw_species(gallery, run)
        if "network" in run.details and (run.learner == best or not run.label):
            draw_network(gallery, run, description.preprocessing.representation)
            if run.details.get("inputs_read"):
                beat = next(iter(medians.values()))[description.preprocessing.detection_row]
                draw_samples_read(gallery, run, data, beat)


def compare(study: str) -> None:
    data, paths = Dataset.open(study), StudyPaths(study)
    description, classes = data.description, data.description.classes
    learners = read_json(paths.details(CHAMPION))["learners"]
    names = [CHAMPION, *learners]
    metrics = {name: read_json(paths.metrics(name)) for name in names}
    resampled = {name: read_json(paths.resampled(name)) for name in names}
    confusion = {name: _confusion(paths.confusion(name), description) for name in names}
    runs = runs_of({name: read_json(paths.details(name)) for name in learners}, classes)
    comparison = against_the_best(
        {name: own["headline"]["test"] for name, own in metrics.items()},
        {name: np.array(own["resampled"], float) for name, own in resampled.items()},
    )
    measure = Measure.of(description, read_params().block("studies", study))
    scored_by = "record" if measure.name.endswith("record") else "beat"

    notes = ["Simulated data."] * description.simulated
    gallery = Gallery(
        study, " ".join(notes + ["Patients leak across this split."] * description.leaks_patients)
    )
    draw_differences(gallery, comparison, measure.name)
    draw_confusion(gallery, confusion[CHAMPION], scored_by)
    # Of two rival classes, each one's curve mirrors the other's.
    mirrored = len(classes) == 2 and not description.several_labels
    curves = {name: own["roc"] for name, own in resampled.items()}
    draw_roc(gallery, curves, classes[1:] if mirrored else classes, scored_by)
    numbers: dict[str, type] = {"sample": int, **{f"p_{name}": float for name in classes}}
    catalogue = Catalogues.model_validate_json(paths.catalogue.read_bytes())
    draw_worst_patients(gallery, data, catalogue, _read_names(paths.predictions(CHAMPION), numbers))
    draw_curves(gallery, {name: pd.read_csv(paths.curve(name)) for name in learners})
    _draw_runs(gallery, data, runs, {name: own["headline"]["validation"] for name, own in metrics.items()})
    for figure in gallery.figures:
        write_text(paths.report / "figures" / f"{figure['name']}.svg", figure.pop("svg"))

    preprocessing = description.preprocessing
    section = {
        "classes": classes,
        "symbols": description.symbols,
        "several_labels": description.several_labels,
        "scored_by": scored_by,
        "representation": preprocessing.representation,
        "leads": preprocessing.leads,
        "input_count": len(description.input_names(preprocessing)),
        "patients": data.table[data.table["in_headline"]].groupby("split")["patient"].nunique().to_dict(),
        "comparison": comparison,
        "confusion": confusion,
        "networks": network_facts(runs),
        "kernels": tables_of(runs, "families"),
        "lengths": tables_of(runs, "lengths"),
        "figures": gallery.figures,
        # The report reads these scores from metrics/. This copy makes DVC rebuild it when they change.
        "metrics": metrics,
    }
    write_json(paths.report / "section.json", section, indent=None)
