"""Find the stretches of a lead in which no beat should be labelled.

A real beat stands out from its background or resembles a neighbour, and mostly does both. The verdict
is taken over several beats, so that an ectopic beat, which is like none of its neighbours, stays readable.
"""

import numpy as np
from numpy.typing import ArrayLike

from ecgpipe.beats.bursts import spoilt_by_bursts
from ecgpipe.beats.candidates import FLAT_S
from ecgpipe.beats.evidence import Evidence, measure_beats
from ecgpipe.beats.hum import without_hum
from ecgpipe.beats.pan_tompkins import checked_lead
from ecgpipe.beats.rails import stepping_spans
from ecgpipe.beats.sliding import higher_between, running_median
from ecgpipe.beats.windows import median
from ecgpipe.errors import InputError

# What a heartbeat looks like. evidence.py explains the measures.
LEAST_CONTRAST = 4.5
LEAST_BALANCE = 0.15
LEAST_SHARPNESS = 0.25
SLOW_HZ, SLOW_SHARPNESS = 6.0, 0.5
USUAL_CONTRAST = 10.0
LEAST_LIKENESS = 0.76  # At the usual contrast.
LIKENESS_PER_DOUBLING = 0.12  # What each doubling of the contrast makes up for.
REPEATED = 0.9
VOTERS = 5

# A small lead is sound if it follows the beats, and if beats of the usual lead's height would stand out in it.
LEAST_AGREEMENT = 0.1
SMALL_LEAD_CONTRAST = 15.0

CELL_S = FLAT_S / 2
TRANSIENT_CELLS = 4
TRANSIENT = 5.0  # Times the height of the beats around it.
REPEATED_TRANSIENT = 15.0  # A ventricular beat can dwarf a small lead's other beats, but it recurs.
HEIGHT_BEATS = 31

LONGEST_FLAT_S = 1.0
LONGEST_PAUSE_S = 7.0
LONGEST_DROPOUT_S = 0.02  # Missing samples up to this long spoil nothing around them.
GUARD_S = 0.15
FLAT_GUARD_S = 0.2
BEAT_REACH_S = 0.4
FEWEST_BEATS = 3
BLOCK = 1 << 20


def unreadable_spans(signal: ArrayLike, fs: float, peaks: ArrayLike) -> np.ndarray:
    """Rows of (start, stop) samples, stop excluded, sorted and apart, that hold no readable ECG.

    signal: one lead, in any unit and either polarity.
    peaks: what `detect_beats` found in it.
    """
    lead, fs = checked_lead(signal, fs), float(fs)
    beats = np.unique(np.asarray(peaks, np.int64))
    if len(beats) and not 0 <= beats[0] <= beats[-1] < len(lead):
        raise InputError("The peaks must be sample indices within the signal, as detect_beats returns them.")
    return unreadable_in_leads(without_hum(lead, fs)[None], fs, beats, detection_row=0)[0]


@np.errstate(all="ignore")  # Absurd values overflow to infinity or NaN, and no such beat is credible.
def unreadable_in_leads(
    signal: np.ndarray, fs: float, peaks: np.ndarray, detection_row: int
) -> list[np.ndarray]:
    """The unreadable spans of each lead, given the rising peaks that were found in one of them.

    A lead at right angles to the heart's axis shows little QRS, and nothing is wrong with it. So noise in
    the other leads is weighed against the height of the usual lead, wherever that is more than their own.
    """
    length = signal.shape[1]
    if len(peaks) < 2 or length < fs:
        return [merge_spans(np.array([[0, length]]), length) for _ in signal]
    evidence = [measure_beats(lead, fs, peaks) for lead in signal]
    height = (
        float(median(median(np.array([each.swing for each in evidence]), axis=1))) if len(signal) > 1 else 0.0
    )
    return [
        _spans_of_lead(lead, fs, peaks, evidence[row], 0.0 if row == detection_row else height)
        for row, lead in enumerate(signal)
    ]


def _spans_of_lead(
    lead: np.ndarray, fs: float, beats: np.ndarray, evidence: Evidence, least_height: float
) -> np.ndarray:
    credible = _credible(evidence)
    repeated = credible & (evidence.likeness > REPEATED)
    if least_height and median(evidence.agreement) > LEAST_AGREEMENT:
        credible |= evidence.contrast * least_height > SMALL_LEAD_CONTRAST * evidence.swing
    guard = np.array([-1, 1]) * round(GUARD_S * fs)
    missing = _missing(lead)
    long = np.diff(missing)[:, 0] > LONGEST_DROPOUT_S * fs
    flat, transients = _flat_or_transient(lead, fs, beats, repeated, least_height)
    noisy, silent = _without_beats(beats, repeated | (running_median(credible, VOTERS) > 0), fs, len(lead))
    spans = [
        missing[long] + guard,
        transients + guard,
        _steps(evidence, beats, least_height)[:, None] + guard,
        spoilt_by_bursts(lead, fs, beats, least_height)[:, None] + guard,
        noisy,
        flat,
        stepping_spans(lead, fs),
    ]
    spoilt = merge_spans(np.concatenate(spans), len(lead))
    islands = _islands(spoilt, beats[credible], len(lead))
    return merge_spans(np.concatenate([spoilt, islands, silent, missing]), len(lead))


