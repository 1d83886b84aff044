"""Pair detections with reference beats, and score a detector."""

from dataclasses import astuple, dataclass

import numpy as np
from numpy.typing import ArrayLike

from ecgpipe.records.recording import ReferenceBeats


@dataclass(frozen=True)
class DetectorScore:
    """Counts over one or more recordings. Add scores with `+`, or `sum(scores, DetectorScore())`.

    A ratio with nothing to count is 0.
    """

    reference_beats: int = 0
    missed: int = 0
    false: int = 0
    offset_sum_ms: float = 0.0
    """The distances between matched beats, without sign."""

    def __add__(self, other: "DetectorScore") -> "DetectorScore":
        return DetectorScore(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    @property
    def matched(self) -> int:
        return self.reference_beats - self.missed

    @property
    def sensitivity(self) -> float:
        return self.matched / max(self.reference_beats, 1)

    @property
    def precision(self) -> float:
        return self.matched / max(self.matched + self.false, 1)

    @property
    def mean_offset_ms(self) -> float:
        return self.offset_sum_ms / max(self.matched, 1)


def match_beats(detected: ArrayLike, reference: ArrayLike, fs: float, window_s: float = 0.15) -> np.ndarray:
    """For each detection, the index of its reference beat, or -1. Both are sample indices, in any order.

    Pairs at most `window_s` apart are taken nearest first, and no beat is in two pairs.
    """
    found, known = np.asarray(detected, np.int64), np.asarray(reference, np.int64)
    reach = int(window_s * fs + 1e-9)
    order = np.argsort(known, kind="stable")
    first = np.searchsorted(known[order], found - reach)
    counts = np.searchsorted(known[order], found + reach, side="right") - first
    detections = np.repeat(np.arange(len(found)), counts)
    beats = order[np.arange(counts.sum()) + np.repeat(first - (np.cumsum(counts) - counts), counts)]
    nearest_first = np.argsort(np.abs(found[detections] - known[beats]), kind="stable")

    matches, taken = [-1] * len(found), set()
    for detection, beat in zip(
        detections[nearest_first].tolist(), beats[nearest_first].tolist(), strict=True
    ):
        if matches[detection] < 0 and beat not in taken:
            matches[detection] = beat
            taken.add(beat)
    return np.array(matches, np.int64)


def outside(samples: ArrayLike, spans: ArrayLike) -> np.ndarray:
    """Which samples lie in none of `spans`, rows of (start, stop) that include start and exclude stop."""
    edges, at = np.array(spans, np.int64).reshape(-1, 2), np.asarray(samples)
    edges.sort(axis=0)
    return edges[:, 0].searchsorted(at, "right") == edges[:, 1].searchsorted(at, "right")


def score_detections(detected: ArrayLike, reference: ReferenceBeats, fs: float) -> DetectorScore:
    """Count missed and false beats with a 150 ms window, leaving out the reference's flutter episodes."""
    episodes = reference.unscored.reshape(-1, 2) + np.array([0, 1])  # An episode includes its last sample.
    found = np.asarray(detected, np.int64)
    found = found[outside(found, episodes)]
    known = reference.samples[outside(reference.samples, episodes)]
    matches = match_beats(found, known, fs)
    hit = matches >= 0
    hits = int(hit.sum())
    offsets = np.abs(found[hit] - known[matches[hit]]).sum() * 1000 / fs
    return DetectorScore(len(known), len(known) - hits, len(found) - hits, float(offsets))
