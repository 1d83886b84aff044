"""Analysing recordings, from Python and from the command line. Long signals repeat MIT-BIH records."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import neurokit2
import numpy as np

from benchmarks.common import Row, best_time, command, mirror
from ecgpipe import analyse
from ecgpipe.analysis.analyse import analyse_recording
from ecgpipe.features.arrays import as_recording
from ecgpipe.records.wfdb_files import read_wfdb

FS = 360
# A few handheld records are pure noise, and their refusal gives the exit code 1.
_SOME_REFUSED = 'ecgpipe predict "$1" --out "$2" || test -s "$2/recordings.csv"'


def signal_of(hours: float) -> np.ndarray:
    headers = sorted((mirror() / "mitdb/1.0.0").glob("*.hea"))
    return np.resize(
        np.concatenate([read_wfdb(header).signal[0] for header in headers]), round(hours * 3600 * FS)
    )


def peer(signal: np.ndarray) -> None:
    neurokit2.ecg_peaks(neurokit2.ecg_clean(signal, sampling_rate=FS), sampling_rate=FS)


def analyse_on_one_thread(signal: np.ndarray) -> None:
    analyse_recording(as_recording(signal, FS, None, "mV"), jobs=1)


def save_wfdb(folder: Path, signal: np.ndarray) -> Path:
    np.rint(signal * 200).astype("<i2").tofile(folder / "long.dat")
    (folder / "long.hea").write_text(f"long 1 {FS} {len(signal)}\nlong.dat 16 200/mV 16 0 0 0 0 II\n")
    return folder / "long.hea"


def save_csv(folder: Path, signal: np.ndarray) -> Path:
    from pyarrow import csv, table

    columns = {"time_s": (np.arange(len(signal)) / FS).round(4), "ecg_mV": signal}
    csv.write_csv(table(columns), folder / "long.csv")
    return folder / "long.csv"


def measure() -> Iterator[Row]:
    short, day = (signal_of(hours).astype(np.float64) for hours in (1 / 120, 24))
    ours = best_time(partial(analyse, short, FS), 100)
    theirs = best_time(partial(neurokit2.ecg_process, short, sampling_rate=FS), 5)
    yield Row("analyse", "30 s", ours, "NeuroKit2", theirs, "The peer is ecg_process")
    ours, theirs = (best_time(partial(work, day), 2) for work in (analyse_on_one_thread, peer))
    yield Row(
        "analyse", "24 h, one thread", ours, "NeuroKit2", theirs, "The peer only cleans and finds peaks"
    )
    yield Row("analyse", "24 h, all cores", best_time(partial(analyse, day, FS), 2))
    yield Row("ecgpipe --help", "", command("ecgpipe", "--help", repeats=5)[0])
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        handheld = mirror() / "challenge-2017/1.0.0/training/A01"
        seconds, _ = command("sh", "-c", _SOME_REFUSED, "sh", handheld, folder / "handheld")
        yield Row("ecgpipe predict", "1,000 handheld files", seconds)
        cases = [
            (1 / 120, "30 s of CSV", save_csv),
            (1 / 120, "30 s of WFDB", save_wfdb),
            (24, "24 h of CSV", save_csv),
        ]
        for hours, size, save in [
            *cases,
            (24, "24 h of WFDB", save_wfdb),
            (168, "7 days of WFDB", save_wfdb),
        ]:
            predict = ("ecgpipe", "predict", save(folder, signal_of(hours)), "--out", folder / "out")
            seconds, megabytes = command(*predict, repeats=3 if hours < 1 else 1)
            yield Row("ecgpipe predict", size, seconds, note=f"{megabytes:,.0f} MB")
            if save is save_csv and hours < 1:
                cold = command(*predict, XDG_CACHE_HOME=str(folder / "empty"))[0]
                yield Row("ecgpipe predict", size, cold, note="The first run ever, which compiles")
