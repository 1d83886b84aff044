"""One line that says what matters most in a summary."""

from typing import Any

from ecgpipe.analysis.findings import MARKS, PAUSE, TACHYCARDIA, WIDE_QRS, Finding
from ecgpipe.analysis.page_words import lasting

NO_ECG = "no readable ECG"
_NAMES = {"atrial_fibrillation": "atrial fibrillation or flutter", WIDE_QRS: "wide QRS"}
_RHYTHMS = {
    "normal": "normal rhythm",
    "atrial_fibrillation": "possible atrial fibrillation",
    "other": "abnormal rhythm",
    "noisy": "too noisy to judge the rhythm",
}
_DIAGNOSES = {
    "MI": "infarction",
    "STTC": "ST or T change",
    "CD": "conduction disturbance",
    "HYP": "hypertrophy",
}
LIKELY_FROM = 0.5
_MUCH_UNREADABLE = 0.1


def _phrase(kind: str, own: list[Finding]) -> str:
    lengths = [finding["end_s"] - finding["start_s"] for finding in own]
    if kind == PAUSE:
        doubt = " (or a loose lead)" * all(finding["may_be_loose_lead"] for finding in own)
        return (
            f"{'pause of' if len(own) == 1 else f'{len(own):,} pauses of up to'} {max(lengths):.1f} s{doubt}"
        )
    name = _NAMES.get(kind, kind.replace("_", " "))
    rates = [finding["rate_bpm"] for finding in own if finding.get("rate_bpm")]
    if any(finding.get("beyond_range") for finding in own):
        name += " too fast to count"
    elif rates:
        name += f" at {max(rates) if kind == TACHYCARDIA else min(rates):.0f} a minute"
    return f"{name} for {lasting(round(sum(lengths)))}" + f" in {len(own):,} episodes" * (len(own) > 1)


def _brief_events(summary: dict[str, Any]) -> list[str]:
    ventricular = summary["ectopy"]["V"]
    counts = (
        (ventricular["runs"], "ventricular run"),
        (summary["dropped_beats"], "dropped beat"),
        (summary["fast_bursts"], "short fast burst"),
        (ventricular["couplets"], "ventricular couplet"),
    )
    return [f"{count:,} {name}{'s' * (count > 1)}" for count, name in counts if count]


def holds_no_ecg(summary: dict[str, Any]) -> bool:
    return not summary["findings"] and not any(
        n for name, n in summary["class_counts"].items() if name != "unreadable"
    )


def headline(summary: dict[str, Any]) -> str:
    if holds_no_ecg(summary):
        return NO_ECG
    by_kind = {kind: [each for each in summary["findings"] if each["kind"] == kind] for kind in MARKS}
    phrases = [_phrase(kind, own) for kind, own in by_kind.items() if own]
    diagnosis = summary["diagnosis"] or {}
    phrases += [
        f"probable {name}" for label, name in _DIAGNOSES.items() if diagnosis.get(label, 0) >= LIKELY_FROM
    ]
    if not summary["findings"]:
        events, label = _brief_events(summary), summary["rhythm"] and summary["rhythm"]["label"]
        if label and not (events and label == "normal"):
            phrases.append(_RHYTHMS[label])
        phrases += events
    if summary["diagnosis_withheld"]:
        phrases.append("no twelve-lead reading, as the leads or their unit are in doubt")
    if summary["unreadable_s"] > _MUCH_UNREADABLE * summary["duration_s"]:
        phrases.append(f"{summary['unreadable_s'] / summary['duration_s']:.0%} unreadable")
    return "; ".join(phrases) or "no findings"
