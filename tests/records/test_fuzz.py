"""Damaged files are read or refused with a message. Nothing else may be raised, and nothing may warn."""

import os
import random
import re

import edfio
import numpy as np
import pytest

from ecgpipe.errors import InputError
from ecgpipe.records import limits
from ecgpipe.records.read import read_recordings, recordings_in
from tests.records.test_formats import ARRAYS
from tests.records.test_read_text import SAME_RECORDING
from tests.records.test_wfdb_files import COUNTS, write
from tests.records.writers import aecg, ishne, muse, saved, scp

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 4))
TOKENS = [
    *(bytes([byte]) for byte in b'\n\r\t ,;"[]#:=-.0\0\xff'),
    b"",
    b"1e308",
    b"-1",
    b"9" * 30,
    b"nan",
    b"inf",
    b"mV",
]
NOTES = [edfio.EdfAnnotation(1, None, "Jo Doe")]
EDF = edfio.Edf([edfio.EdfSignal(np.sin(np.arange(600)), 100, label="ECG")], annotations=NOTES).to_bytes()
FILES = {
    **{
        name: text if isinstance(text, bytes) else text.encode()[:6000]
        for name, text in SAME_RECORDING.items()
    },
    **{
        name: text.encode() for name, text in SAME_RECORDING.items() if "packed" in name or name == "LabChart"
    },
    **{f"array: {name}": data for name, (data, _) in ARRAYS.items() if not data.startswith(b"MATLAB")},
    **{"EDF": EDF, "EDF+D": EDF.replace(b"EDF+C", b"EDF+D"), "NumPy": saved(np.save, COUNTS)},
    **{write.__name__: write() for write in (muse, aecg, ishne, scp)},
}


def damaged(data, rng):
    for _ in range(rng.randint(1, 3)):
        at = int(len(data) * rng.random() ** 4)  # Most structure is near the start.
        token = rng.choice(TOKENS)
        word = re.compile(rb"[\w.]*").match(data, at)[0]
        data = rng.choice(
            [
                data[:at] + token + data[at:],
                data[:at] + token + data[at + len(token) :],
                data[:at] + token + data[at + len(word) :],
                data.replace(word, token) if word else data[:at],
                data[:at] + data[rng.randint(at, len(data)) :],
            ]
        )
    return data


def read_or_refuse(path, rng):
    recordings_in(path.parent)
    try:
        recordings = read_recordings(path, fs=rng.choice([None, None, 250]))
    except InputError as error:
        assert "\n" not in str(error)
        return
    assert recordings
    for recording in recordings:
        assert recording.signal.dtype == np.float32 and recording.signal.shape[0] == len(recording.leads)
        assert recording.signal.size and not np.isinf(recording.signal).any()
        assert limits.LOWEST_RATE <= recording.fs <= limits.HIGHEST_RATE


@pytest.fixture(autouse=True)
def small_gaps(monkeypatch):
    monkeypatch.setattr(limits, "MAX_PADDING", 100_000)


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file(tmp_path, name):
    rng = random.Random(name)
    for _ in range(ROUNDS * (10 if name.startswith("EDF") else 1)):
        (tmp_path / "ecg.csv").write_bytes(damaged(FILES[name], rng))
        read_or_refuse(tmp_path / "ecg.csv", rng)


@pytest.mark.parametrize("name", ["rec", "all"])
def test_a_damaged_wfdb_header(tmp_path, name):
    rng = random.Random(name)
    write(tmp_path, "rec", [(2, "200(5)/mV", "II"), (1, "2/uV", "V")], COUNTS)
    (tmp_path / "all.hea").write_text("all/3 2 250 2100\nrec 1000\n~ 100\nrec 1000\n")
    header = tmp_path / f"{name}.hea"
    whole = header.read_bytes()
    for _ in range(10 * ROUNDS):
        header.write_bytes(damaged(whole, rng))
        read_or_refuse(header, rng)
