"""Write the page that shows one recording: an HTML file that works offline. docs/page.md describes it."""

import base64
import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, Template

from ecgpipe.analysis import page_words as words
from ecgpipe.analysis.page_trace import PackedTrace
from ecgpipe.analysis.page_words import UNREADABLE, Episode
from ecgpipe.analysis.result import Analysis

_NORMAL_NAMES = ("n", "normal", "norm", "healthy")
_LEAD_IN_S, _EXCERPT_S = 2, 30  # What the page shows of an episode: from before its start, and for how long.
# Okabe and Ito's palette, which stays distinct with every common kind of colour blindness.
_NORMAL_COLOUR, _UNREADABLE_COLOUR = "#1f2937", "#6b7280"
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7a6a00")
_FINDING_COLOURS = {
    "ventricular_tachyarrhythmia": "#b3261e",
    "pause": "#6a1b9a",
    "atrial_fibrillation": "#a85400",
    "tachycardia": "#8a6d00",
    "bradycardia": "#00639b",
    "wide_qrs": "#00715a",
}


@dataclass(frozen=True)
class BeatClass:
    label: str
    name: str
    sentence: str
    letter: str
    colour: str
    abnormal: bool
    count: int


def write_viewer(path: str | os.PathLike[str], analysis: Analysis, title: str) -> None:
    """Write the page. Of a trace too long for it, the rest goes into the folder `<its name>_files` beside it."""
    path, recording, summary = Path(path), analysis.recording, analysis.summary
    episodes = words.episodes_by_kind(summary)
    classes, kinds = _beat_classes(analysis)
    abnormal = {entry.label: entry.name for entry in classes if entry.abnormal}
    cards = words.cards(summary, episodes, abnormal)
    stretches = _stretches(analysis, episodes)

    trace = PackedTrace(recording.signal, recording.fs)
    inside = _chunks_inside(trace, episodes)
    folder = path.with_name(f"{path.stem}_files")
    _write_other_chunks(folder, trace, inside)
    data = {
        **trace.layout(),
        "folder": folder.name,
        "fs": float(recording.fs),
        "duration": recording.signal.shape[1] / recording.fs,
        "leads": recording.leads,
        "beatLead": analysis.lead,
        "inMillivolts": bool(recording.in_millivolts),
        "leadIn": _LEAD_IN_S,
        "excerpt": _EXCERPT_S,
        "classes": [vars(entry) for entry in classes],
        "stretches": list(stretches.values()),
    }
    parts = _template().generate(
        title=title,
        summary=summary,
        cards=cards,
        classes=classes,
        stretches=stretches,
        thinned_to=round(trace.points_per_s) if trace.bucket > 2 else None,
        has_folder=len(inside) < trace.chunk_count,
        data=data,
        arrays=_beat_arrays(analysis, kinds),
        chunks=((number, _base64(trace.chunk(number))) for number in sorted(inside)),
    )
    with path.open("w", encoding="utf-8", errors="replace", newline="\n") as file:
        file.writelines(parts)


@cache
def _template() -> Template:
    loader = PackageLoader("ecgpipe.analysis")
    environment = Environment(loader=loader, autoescape=True, auto_reload=False, trim_blocks=True)
    environment.globals["words"] = words
    return environment.get_template("viewer.html")


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _beat_classes(analysis: Analysis) -> tuple[list[BeatClass], np.ndarray]:
    """The classes, with "unreadable" last, and the position among them of each beat's label."""
    labels = [label for label in analysis.classes if label != UNREADABLE]
    of_beats = "verdict" not in analysis.summary
    known = words.BEATS if of_beats and set(labels) <= set(words.BEATS) else {}
    normal = next((label for label in labels if label.lower() in _NORMAL_NAMES), None)
    coloured = [label for label in labels if label != normal]
    own = "A class of this model." if of_beats else "A class of whole recordings that the model reads here."
    kinds = np.full(len(analysis.columns["label"]), len(labels), "<u2")
    classes = []
    for position, label in enumerate(labels):
        members = analysis.columns["label"] == label
        kinds[members] = position
        colour = _NORMAL_COLOUR if label == normal else _COLOURS[coloured.index(label) % len(_COLOURS)]
        abnormal = of_beats and normal not in (None, label)
        name, sentence = known.get(label, (label, own))
        classes.append(
            BeatClass(
                label, name, sentence, words.short_label(label, labels), colour, abnormal, int(members.sum())
            )
        )
    unread = len(kinds) - sum(entry.count for entry in classes)
    return [
        *classes,
        BeatClass(UNREADABLE, *words.UNREADABLE_MEANING, "?", _UNREADABLE_COLOUR, False, unread),
    ], kinds


def _beat_arrays(analysis: Analysis, kinds: np.ndarray) -> dict[str, str]:
    """Each beat's sample and class, and class by class its probability in whole percent."""
    columns = analysis.columns
    shares = (np.fmax(columns[f"p_{label}"], 0) for label in analysis.classes if label != UNREADABLE)
    return {
        "samples": _base64(columns["sample"].astype("<u4").tobytes()),
        "kinds": _base64(kinds.tobytes()),
        "percents": _base64(b"".join(np.rint(100 * share).astype(np.uint8).tobytes() for share in shares)),
    }


def _stretches(analysis: Analysis, episodes: Mapping[str, list[Episode]]) -> dict[str, dict[str, Any]]:
    """Each kind of finding, and last the unreadable stretches, with its name, colour and episodes."""
    kinds = [
        (kind, words.meaning_of_finding(kind).name, _FINDING_COLOURS.get(kind, _NORMAL_COLOUR), own)
        for kind, own in episodes.items()
    ]
    unread = [Episode(*span) for span in (analysis.unreadable / analysis.recording.fs).round(3).tolist()]
    kinds.append((UNREADABLE, "Unreadable stretch", _UNREADABLE_COLOUR, unread))
    return {
        key: {"key": key, "name": name, "colour": colour, "episodes": own} for key, name, colour, own in kinds
    }


def _chunks_inside(trace: PackedTrace, episodes: Mapping[str, list[Episode]]) -> set[int]:
    """The chunks that go into the page itself: all that fit, or else the first and the longest findings'."""
    if trace.chunk_count <= trace.chunks_in_budget:
        return set(range(trace.chunk_count))
    longest_first = ([own[i] for i in words.longest_first(own)] for own in episodes.values())
    inside = {0}
    for episode in filter(None, chain.from_iterable(zip_longest(*longest_first))):
        # Such a page also carries days of beats, so it takes only a part of the budget.
        if len(inside) > trace.chunks_in_budget / 4:
            break
        times = (episode.start_s - _LEAD_IN_S, episode.start_s + _EXCERPT_S)
        inside |= {int(time * trace.fs / trace.chunk_samples) for time in times}
    return inside & set(range(trace.chunk_count))


def _write_other_chunks(folder: Path, trace: PackedTrace, inside: set[int]) -> None:
    """Each is a script, since that is the one kind of file that a browser lets a page read from disk."""
    if folder.is_dir():
        for stale in folder.glob("trace-*.js"):
            stale.unlink()
    for number in set(range(trace.chunk_count)) - inside:
        folder.mkdir(exist_ok=True)
        script = f'receiveChunk({number}, "{_base64(trace.chunk(number))}");'
        (folder / f"trace-{number}.js").write_text(script, "ascii")
