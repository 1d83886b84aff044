"""Our beat detector beside sleepecg's, which is written in C. Both use one thread."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from sleepecg import detect_heartbeats

from benchmarks.common import Row, best_time, mirror
from ecgpipe import detect_beats
from ecgpipe.beats.matching import DetectorScore, score_detections
from ecgpipe.beats.quality import unreadable_spans
from ecgpipe.records.wfdb_files import read_reference_beats, read_wfdb

FS, SVDB_FS = 360.0, 128.0
Detector = Callable[[np.ndarray, float], np.ndarray]


def _compare(size: str, signals: list[np.ndarray], note: str = "", repeats: int = 3, fs: float = FS) -> Row:
    def seconds(detect: Detector) -> float:
        return best_time(lambda: [detect(signal, fs) for signal in signals], repeats)

    return Row("Beat detection", size, seconds(detect_beats), "sleepecg", seconds(detect_heartbeats), note)


def _records(database: str) -> list[Path]:
    return [header.with_suffix("") for header in sorted((mirror() / database / "1.0.0").glob("*.hea"))]


def _first_leads(paths: list[Path]) -> list[np.ndarray]:
    return [read_wfdb(path).signal[0].astype(np.float64) for path in paths]


def _errors(paths: list[Path], signals: list[np.ndarray], fs: float) -> str:
    references = [read_reference_beats(path) for path in paths]

    def of(detect: Detector) -> str:
        pairs = zip(signals, references, strict=True)
        score = sum((score_detections(detect(x, fs), beats, fs) for x, beats in pairs), DetectorScore())
        return f"{score.missed} missed + {score.false} false, offset {score.mean_offset_ms:.1f} ms"

    return f"Ours: {of(detect_beats)}. sleepecg: {of(detect_heartbeats)}"


def measure() -> Iterator[Row]:
    paths = _records("mitdb")
    signals = _first_leads(paths)
    yield _compare(f"{len(paths)} MIT-BIH records", signals, _errors(paths, signals, FS))
    if held_out := [path for path in _records("svdb") if int(path.name) % 3 == 0]:
        leads = _first_leads(held_out)
        size = f"{len(held_out)} svdb records that tuned nothing"
        yield _compare(size, leads, _errors(held_out, leads, SVDB_FS), fs=SVDB_FS)
    yield _compare("30 min record", signals[:1], repeats=10)
    yield _compare("10 s record", [signals[0][: int(10 * FS)]], repeats=50)
    for hours in (1, 4):
        noise = np.random.default_rng(0).normal(size=int(hours * 3600 * FS))
        yield _compare(f"{hours} h of white noise", [noise])

    found = [(signal, FS, detect_beats(signal, FS)) for signal in signals]
    seconds = best_time(lambda: [unreadable_spans(*arguments) for arguments in found])
    yield Row("Finding unreadable signal", f"{len(paths)} MIT-BIH records", seconds)
