"""Put a recording's summary into the plain words of its page."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

Summary = Mapping[str, Any]
Tone = Literal["grave", "notable", "plain"]
UNREADABLE = "unreadable"
_LIKELY = 0.5
_CLOSE_CALL = 0.2  # The gap between the two highest probabilities.


class Meaning(NamedTuple):
    name: str
    sentence: str


FINDINGS = {  # The gravest comes first.
    "ventricular_tachyarrhythmia": Meaning(
        "Ventricular tachyarrhythmia",
        "A fast rhythm that starts in the ventricles: tachycardia, flutter or fibrillation. It can be deadly.",
    ),
    "pause": Meaning("Pause", "No heartbeat was found for 3 s or more."),
    "atrial_fibrillation": Meaning(
        "Atrial fibrillation or flutter", "The atria quiver or race instead of beating in a normal rhythm."
    ),
    "tachycardia": Meaning("Fast heart rate", "Tachycardia: more than 100 beats a minute."),
    "bradycardia": Meaning("Slow heart rate", "Bradycardia: fewer than 50 beats a minute."),
    "wide_qrs": Meaning(
        "Wide QRS complexes", "The usual beat lasts 120 ms or more, as in bundle branch block or pacing."
    ),
}
_GRAVE = ("ventricular_tachyarrhythmia", "pause")
BEATS = {
    "N": Meaning("Normal", "A beat of the usual rhythm. This includes beats with bundle branch block."),
    "S": Meaning("Supraventricular", "An early beat that starts above the ventricles, such as in the atria."),
    "V": Meaning("Ventricular", "A beat that starts in the ventricles. It is usually early and wide."),
    "F": Meaning("Fusion", "A normal beat and a ventricular beat that meet, with a shape between the two."),
    "Q": Meaning("Paced or unknown", "A beat from a pacemaker, or one that fits no other class."),
}
UNREADABLE_MEANING = Meaning(
    "Unreadable", "Noise, a gap or a loose electrode hides the ECG, so beats there are not classified."
)
_RHYTHMS = {
    "normal": "Normal rhythm",
    "atrial_fibrillation": "Atrial fibrillation",
    "other": "Another abnormal rhythm",
    "noisy": "Too noisy to tell",
}
DIAGNOSES = {
    "NORM": "Normal ECG",
    "MI": "Myocardial infarction",
    "STTC": "ST or T wave change",
    "CD": "Conduction disturbance",
    "HYP": "Hypertrophy",
}


class Episode(NamedTuple):
    start_s: float
    end_s: float
    detail: str = ""


@dataclass(frozen=True)
class Card:
    """One statement at the top of the page."""

    title: str
    sentence: str
    tone: Tone
    series: str | None = None
    """The key of the episodes or beats that its button steps through."""


def clock(seconds: float, duration_s: float) -> str:
    """A time in the recording. Hours are shown only if the recording lasts that long."""
    minutes, second = divmod(int(seconds), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{second:02}" if duration_s >= 3600 else f"{minutes}:{second:02}"
    )


def lasting(seconds: float) -> str:
    if round(seconds, 1) < 60:
        return f"{round(seconds, 1):g} s"
    minutes, second = divmod(round(seconds), 60)
    parts = (
        [(minutes // 60, "h"), (minutes % 60, "min")] if minutes >= 60 else [(minutes, "min"), (second, "s")]
    )
    return " ".join(f"{count} {unit}" for count, unit in parts if count)


def percent(share: float) -> str:
    """Rounding never turns a small share into none, or a large one into all."""
    return "under 1%" if 0 < share < 0.005 else "over 99%" if 0.995 <= share < 1 else f"{share:.0%}"


def short_label(label: str, labels: Sequence[str]) -> str:
    """The shortest start of a label that no other label shares."""
    if len(label) <= 2:
        return label
    starts = (label[:length] for length in (1, 2, 3))
    unique = (start for start in starts if sum(other.startswith(start) for other in labels) == 1)
    return next(unique, f"{label[0]}{labels.index(label) + 1}")


def listed(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def meaning_of_finding(kind: str) -> Meaning:
    return FINDINGS.get(kind) or Meaning(kind.replace("_", " ").capitalize(), "")


def episodes_by_kind(summary: Summary) -> dict[str, list[Episode]]:
    """The kinds that were found, gravest first."""
    episodes: dict[str, list[Episode]] = {kind: [] for kind in FINDINGS}
    for finding in summary["findings"]:
        episode = Episode(finding["start_s"], finding["end_s"], _detail(finding))
        episodes.setdefault(finding["kind"], []).append(episode)
    return {kind: found for kind, found in episodes.items() if found}


def longest_first(episodes: Sequence[Episode]) -> list[int]:
    """The positions of the episodes, from the longest to the shortest."""
    return sorted(range(len(episodes)), key=lambda i: episodes[i].start_s - episodes[i].end_s)


def _detail(finding: Summary) -> str:
    if finding.get("may_be_loose_lead"):
        return "may be a loose lead instead"
    if finding.get("beyond_range"):
        return "too fast to count"
    if finding.get("rate_bpm"):
        return f"{finding['rate_bpm']:.0f} a minute"
    return f"QRS of {finding['qrs_ms']:.0f} ms" if finding.get("qrs_ms") else ""


def cards(
    summary: Summary, episodes: Mapping[str, Sequence[Episode]], abnormal: Mapping[str, str]
) -> list[Card]:
    """What the page says first. `abnormal` maps the abnormal classes of beats to their names."""
    found = [_finding_card(kind, own) for kind, own in episodes.items()]
    found += _reading_cards(summary)
    found += [
        _beat_card(summary, label, name)
        for label, name in sorted(abnormal.items(), key=lambda each: each[0] != "V")
        if summary["class_counts"].get(label)
    ]
    if seconds := summary["unreadable_s"]:
        share = min(seconds / summary["duration_s"], 1)
        sentence = f"That is {percent(share)} of the recording. Anything may be hidden there."
        card = Card(f"Unreadable for {lasting(seconds)}", sentence, "plain", UNREADABLE)
        found.insert(len(episodes) if share >= _LIKELY else len(found), card)
    if not episodes:
        sentence = (
            "The search covers ventricular tachyarrhythmia, pauses, atrial fibrillation, fast and slow rates, "
            "and wide QRS complexes. Finding none does not show that a heart is healthy."
        )
        found.append(Card("None of six rhythm problems was found", sentence, "plain"))
    return found


def _finding_card(kind: str, episodes: Sequence[Episode]) -> Card:
    name, sentence = meaning_of_finding(kind)
    total = lasting(sum(episode.end_s - episode.start_s for episode in episodes))
    title = (
        f"{name} for {total}" if len(episodes) == 1 else f"{name}, {len(episodes):,} times, {total} in all"
    )
    return Card(title, sentence, "grave" if kind in _GRAVE else "notable", kind)


def _beat_card(summary: Summary, label: str, name: str) -> Card:
    count = summary["class_counts"][label]
    known = name != label
    title = counted(count, f"{name.lower()} beat") if known else f"{counted(count, 'beat')} labelled {label}"
    sentence = BEATS[label].sentence if known else ""
    if ectopy := (summary["ectopy"] or {}).get(label):
        sentence += f" Share of the readable beats: {percent(ectopy['burden'])}."
        if ectopy["couplets"]:
            sentence += f" Couplets: {ectopy['couplets']:,}."
        if ectopy["runs"]:
            sentence += (
                f" Runs of three or more: {ectopy['runs']:,}, the longest of {ectopy['longest_run']:,} beats."
            )
    return Card(title, sentence.strip(), "notable" if ectopy and ectopy["runs"] else "plain", f"beat:{label}")


def _reading_cards(summary: Summary) -> list[Card]:
    """What the models of whole recordings say, unless that is only "normal"."""
    found = []
    if "verdict" in summary:
        ranked = sorted(summary["verdict_probabilities"].items(), key=lambda each: -each[1])
        sentence = " against ".join(f"{percent(share)} for {name}" for name, share in ranked[:2]) + "."
        close = len(ranked) > 1 and ranked[0][1] - ranked[1][1] < _CLOSE_CALL
        if summary["verdict"] != ranked[0][0] or abs(sum(share for _, share in ranked) - 1) > 0.01:
            # Several labels can hold at once, so they are no rivals.
            sentence, close = ", ".join(f"{name} {percent(share)}" for name, share in ranked[:5]) + ".", False
        title = f"The model's verdict: {summary['verdict']}{', by a narrow margin' if close else ''}"
        found.append(Card(title, sentence, "notable"))
    for code, share in sorted((summary["diagnosis"] or {}).items(), key=lambda each: -each[1]):
        if code != "NORM" and share >= _LIKELY:
            sentence = f"The twelve-lead model gives this a probability of {percent(share)}."
            found.append(Card(f"Possible {in_sentence(DIAGNOSES.get(code, code))}", sentence, "notable"))
    if summary["diagnosis_withheld"]:
        found.append(Card("No twelve-lead reading", summary["diagnosis_withheld"], "notable"))
    rhythm = summary["rhythm"]
    kinds = {finding["kind"] for finding in summary["findings"]}
    said = {"normal", *kinds, *(["other"] if kinds else [])}
    if rhythm and rhythm["label"] not in said and kinds.isdisjoint(_GRAVE):
        label = rhythm["label"]
        name = (
            "Possibly an abnormal rhythm" if label == "other" else f"Possibly {in_sentence(_RHYTHMS[label])}"
        )
        sentence = f"The rhythm model gives this a probability of {percent(rhythm['probabilities'][label])}."
        found.append(Card(name, sentence, "plain" if label == "noisy" else "notable"))
    return found


def in_sentence(name: str) -> str:
    return name if name[:2].isupper() else name[0].lower() + name[1:]


def readings(summary: Summary) -> list[tuple[str, dict[str, float]]]:
    """Each model's probabilities for the whole recording, under a heading."""
    found = []
    if "verdict" in summary:
        found.append(("The model's verdict: probability", summary["verdict_probabilities"]))
    if diagnosis := summary["diagnosis"]:
        named = {f"{DIAGNOSES.get(code, code)} ({code})": share for code, share in diagnosis.items()}
        found.append(("Twelve leads: probability of each, judged on its own", named))
    if rhythm := summary["rhythm"]:
        changes = max(rhythm["shares"].values()) < 1
        heading, key = ("share of the time", "shares") if changes else ("probability", "probabilities")
        found.append((f"Rhythm: {heading}", {_RHYTHMS[label]: share for label, share in rhythm[key].items()}))
    return found


def measurements(summary: Summary) -> list[tuple[str, str, str]]:
    """The name, value and meaning of whatever could be measured."""
    rows = [
        ("Mean heart rate", "heart_rate_bpm", "{:.0f} a minute", ""),
        ("Lowest heart rate", "least_heart_rate_bpm", "{:.0f} a minute", ""),
        ("Highest heart rate", "most_heart_rate_bpm", "{:.0f} a minute", ""),
        ("Longest interval", "longest_interval_s", "{:.2f} s", "between two beats"),
        ("QRS duration", "qrs_ms", "{:.0f} ms", "of the usual beat"),
        ("SDNN", "sdnn_ms", "{:.0f} ms", "standard deviation of normal intervals"),
        ("RMSSD", "rmssd_ms", "{:.0f} ms", "typical change between normal intervals"),
    ]
    return [
        (name, form.format(summary[key]), note) for name, key, form, note in rows if summary[key] is not None
    ]


def model_in_words(model: Summary) -> str:
    notes = " It was trained on simulated data." * model["simulated"]
    notes += " Its study leaks patients, so its scores are too high." * model["leaks_patients"]
    return (
        f"The labels come from the model {model['study']} {model['learner']} ({model['sha256'][:8]}).{notes}"
    )
