"""Pack a recording's signal for its page, in chunks that the page decodes only when they come into view.

A chunk holds the same stretch of every lead, in blocks of 128 points. Each point is one byte, on the scale
between its block's lowest and highest value, so that a transient or a drift costs no detail elsewhere. The
chunk's bytes are those two values for every block, as float32, and then the points. Both run lead by lead.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

POINT_BUDGET = 24_000_000
"""The most points, over all leads, that go into the page itself. A point takes 1.4 bytes."""
FEWEST_POINTS_PER_S = 120
BLOCK_POINTS = 128
CHUNK_BLOCKS = 512
MISSING = 255
_LARGEST = 1e30  # The difference between two larger values could overflow.


@dataclass(frozen=True)
class PackedTrace:
    signal: np.ndarray
    """(leads, samples)"""
    fs: float

    @cached_property
    def bucket(self) -> int:
        """How many samples become two points. With 2, every sample is kept."""
        fitting = math.ceil(2 * self.signal.size / POINT_BUDGET)
        return max(2, min(fitting, int(2 * self.fs / FEWEST_POINTS_PER_S)))

    @property
    def points_per_s(self) -> float:
        return 2 * self.fs / self.bucket

    @property
    def chunk_samples(self) -> int:
        return CHUNK_BLOCKS * BLOCK_POINTS * self.bucket // 2

    @property
    def chunk_count(self) -> int:
        return math.ceil(self.signal.shape[1] / self.chunk_samples)

    @property
    def chunks_in_budget(self) -> int:
        return math.ceil(POINT_BUDGET / (len(self.signal) * CHUNK_BLOCKS * BLOCK_POINTS))

    def layout(self) -> dict[str, float]:
        """What the page needs to know to unpack a chunk."""
        return {
            "pointsPerSecond": self.points_per_s,
            "firstPointAt": (self.bucket - 2) / 4 / self.fs,
            "blockPoints": BLOCK_POINTS,
            "chunkBlocks": CHUNK_BLOCKS,
            "chunkCount": self.chunk_count,
            "missing": MISSING,
        }

    def chunk(self, number: int) -> bytes:
        samples = self.signal[:, number * self.chunk_samples : (number + 1) * self.chunk_samples]
        length = samples.shape[1]
        padded = np.full((len(samples), length + -length % (BLOCK_POINTS * self.bucket // 2)), np.nan, "f4")
        np.copyto(padded[:, :length], samples, where=np.abs(samples) < _LARGEST)
        points = _extremes(padded.reshape(-1, self.bucket)) if self.bucket > 2 else padded
        blocks = points.reshape(-1, BLOCK_POINTS)
        low, high = np.fmin.reduce(blocks, axis=1), np.fmax.reduce(blocks, axis=1)
        blocks -= low[:, None]
        blocks /= np.where(high > low, high - low, 1)[:, None]
        codes = np.fmin(np.rint(blocks * (MISSING - 1)), MISSING).astype(np.uint8)
        return np.column_stack([low, high]).astype("<f4").tobytes() + codes.tobytes()


def _extremes(buckets: np.ndarray) -> np.ndarray:
    """Each bucket's lowest and highest sample, in the direction of its slope, so that peaks keep their height."""
    columns = np.ascontiguousarray(buckets.T)
    low, high = np.fmin.reduce(columns), np.fmax.reduce(columns)
    rising = columns[0] <= columns[-1]
    return np.column_stack([np.where(rising, low, high), np.where(rising, high, low)])
