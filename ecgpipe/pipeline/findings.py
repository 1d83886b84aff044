"""The findings stage: how well `analyse` does, from the signal to the summary, on patients that it has not seen."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from ecgpipe.analysis.analyse import analyse_recording
from ecgpipe.analysis.episodes import ATRIAL, VENTRICULAR, episode_models, member
from ecgpipe.analysis.findings import WIDE_QRS
from ecgpipe.analysis.measures import LabelledBeats, ectopy, heart_rates, variability
from ecgpipe.analysis.result import Analysis
from ecgpipe.datasets.paths import METRICS
from ecgpipe.output import write_json, write_text
from ecgpipe.pipeline import references
from ecgpipe.pipeline.references import ATRIAL_MARKS, VENTRICULAR_MARKS, Reference
from ecgpipe.records.recording import Recording

_BEAT_CLASSES = {
    symbol: name
    for name, own in {"N": "NLRBej", "S": "AaJSn", "V": "VEr", "F": "F"}.items()
    for symbol in own
}
_CARD = Path("ecgpipe/bundled/findings.md")
_BLOCKED_SYMBOLS = ["L", "R"]
_MEASURES = (
    "heart_rate_bpm",
    "least_heart_rate_bpm",
    "most_heart_rate_bpm",
    "longest_interval_s",
    "sdnn_ms",
    "rmssd_ms",
)


def flagged(analysis: Analysis, kind: str) -> np.ndarray:
    """For each whole second, whether its middle lies in a finding of this kind."""
    middles = np.arange(int(analysis.summary["duration_s"])) + 0.5
    mask = np.zeros(len(middles), bool)
    for finding in analysis.summary["findings"]:
        if finding["kind"] == kind:
            mask |= (middles >= finding["start_s"]) & (middles < finding["end_s"])
    return mask


def _ventricular() -> dict[str, Any]:
    """Each patient of vfdb is judged by the networks of the blend that have not seen them."""
    models, rows, labels = episode_models(), {}, []
    for fold, records in enumerate(references.VFDB_FOLDS):
        unseen = replace(models, ventricular=member(models.ventricular, fold))
        for reference in references.annotated("vfdb", records):
            analysis, truth = (
                analyse_recording(reference.recording, episodes=unseen),
                reference.during(VENTRICULAR_MARKS),
            )
            rows[reference.name] = np.column_stack([truth, flagged(analysis, VENTRICULAR), reference.noisy])
            seconds = np.minimum(analysis.columns["time_s"].astype(int), len(truth) - 1)
            labels += analysis.columns["label"][(truth & ~reference.noisy)[seconds]].tolist()
    truth, called, noisy = np.concatenate(list(rows.values())).T
    return {
        "found": called[truth].mean(),
        "found_outside_noise": called[truth & ~noisy].mean(),
        "other_time_flagged": called[~truth].mean(),
        "detections_labelled_normal": labels.count("N") / len(labels),
        "seconds": {
            name: {
                "episodes": own[:, 0].sum(),
                "found": own[:, :2].all(axis=1).sum(),
                "false": (own[:, 1] > own[:, 0]).sum(),
            }
            for name, own in sorted(rows.items())
        },
    }


def _measure_errors(reference: Reference, summary: dict[str, Any]) -> dict[str, float]:
    """Against the same formulas on the annotators' beats."""
    labels = np.array([_BEAT_CLASSES.get(symbol, "") for symbol in reference.symbols])
    known, nowhere = labels != "", np.empty((0, 2), np.int64)
    beats = LabelledBeats(
        reference.samples[known], labels[known], reference.recording.fs, nowhere, summary["duration_s"]
    )
    true = {**heart_rates(beats, []), **variability(beats)}
    errors = {
        name: abs(summary[name] - true[name]) for name in _MEASURES if None not in (summary[name], true[name])
    }
    for label, counts in ectopy(beats).items():
        errors |= {
            f"{label}_{name}": abs(summary["ectopy"][label][name] - counts[name])
            for name in ("burden", "couplets", "runs")
        }
    return errors


def holters(records: Iterable[int]) -> dict[str, Any]:
    rows, errors = [], defaultdict(list)
    blocked, others = dict[str, float](), dict[str, float]()
    for reference in references.annotated("mitdb", list(records)):
        analysis = analyse_recording(reference.recording)
        truths = map(reference.during, (ATRIAL_MARKS, VENTRICULAR_MARKS))
        rows.append(np.column_stack([*truths, flagged(analysis, ATRIAL), flagged(analysis, VENTRICULAR)]))
        group = blocked if np.isin(reference.symbols, _BLOCKED_SYMBOLS).any() else others
        group[reference.name] = flagged(analysis, WIDE_QRS).mean()
        for name, error in _measure_errors(reference, analysis.summary).items():
            errors[name].append(error)
    atrial, ventricular, called_atrial, called_ventricular = np.concatenate(rows).T
    return {
        ATRIAL: {"sensitivity": called_atrial[atrial].mean(), "precision": atrial[called_atrial].mean()},
        VENTRICULAR: {"other_time_flagged": called_ventricular[~ventricular].mean()},
        WIDE_QRS: {"bundle_branch_block": blocked, "others": others},
        "errors": {name: {"median": np.median(own), "largest": max(own)} for name, own in errors.items()},
    }


def shares_flagged(labelled: Iterable[tuple[str, Recording]]) -> dict[str, dict[str, float]]:
    """For each label, and for all, the number of short records and the share that has each finding."""
    kinds, rows = (VENTRICULAR, ATRIAL, WIDE_QRS), defaultdict(list)
    for label, recording in labelled:
        found = {finding["kind"] for finding in analyse_recording(recording).summary["findings"]}
        for group in (label, "all"):
            rows[group].append([kind in found for kind in kinds])
    return {
        label: {"records": len(own), **dict(zip(kinds, np.mean(own, axis=0), strict=True))}
        for label, own in sorted(rows.items())
    }


def findings() -> None:
    paced = references.annotated("mitdb", references.PACED)
    scores = {
        "vfdb": _ventricular(),
        "ds2": holters(references.DS2),
        "paced": {each.name: flagged(analyse_recording(each.recording), WIDE_QRS).mean() for each in paced},
        "handheld": shares_flagged((label, own) for _, label, own in references.handheld(test=True)),
        "resting": shares_flagged(references.resting_leads()),
    }
    write_json(METRICS / "findings.json", scores)
    templates = Environment(loader=PackageLoader("ecgpipe.pipeline"), undefined=StrictUndefined)
    write_text(_CARD, templates.get_template("findings.md").render(**scores) + "\n")
