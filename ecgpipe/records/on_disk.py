"""A long signal that stays in its file, and is read a stretch at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

LONG_FROM = 20_000_000
"""Samples over all leads. A shorter signal is simply held in memory."""
_VALUES_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class OnDisk:
    """Stands in for an array of (leads, samples). It offers its size, `[:, start:stop]` and np.asarray."""

    shape: tuple[int, int]
    read: Callable[[int, int], np.ndarray]
    """Gives every lead from one sample up to another."""

    def __len__(self) -> int:
        return self.shape[0]

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]

    def __getitem__(self, key: tuple[slice, slice]) -> np.ndarray:
        leads, samples = key
        start, stop, _ = samples.indices(self.shape[1])
        signal = np.empty((len(self), max(stop - start, 0)), np.float32)
        step = max(_VALUES_AT_ONCE // len(self), 1)
        for at in range(start, stop, step):
            signal[:, at - start : at - start + step] = self.read(at, min(at + step, stop))
        return signal[leads]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return self[:, :]


def on_disk(shape: tuple[int, int], read: Callable[[int, int], np.ndarray]) -> np.ndarray:
    return cast(np.ndarray, OnDisk(shape, read))
