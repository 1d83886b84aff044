"""What every benchmark shares. A benchmark module has `measure() -> Iterator[Row]`."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class Row:
    feature: str
    size: str
    ours_s: float
    peer: str = ""
    peer_s: float | None = None
    note: str = ""


def best_time(work: Callable[[], object], repeats: int = 3) -> float:
    """The shortest of several runs, in seconds, so that compilation and passing load do not count."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def mirror() -> Path:
    return Path(os.environ["ECGPIPE_MIRROR"])


def workload() -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """holter_by_beat's training and validation beats (about 5,200 and 400, of 401 values), standardised."""
    data = np.load("/tmp/dev/holter_by_beat.npz")
    X, X_val = data["X"], data["X_val"]
    mean, scale = X.mean(axis=0), X.std(axis=0)
    return (X - mean) / scale, data["y"], (X_val - mean) / scale, data["y_val"]
