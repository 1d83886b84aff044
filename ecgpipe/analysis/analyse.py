"""Analyse one recording: its beats, findings, rhythm and measurements."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ecgpipe.analysis.episodes import ATRIAL, VENTRICULAR, EpisodeModels, episode_models
from ecgpipe.analysis.findings import PAUSE, Finding, list_findings, ventricular_spans
from ecgpipe.analysis.headline import LIKELY_FROM, headline
from ecgpipe.analysis.interruptions import interruptions
from ecgpipe.analysis.measures import LabelledBeats, ectopy, heart_rates, variability
from ecgpipe.analysis.model import UNREADABLE, Model, Prediction
from ecgpipe.analysis.reading import Reading, shipped
from ecgpipe.analysis.result import Analysis
from ecgpipe.analysis.stretches import read_stretches
from ecgpipe.beats.matching import outside
from ecgpipe.beats.pan_tompkins import checked_lead
from ecgpipe.beats.quality import merge_spans
from ecgpipe.errors import InputError
from ecgpipe.features.arrays import as_recording
from ecgpipe.features.found import Found
from ecgpipe.features.standard_leads import TWELVE_LEADS, has_twelve_leads
from ecgpipe.parallel import one_blas_thread
from ecgpipe.records.recording import Recording

_DIAGNOSED_S = 30  # Of a longer recording, the twelve-lead model reads this much.
_VERY_FAST = 180  # Beats a minute. The rhythm model has seen hardly any steady rhythm that is faster.
_SHORTEST_RHYTHM_S = 8
_DIGITS = 4


def analyse(
    signal: ArrayLike, fs: float, leads: Sequence[str] | None = None, unit: str | None = "mV"
) -> Analysis:
    """The beats and findings of a recording, by the models that ship with ecgpipe. It is no medical device.

    signal: one lead, or several as the columns (or rows) of a matrix or DataFrame. NaN marks missing samples.
    fs: samples per second.
    leads: their names. By default they are a DataFrame's column names.
    unit: such as "mV" or "uV"; None if unknown. Only the twelve-lead reading needs it.
    """
    return analyse_recording(as_recording(signal, fs, leads, unit), jobs=-1)


def _samples(findings: list[Finding], fs: float) -> np.ndarray:
    spans = np.array([[finding["start_s"], finding["end_s"]] for finding in findings]).reshape(-1, 2)
    return np.rint(spans * fs).astype(np.int64)


def _as_ventricular(prediction: Prediction, spans_s: list[list[float]]) -> Prediction:
    """Every readable beat of a ventricular episode is V, although it may look like the beats around it."""
    found = prediction.found
    if not spans_s or "V" not in prediction.classes:
        return prediction
    inside = found.readable & ~outside(found.peaks, np.rint(np.array(spans_s) * found.fs))
    probabilities = prediction.probabilities.copy()
    probabilities[inside & (prediction.labels != "V")] = np.equal(prediction.classes, "V")
    return replace(prediction, probabilities=probabilities)


def _rhythm(reading: Reading, findings: list[Finding], interrupted: bool) -> dict[str, Any] | None:
    """The rhythm model knows no pauses or ventricular episodes, so the findings overrule it."""
    classes = shipped("rhythm").classes
    if len(reading.rhythm) < _SHORTEST_RHYTHM_S:
        return None
    normal, fibrillation, other = (classes.index(name) for name in ("normal", ATRIAL, "other"))
    probabilities, instead_of_normal = reading.rhythm.copy(), normal
    fibrillates = any(finding["kind"] == ATRIAL for finding in findings)
    for finding in findings:
        very_fast = (finding.get("rate_bpm") or 0) > _VERY_FAST and not fibrillates
        own = probabilities[int(finding["start_s"]) : int(np.ceil(finding["end_s"]))]
        if finding["kind"] in (VENTRICULAR, PAUSE) or finding.get("beyond_range") or very_fast:
            own[:], instead_of_normal = np.equal(classes, "other"), other
        elif finding["kind"] == ATRIAL:
            own[:, fibrillation] += own[:, normal]
            own[:, normal] = 0
            instead_of_normal = other if instead_of_normal == other else fibrillation
    if interrupted and instead_of_normal == normal:
        instead_of_normal = other
    shares = np.bincount(probabilities.argmax(axis=1), minlength=len(classes)) / len(probabilities)
    commonest = shares.argmax()
    return {
        "label": classes[instead_of_normal if commonest == normal else commonest],
        "probabilities": _named(classes, probabilities.mean(axis=0)),
        "shares": _named(classes, shares),
    }


def _named(classes: Sequence[str], values: np.ndarray) -> dict[str, float]:
    return dict(zip(classes, values.round(_DIGITS).tolist(), strict=True))


def _diagnosis(
    recording: Recording, found: Found, findings: list[Finding]
) -> tuple[dict[str, float] | None, str | None]:
    """The probabilities, or the reason why twelve leads give none."""
    if not has_twelve_leads(recording.leads):
        unnamed = len(recording.leads) == len(TWELVE_LEADS) and recording.leads[0].startswith("unnamed")
        return None, "The twelve leads have no names." if unnamed else None
    length, wanted = recording.signal.shape[1], round(_DIAGNOSED_S * recording.fs)
    ventricular = _samples([finding for finding in findings if finding["kind"] == VENTRICULAR], recording.fs)
    if length > 2 * wanted:
        spoilt = merge_spans(np.vstack([found.unreadable, ventricular]), length)
        clean = np.array([0, *spoilt.ravel(), length]).reshape(-1, 2)
        start, stop = clean[np.diff(clean).argmax()]
        first = max(start, (start + stop - wanted) // 2)
        recording = replace(recording, signal=recording.signal[:, first : min(stop, first + wanted)])
    elif len(ventricular):
        return None, "The twelve leads cannot be judged during a ventricular tachyarrhythmia."
    model = shipped("diagnosis")
    try:
        prediction = model.apply(recording.in_memory()) if recording.signal.size else None
    except InputError as error:
        return None, str(error)
    if prediction is None or prediction.record_probabilities is None or not prediction.found.readable.any():
        return None, "No stretch can be read in all twelve leads."
    return _named(model.classes, prediction.record_probabilities), None


def _verdict(model: Model, probabilities: np.ndarray) -> dict[str, Any]:
    likely = "+".join(np.array(model.classes)[probabilities >= LIKELY_FROM]) or "none"
    verdict = likely if model.several_labels else model.classes[probabilities.argmax()]
    return {"verdict": verdict, "verdict_probabilities": _named(model.classes, probabilities)}


def _unreadable_seconds(found: Found, findings: list[Finding]) -> float:
    """A pause or fibrillation has no beats to read, but it is understood."""
    length = found.signal.shape[1]
    if not len(found.unreadable):
        return 0.0
    explained = [
        each for each in findings if each["kind"] in (VENTRICULAR, PAUSE) or each.get("beyond_range")
    ]
    known = merge_spans(_samples(explained, found.fs), length)
    either = merge_spans(np.vstack([found.unreadable, known]), length)
    return round(float(np.diff(either).sum() - np.diff(known).sum()) / found.fs, 3)


def analyse_recording(
    recording: Recording,
    model: Model | None = None,
    lead_chosen: bool = False,
    jobs: int = 1,
    episodes: EpisodeModels | None = None,
) -> Analysis:
    """`model` labels the beats in place of the shipped one. The findings always come from the shipped models."""
    checked_lead(recording.signal[:1, :1], recording.fs)
    fs, duration = float(recording.fs), recording.signal.shape[1] / recording.fs
    with one_blas_thread():
        asked = model.apply(recording.in_memory(), lead_chosen) if model else None
        reading, lead = read_stretches(recording, episodes or episode_models(), jobs)
        found = Found(recording.signal, fs, reading.peaks, reading.unreadable)
        reading.probabilities[~found.readable] = np.nan
        prediction = Prediction(found, (lead,), shipped("arrhythmia").classes, reading.probabilities, None)
        beats = LabelledBeats(found.peaks, prediction.labels, fs, found.unreadable, duration)
        if ventricular := ventricular_spans(reading, beats):
            prediction = _as_ventricular(prediction, ventricular)
            beats = replace(beats, labels=prediction.labels)
        findings = list_findings(reading, beats, ventricular)
        diagnosis, withheld = _diagnosis(recording, found, findings)

    shown = _as_ventricular(asked, ventricular) if asked else prediction
    model, columns = model or shipped("arrhythmia"), shown.columns()
    widths = np.sort(reading.qrs_s[~np.isnan(reading.qrs_s)])
    irregular = _samples([each for each in findings if each["kind"] in (VENTRICULAR, PAUSE, ATRIAL)], fs)
    breaks, ectopic = interruptions(beats, merge_spans(irregular, found.signal.shape[1])), ectopy(beats)
    summary = {
        "findings": findings,
        "rhythm": _rhythm(reading, findings, any(breaks.values()) or ectopic["V"]["runs"] > 0),
        "diagnosis": diagnosis,
        "diagnosis_withheld": withheld,
        "duration_s": round(duration, 3),
        "sampling_rate_hz": round(fs, 3),
        "leads": list(shown.leads),
        **heart_rates(
            beats, [(each["start_s"], each["end_s"]) for each in findings if each["kind"] == PAUSE]
        ),
        "qrs_ms": round(1000 * widths[len(widths) // 2]) if len(widths) else None,
        **variability(beats),
        "ectopy": ectopic,
        **breaks,
        "class_counts": {
            name: int(np.count_nonzero(columns["label"] == name)) for name in (*model.classes, UNREADABLE)
        },
        "unreadable_s": _unreadable_seconds(shown.found, findings),
        "model": dict(model.identity),
    }
    if shown.record_probabilities is not None:
        summary |= _verdict(model, shown.record_probabilities)
    detected_in = shown.leads[model.preprocessing.detection_row]
    summary = {"headline": headline(summary), **summary}
    return Analysis(recording, detected_in, model.classes, columns, shown.found.unreadable, summary)
