"""Our beat detector beside sleepecg's, which is written in C. Both use one thread."""

from collections.abc import Callable, Iterator

import numpy as np
from sleepecg import detect_heartbeats

from benchmarks.common import Row, best_time, mirror
from ecgpipe import detect_beats
from ecgpipe.beats.matching import DetectorScore, score_detections
from ecgpipe.beats.quality import unreadable_spans
from ecgpipe.records.wfdb_files import read_reference_beats, read_wfdb

FS = 360.0
Detector = Callable[[np.ndarray, float], np.ndarray]


def _compare(size: str, signals: list[np.ndarray], note: str = "", repeats: int = 3) -> Row:
    def seconds(detect: Detector) -> float:
        return best_time(lambda: [detect(signal, FS) for signal in signals], repeats)

    return Row("Beat detection", size, seconds(detect_beats), "sleepecg", seconds(detect_heartbeats), note)


def measure() -> Iterator[Row]:
    paths = [header.with_suffix("") for header in sorted((mirror() / "mitdb" / "1.0.0").glob("*.hea"))]
    signals = [read_wfdb(path).signal[0].astype(np.float64) for path in paths]
    references = [read_reference_beats(path) for path in paths]

    def errors(detect: Detector) -> str:
        scores = (
            score_detections(detect(x, FS), beats, FS) for x, beats in zip(signals, references, strict=True)
        )
        score = sum(scores, DetectorScore())
        return f"{score.missed} missed + {score.false} false, offset {score.mean_offset_ms:.1f} ms"

    note = f"Ours: {errors(detect_beats)}. sleepecg: {errors(detect_heartbeats)}"
    yield _compare(f"{len(paths)} MIT-BIH records", signals, note)
    yield _compare("10 s record", [signals[0][: int(10 * FS)]], repeats=50)
    for hours in (1, 4):
        noise = np.random.default_rng(0).normal(size=int(hours * 3600 * FS))
        yield _compare(f"{hours} h of white noise", [noise])

    found = [(signal, FS, detect_beats(signal, FS)) for signal in signals]
    seconds = best_time(lambda: [unreadable_spans(*arguments) for arguments in found])
    yield Row("Finding unreadable signal", f"{len(paths)} MIT-BIH records", seconds)
