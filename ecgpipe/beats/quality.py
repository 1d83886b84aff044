"""Find the stretches of a lead in which no beat should be labelled.

A real beat stands out from its background or resembles a neighbour, and mostly does both. Such a detection
is called credible. Several detections in a row then vote, so that an ectopic beat, which may be like none
of its neighbours, stays readable among normal ones.
"""

import numpy as np
from numpy.typing import ArrayLike

from ecgpipe.beats.bursts import spoilt_by_bursts
from ecgpipe.beats.evidence import Evidence, measure_beats
from ecgpipe.beats.hum import without_hum
from ecgpipe.beats.levels import HEIGHT_BEATS, level_faults
from ecgpipe.beats.pan_tompkins import checked_lead
from ecgpipe.beats.rails import stepping_spans
from ecgpipe.beats.sliding import running_median
from ecgpipe.beats.windows import median
from ecgpipe.errors import InputError

# A credible detection passes these limits. evidence.py explains the measures.
LEAST_CONTRAST = 4.5
LEAST_BALANCE = 0.15
LEAST_SHARPNESS = 0.25
SLOW_HZ, SLOW_SHARPNESS = 6.0, 0.5
# It needs this likeness at the usual contrast, and less for each doubling of its contrast.
LEAST_LIKENESS, USUAL_CONTRAST = 0.76, 10.0
LIKENESS_PER_DOUBLING = 0.12

# A beat is readable if most of the voters around it are credible, or if a neighbour repeats its shape.
VOTERS = 5
REPEATED = 0.9

# A small lead is sound if it follows the beats, and if a beat of the usual lead's height would stand out.
LEAST_AGREEMENT = 0.1
SMALL_LEAD_CONTRAST = 15.0

LONGEST_SILENCE_S = 7.0
LONGEST_DROPOUT_S = 0.02  # Missing samples up to this long spoil nothing around them.
GUARD_S = 0.15  # This much on each side of a fault is unreadable too.
FLAT_GUARD_S = 0.2
BEAT_REACH_S = 0.4
FEWEST_BEATS = 3


def unreadable_spans(signal: ArrayLike, fs: float, peaks: ArrayLike) -> np.ndarray:
    """Rows of (start, stop) samples, stop excluded, sorted and apart, that hold no readable ECG.

    signal: one lead, in any unit and either polarity.
    peaks: what `detect_beats` found in it.
    """
    lead, fs = checked_lead(signal, fs), float(fs)
    beats = np.asarray(peaks, np.int64).ravel()
    if (beats[1:] <= beats[:-1]).any():
        beats = np.unique(beats)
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
    readable = repeated | (running_median(credible, VOTERS) > 0)
    noisy, silent = _without_beats(beats, readable, fs, len(lead))
    missing, flat, transients = level_faults(lead, fs, beats, repeated, least_height)
    guard, flat_guard = (np.array([-round(s * fs), round(s * fs)]) for s in (GUARD_S, FLAT_GUARD_S))
    spans = [
        missing[missing[:, 1] - missing[:, 0] > LONGEST_DROPOUT_S * fs] + guard,
        flat + flat_guard,
        transients + guard,
        _steps(evidence, beats, least_height)[:, None] + guard,
        spoilt_by_bursts(lead, fs, beats, least_height)[:, None] + guard,
        stepping_spans(lead, fs),
        noisy,
    ]
    spoilt = merge_spans(np.concatenate(spans), len(lead))
    # A silence casts no doubt on the beats beside it, so it is added after the islands are found.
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


def _without_beats(
    beats: np.ndarray, readable: np.ndarray, fs: float, length: int
) -> tuple[np.ndarray, np.ndarray]:
    """The stretches between readable beats that hold unreadable ones, and those that are long."""
    places = np.concatenate([[-1], readable.nonzero()[0], [len(beats)]])
    edges = np.concatenate([[0], beats, [length]])
    reach = np.minimum((edges[1:] - edges[:-1]) // 2, round(BEAT_REACH_S * fs))
    stretches = np.empty((len(places) - 1, 2), np.int64)
    stretches[0, 0], stretches[1:, 0] = 0, (beats + reach[1:] + 1)[readable]
    stretches[:-1, 1], stretches[-1, 1] = (beats - reach[:-1])[readable], length
    long = stretches[:, 1] - stretches[:, 0] > (LONGEST_SILENCE_S - 2 * BEAT_REACH_S) * fs
    return stretches[places[1:] - places[:-1] > 1], stretches[long]


def _islands(spans: np.ndarray, credible: np.ndarray, length: int) -> np.ndarray:
    """What lies between unreadable spans and holds too few credible beats to be trusted."""
    between = np.concatenate([[0], spans.ravel(), [length]]).reshape(-1, 2)
    needed = np.full(len(between), FEWEST_BEATS)
    needed[0] = needed[-1] = FEWEST_BEATS - 1  # The recording may have cut a beat off.
    first, last = credible.searchsorted(between).T
    return between[last - first < needed]


def merge_spans(spans: np.ndarray, length: int) -> np.ndarray:
    """The spans cut to `length` samples and sorted, with those that touch or overlap joined into one."""
    if not len(spans):
        return np.empty((0, 2), np.int64)
    spans = np.minimum(np.maximum(spans, 0), length).astype(np.int64)
    starts, stops = np.sort(spans[spans[:, 0] < spans[:, 1]], axis=0).T
    apart = np.ones(len(starts) + 1, bool)
    apart[1:-1] = starts[1:] > stops[:-1]
    return np.column_stack([starts[apart[:-1]], stops[apart[1:]]])
