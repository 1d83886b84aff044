"""The rules that turn a reading into findings. docs/predict.md states them for users."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ecgpipe.analysis.episodes import ATRIAL, RULES, VENTRICULAR
from ecgpipe.analysis.measures import RATE_WINDOW_S, LabelledBeats
from ecgpipe.analysis.model import UNREADABLE
from ecgpipe.analysis.reading import Reading
from ecgpipe.analysis.ventricular import EDGE_S
from ecgpipe.beats.matching import outside
from ecgpipe.beats.pauses import SHORTEST_PAUSE_S
from ecgpipe.beats.sliding import runs

Finding = dict[str, Any]
PAUSE, TACHYCARDIA, BRADYCARDIA, WIDE_QRS = "pause", "tachycardia", "bradycardia", "wide_qrs"
MARKS = {
    VENTRICULAR: "(VT",
    PAUSE: "(ASYS",
    ATRIAL: "(AFIB",
    TACHYCARDIA: "(TACHY",
    BRADYCARDIA: "(BRADY",
    WIDE_QRS: "(WIDE",
}
"""Each kind of finding, the gravest first, with its name as a WFDB rhythm."""
_NO_FINDING = "(N"

FAST_ABOVE, SLOW_BELOW = 100, 50
WIDE_FROM_S = 0.12
_MOST_OF_RECORDING = 0.8  # A rate need not last 10 s if it lasts this share of a short recording.
_SHORTEST_VENTRICULAR_RUN, _FAST_RUN_ABOVE = 4, 120
_SURE_OF_RUN = 0.8  # The mean probability of V that such a run needs.
_SHORTEST_ATRIAL_S, _SHORTEST_UNCOUNTED_S = 5, 3
_BRIDGED_S = 10  # Two stretches of one rate, width or atrial rhythm that are this near count as one.
_SHORTEST_EPISODE_S = 1.0
_SLOWEST_INTERVAL_S = 0.6
_BEAT_REACH_S = 0.15


def _merged(spans: Iterable[Iterable[float]], gap: float = 0) -> list[list[float]]:
    merged: list[list[float]] = []
    for start, stop in sorted(map(tuple, spans)):
        if merged and start <= merged[-1][1] + gap:
            merged[-1][1] = max(merged[-1][1], stop)
        else:
            merged.append([start, stop])
    return merged


def _without(spans: list[list[float]], holes: list[list[float]], shortest: float) -> list[list[float]]:
    """The parts of the spans that lie outside the holes, which are sorted and apart, and are long enough."""
    edges = np.array(holes).reshape(-1, 2)
    parts = []
    for start, stop in spans:
        inside = edges[np.searchsorted(edges[:, 1], start) : np.searchsorted(edges[:, 0], stop)]
        parts += np.array([start, *inside.ravel(), stop]).reshape(-1, 2).tolist()
    return [part for part in parts if part[1] - part[0] >= shortest]


def _start(edge: float, times: np.ndarray, conducted: np.ndarray) -> float:
    """The start of an episode, moved to lie between the last beat that is conducted or slow, and the next one."""
    near = slice(*np.searchsorted(times, [edge - EDGE_S, edge + EDGE_S]))
    times = times[near]
    before = np.flatnonzero(conducted[near] | (np.diff(times, append=times[-1:]) > _SLOWEST_INTERVAL_S))
    first = before[-1] + 1 if len(before) else 0
    earliest = times[first - 1] + _BEAT_REACH_S if first else -np.inf
    latest = times[first] - _BEAT_REACH_S if first < len(times) else np.inf
    # A long stretch without beats may be fibrillation, so there the model's own edge stands.
    return float(latest if latest - earliest < _SHORTEST_EPISODE_S else min(max(edge, earliest), latest))


def _on_beats(start: float, stop: float, beats: LabelledBeats, conducted: np.ndarray) -> tuple[float, float]:
    near = slice(*np.searchsorted(beats.peaks, [(start - EDGE_S) * beats.fs, (stop + EDGE_S) * beats.fs]))
    readable = beats.labels[near] != UNREADABLE
    times, conducted = beats.peaks[near][readable] / beats.fs, conducted[near][readable]
    exact = _start(start, times, conducted), -_start(-stop, -times[::-1], conducted[::-1])
    if exact[1] - exact[0] >= _SHORTEST_EPISODE_S:
        start, stop = exact
    # What is left at either end of the recording is too short to be judged by itself.
    return (start if start > _SHORTEST_EPISODE_S else 0.0), (
        stop if stop < beats.duration_s - _SHORTEST_EPISODE_S else beats.duration_s
    )


def ventricular_spans(reading: Reading, beats: LabelledBeats) -> list[list[float]]:
    """Seconds: the model's episodes, and the fast runs of ventricular beats that are too short for it."""
    episodes = RULES[VENTRICULAR].spans(reading.episodes[:, 0]).tolist()
    spans = [_on_beats(start, stop, beats, reading.conducted) for start, stop in episodes]
    ectopic = beats.runs_of("V")
    for first, stop in ectopic[ectopic[:, 1] - ectopic[:, 0] >= _SHORTEST_VENTRICULAR_RUN]:
        for begin, end in runs(beats.intervals[first : stop - 1] < 60 / _FAST_RUN_ABOVE):
            sureness = reading.probabilities[first + begin : first + end + 1].max(axis=1)
            if len(sureness) >= _SHORTEST_VENTRICULAR_RUN and sureness.mean() >= _SURE_OF_RUN:
                start_s, stop_s = beats.peaks[[first + begin, first + end]] / beats.fs
                spans.append((max(start_s - _BEAT_REACH_S, 0), min(stop_s + _BEAT_REACH_S, beats.duration_s)))
    return _merged(spans, _SHORTEST_EPISODE_S)


