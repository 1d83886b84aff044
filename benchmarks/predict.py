"""Analysing recordings, from Python and from the command line. Long signals repeat MIT-BIH records."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import neurokit2
import numpy as np

from benchmarks.common import Row, best_time, command, mirror
from ecgpipe import analyse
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
    peers = (
        (1 / 120, "30 s", partial(neurokit2.ecg_process, sampling_rate=FS), "The peer is ecg_process"),
        (24, "24 h", peer, "The peer only cleans and finds peaks"),
    )
    for hours, size, work, note in peers:
        signal = signal_of(hours).astype(np.float64)
        ours = best_time(partial(analyse, signal, FS), 3 if hours > 1 else 30)
        yield Row(
            "analyse", size, ours, "NeuroKit2", best_time(partial(work, signal), 2 if hours > 1 else 5), note
        )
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