def _credible(evidence: Evidence) -> np.ndarray:
    doublings = np.log2(np.maximum(evidence.contrast, 1) / USUAL_CONTRAST)
    return (
        (evidence.likeness + LIKENESS_PER_DOUBLING * doublings > LEAST_LIKENESS)
        & (evidence.contrast > LEAST_CONTRAST)
        & (evidence.balance > LEAST_BALANCE)
        & (evidence.sharpness > np.where(evidence.frequency < SLOW_HZ, SLOW_SHARPNESS, LEAST_SHARPNESS))
    )


def _steps(evidence: Evidence, beats: np.ndarray, least_height: float) -> np.ndarray:
    """Detections that are jumps of the baseline, as when an electrode moves."""
    large = evidence.swing > np.maximum(running_median(evidence.swing, HEIGHT_BEATS), least_height)
    return beats[large & (evidence.balance < LEAST_BALANCE)]


def _missing(lead: np.ndarray) -> np.ndarray:
    blocks = ((start, np.isfinite(lead[start : start + BLOCK])) for start in range(0, len(lead), BLOCK))
    gaps = [start + runs(~finite) for start, finite in blocks if not finite.all()]
    return np.concatenate([np.empty((0, 2), np.int64), *gaps])


def _flat_or_transient(
    lead: np.ndarray, fs: float, beats: np.ndarray, repeated: np.ndarray, least_height: float
) -> tuple[np.ndarray, np.ndarray]:
    cell = round(CELL_S * fs)
    starts = np.arange(0, len(lead), cell)
    high, low = (extreme.reduceat(lead, starts).astype(np.float64) for extreme in (np.fmax, np.fmin))
    high[np.isinf(high)] = low[np.isinf(low)] = np.nan
    flat = runs(high == low)
    flat = flat[np.diff(flat)[:, 0] >= int(LONGEST_FLAT_S / CELL_S) - 1]

    for _ in range(TRANSIENT_CELLS - 1):  # Each cell now stands for itself and the next few.
        high[:-1], low[:-1] = np.fmax(high[:-1], high[1:]), np.fmin(low[:-1], low[1:])
    height = np.nan_to_num(high - low)
    at = np.maximum(beats // cell - 1, 0)
    usual = np.maximum(running_median(height[at], HEIGHT_BEATS), least_height)
    limits = usual * np.where(repeated, REPEATED_TRANSIENT, TRANSIENT)
    transients = runs(height > higher_between(limits, at, len(height)))
    return flat * cell + np.array([-1, 1]) * round(FLAT_GUARD_S * fs), (
        transients + np.array([1, TRANSIENT_CELLS - 2])
    ) * cell


def _without_beats(
    beats: np.ndarray, readable: np.ndarray, fs: float, length: int
) -> tuple[np.ndarray, np.ndarray]:
    """The stretches between readable beats that hold unreadable ones, and the long ones that hold none."""
    places = np.concatenate([[-1], np.flatnonzero(readable), [len(beats)]])
    reach = np.minimum(np.diff(beats, prepend=0, append=length) // 2, round(BEAT_REACH_S * fs))
    starts = np.append(0, (beats + reach[1:] + 1)[readable])
    stops = np.append((beats - reach[:-1])[readable], length)
    stretches = np.column_stack([starts, stops])
    return stretches[np.diff(places) > 1], stretches[
        stops - starts > (LONGEST_PAUSE_S - 2 * BEAT_REACH_S) * fs
    ]


def _islands(spans: np.ndarray, credible: np.ndarray, length: int) -> np.ndarray:
    """What lies between unreadable spans and holds too few credible beats to be trusted."""
    between = np.concatenate([[0], spans.ravel(), [length]]).reshape(-1, 2)
    needed = np.full(len(between), FEWEST_BEATS)
    needed[[0, -1]] -= 1
    return between[np.diff(np.searchsorted(credible, between))[:, 0] < needed]


def runs(mask: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def merge_spans(spans: np.ndarray, length: int) -> np.ndarray:
    spans = spans.clip(0, length).astype(np.int64)
    starts, stops = np.sort(spans[spans[:, 0] < spans[:, 1]], axis=0).T
    apart = starts[1:] > stops[:-1]
    return np.column_stack(
        [np.append(starts[:1], starts[1:][apart]), np.append(stops[:-1][apart], stops[-1:])]
    )