def _finding(kind: str, start: float, stop: float, **details: Any) -> Finding:
    return {"kind": kind, "start_s": round(float(start), 3), "end_s": round(float(stop), 3), **details}


def list_findings(reading: Reading, beats: LabelledBeats, ventricular: list[list[float]]) -> list[Finding]:
    """In the order of their start. No other finding is reported during a ventricular episode."""
    duration, fs = beats.duration_s, beats.fs
    shortest = min(RATE_WINDOW_S, _MOST_OF_RECORDING * duration)

    def lasting(spans: np.ndarray, least: float, holes: list[list[float]] = ventricular) -> list[list[float]]:
        """Spans of whole seconds reach the end of the recording if they reach its last whole second."""
        if not len(spans):
            return []
        exact = np.where(spans >= int(duration), duration, spans)
        return _without(_merged(exact[exact[:, 1] - exact[:, 0] >= least].tolist(), _BRIDGED_S), holes, least)

    findings = [_finding(VENTRICULAR, *span) for span in ventricular]
    for span in _without(
        ((reading.pauses + np.array([0, 1])) / fs).tolist(), ventricular, SHORTEST_PAUSE_S - 1 / fs
    ):
        certain = outside(sum(span) / 2 * fs, reading.doubtful_pauses)
        findings.append(_finding(PAUSE, *span, may_be_loose_lead=not certain))
    for span in lasting(RULES[ATRIAL].spans(reading.episodes[:, 1]), _SHORTEST_ATRIAL_S):
        findings.append(_finding(ATRIAL, *span))
    uncounted = lasting(reading.too_fast / fs, _SHORTEST_UNCOUNTED_S)
    findings += [_finding(TACHYCARDIA, *span, rate_bpm=None, beyond_range=True) for span in uncounted]
    known = _merged([*ventricular, *uncounted])
    for span in lasting(runs(beats.rates > FAST_ABOVE), shortest, known):
        findings.append(_finding(TACHYCARDIA, *span, rate_bpm=beats.mean_rate(*span), beyond_range=False))
    for span in lasting(runs(beats.rates < SLOW_BELOW), shortest, known):
        findings.append(_finding(BRADYCARDIA, *span, rate_bpm=beats.mean_rate(*span)))
    for start, stop in lasting(runs(reading.qrs_s >= WIDE_FROM_S), shortest, known):
        widths = reading.qrs_s[int(start) : int(stop)]
        findings.append(
            _finding(WIDE_QRS, start, stop, qrs_ms=round(1000 * np.median(widths[widths >= WIDE_FROM_S])))
        )
    return sorted(findings, key=lambda finding: finding["start_s"])


def rhythm_marks(findings: list[Finding], fs: float, length: int) -> list[tuple[int, str]]:
    """The samples at which the gravest finding changes, each with its name as a WFDB rhythm."""
    if not findings:
        return []
    spans = np.rint(np.array([[each["start_s"], each["end_s"]] for each in findings]) * fs).astype(np.int64)
    changes = np.unique([0, *spans[spans < length - 1]])
    names = [*MARKS.values(), _NO_FINDING]
    ranks = np.full(len(changes), len(MARKS))
    for finding, (first, stop) in zip(findings, np.searchsorted(changes, spans), strict=True):
        ranks[first:stop] = np.minimum(ranks[first:stop], list(MARKS).index(finding["kind"]))
    return [(int(changes[at]), names[ranks[at]]) for at in np.flatnonzero(np.diff(ranks, prepend=-1))]
