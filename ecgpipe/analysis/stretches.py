"""Read a recording in its best lead, and in another lead wherever that one fails."""

from collections import Counter
from dataclasses import replace

import numpy as np

from ecgpipe.analysis.episodes import EpisodeModels
from ecgpipe.analysis.reading import SHORTEST_LOSS_S, Reading, joined, read_lead, shipped
from ecgpipe.beats.pauses import find_pauses
from ecgpipe.beats.quality import merge_spans
from ecgpipe.features.found import find_beats, find_in_recording
from ecgpipe.parallel import Workers
from ecgpipe.records.recording import Recording

# A long recording is read in pieces, which bounds the memory and lets threads share the work.
_PIECE_S = 7200
_CONTEXT_S = 30

_MOST_LOSSES, _MOST_OTHER_LEADS = 60, 3  # For each piece.
_USABLE_BELOW = 0.3  # The share of a lost stretch that may be unreadable in the lead that stands in.


def _with_context(recording: Recording, start_s: int, stop_s: float) -> tuple[int, Recording]:
    """The stretch with some signal on either side, and the second at which that starts."""
    first_s = max(start_s - _CONTEXT_S, 0)
    stop = min((stop_s + _CONTEXT_S) * recording.fs, recording.signal.shape[1])
    return first_s, replace(
        recording, signal=recording.signal[:, round(first_s * recording.fs) : round(stop)]
    )


def _stand_in(
    recording: Recording, rows: list[int], start_s: int, stop_s: int, models: EpisodeModels
) -> Reading | None:
    """The same stretch in the first other lead that shows beats throughout it."""
    first_s, part = _with_context(recording, start_s, stop_s)
    start, stop = (round((time - first_s) * part.fs) for time in (start_s, stop_s))
    for row in rows:
        found = find_beats(part.signal[row, None], part.fs, shipped("arrhythmia").preprocessing)
        if found.between(start, stop).unreadable_share < _USABLE_BELOW:
            pauses = find_pauses(found.signal[0], found.fs, found.peaks, found.unreadable)
            if not any(pause.start < stop and pause.stop > start for pause in pauses):
                return read_lead(found, part.signal, models).later_by(first_s).between(start_s, stop_s)
    return None


def _mended(own: Reading, recording: Recording, row: int, models: EpisodeModels) -> Reading:
    """Takes the lead's long unreadable stretches and its pauses from other leads, where those go on beating."""
    long = np.diff(own.unreadable)[:, 0] >= SHORTEST_LOSS_S * own.fs
    lost = np.vstack([own.unreadable[long], own.pauses])
    lost = lost[np.argsort(-np.diff(lost)[:, 0], kind="stable")[:_MOST_LOSSES]]
    rows = [other for other in range(len(recording.leads)) if other != row][:_MOST_OTHER_LEADS]
    parts, done_s = [], 0
    for start_s, stop_s in merge_spans(np.ceil(lost / own.fs), len(own.qrs_s)).tolist():
        if other := _stand_in(recording, rows, start_s, stop_s, models):
            # Fibrillation makes a lead unreadable too, so the lost lead keeps its say in that.
            ventricular, lost_say = other.episodes[:, 0], own.episodes[start_s:stop_s, 0]
            ventricular[:] = np.maximum(ventricular, (ventricular + lost_say) / 2)
            parts += [own.between(done_s, start_s), other]
            done_s = stop_s
    return joined([*parts, own.between(done_s, np.inf)]) if parts else own


def _read_whole(recording: Recording, models: EpisodeModels) -> tuple[Reading, str]:
    found, (lead,) = find_in_recording(recording, shipped("arrhythmia").preprocessing)
    reading = read_lead(found, recording.signal, models)
    if len(recording.leads) > 1:
        reading = _mended(reading, recording, recording.leads.index(lead), models)
    return reading, lead


def _read_piece(shared: tuple[Recording, EpisodeModels], piece: tuple[int, float]) -> tuple[Reading, str]:
    first_s, part = _with_context(shared[0], *piece)
    reading, lead = _read_whole(part, shared[1])
    return reading.later_by(first_s).between(*piece), lead


def read_stretches(recording: Recording, models: EpisodeModels, jobs: int) -> tuple[Reading, str]:
    """The reading of the whole recording, and the name of the lead that gave most of it."""
    pieces = round(recording.signal.shape[1] / recording.fs / _PIECE_S)
    if pieces <= 1:
        return _read_whole(recording.in_memory(), models)
    starts = range(0, pieces * _PIECE_S, _PIECE_S)
    with Workers((recording, models), jobs, cluster=False) as workers:
        readings, leads = zip(
            *workers.map(_read_piece, zip(starts, [*starts[1:], np.inf], strict=True)), strict=True
        )
    return joined(list(readings)), Counter(leads).most_common(1)[0][0]
