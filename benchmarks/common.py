"""What every benchmark shares. A benchmark module has `measure() -> Iterator[Row]`."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import chdir
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from ecgpipe.datasets.dataset import Dataset
from ecgpipe.project.repro import reproduce
from ecgpipe.training.fit import TrainingSet, training_sets

ROOT = Path(__file__).parents[1]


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
    """The benchmarks' records come from a local mirror."""
    folder = Path(os.environ.get("ECGPIPE_MIRROR", ""))
    if not (folder / "mitdb").is_dir():
        raise SystemExit("Set ECGPIPE_MIRROR to a folder that mirrors PhysioNet. See docs/downloads.md.")
    return folder


@cache
def study(name: str) -> list[TrainingSet]:
    """A study's training and validation rows, from this checkout's pipeline. There is a set for each label."""
    if failed := reproduce(ROOT, 0, [f"split@{name}"], lambda line: None):
        raise SystemExit("\n".join(failed.values()))
    with chdir(ROOT):
        return training_sets(Dataset.open(name))


def workload() -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """holter_by_beat's training and validation beats (about 5,200 and 400, of 401 values), standardised."""
    beats = study("holter_by_beat")[0]
    mean, scale = beats.X.mean(axis=0), beats.X.std(axis=0)
    return (beats.X - mean) / scale, beats.y, (beats.X_val - mean) / scale, beats.y_val


# A child's peak memory starts at its parent's, so a small process stands between them.
_WATCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(time.perf_counter() - start, peak / (2**20 if sys.platform == "darwin" else 2**10))
"""


def command(
    *arguments: object, folder: Path = ROOT, repeats: int = 1, **variables: str
) -> tuple[float, float]:
    """The seconds and the peak megabytes of a command, as a user with an activated environment runs it."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = {**os.environ, "PATH": path, "PYTHONDONTWRITEBYTECODE": "", **variables}
    watched = [sys.executable, "-c", _WATCHER, *map(str, arguments)]
    runs = [subprocess.check_output(watched, cwd=folder, env=environment).split() for _ in range(repeats)]
    return min((float(seconds), float(megabytes)) for seconds, megabytes in runs)
