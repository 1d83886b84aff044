import csv
import gzip
import json
import re
from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ecgpipe
from ecgpipe.errors import InputError
from ecgpipe.records import formats
from ecgpipe.records.read import find_lead, read_recording, read_recordings, recordings_in
from ecgpipe.records.text import rows
from tests.conftest import shared_folder

N = 1500
MV = np.round(np.sin(np.arange(N) / 9) ** 15 + np.random.default_rng(0).normal(0, 0.05, N), 3)
UV = np.rint(MV * 1000).astype(int)


def table(top, row, values=MV, end="\n"):
    return top + "".join(row(i, value) + end for i, value in enumerate(values))


def comma(value):
    return f"{value:.3f}".replace(".", ",")


def stamp(seconds, start=datetime(2026, 1, 31, 23, 59, 58)):
    return start + timedelta(seconds=seconds)


@pytest.fixture(params=["python", "pyarrow"])
def read(request, tmp_path, monkeypatch):
    """Read text as a small file, and again as a large one of many blocks."""
    if request.param == "pyarrow":
        monkeypatch.setattr(rows, "SMALL_FILE_BYTES", 0)
        monkeypatch.setattr(rows, "BLOCK_BYTES", 4000)

    def read(text, name="ecg.csv", **options):
        path = tmp_path / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_recording(path, **options)

    return read


PLAIN = table("time_s,ecg_mV\n", lambda i, v: f"{i / 250:.3f},{v}")
BARE = table("", lambda i, v: f"{v}")
PACKED = ",".join(map(str, UV))
SMOOTH = np.round(np.sin(np.arange(N) / 9) ** 15, 3)


def labchart(start_s, values):
    start = "" if start_s is None else f"ExcelDateTime=\t{45292.375 + start_s / 86400:.16e}\t01/01/2024\n"
    top = f"Interval=\t4 ms\n{start}ChannelTitle=\tBreathing\tECG\nRange=\t10.000 V\t10.000 mV\n"
    return table(top, lambda i, v: f"{i / 250}\t{np.sin(i / 99):.3f}\t{v}", values)


SAME_RECORDING = {
    "plain": PLAIN,
    "upper case and CRLF": "\ufeff" + PLAIN.upper().replace("\n", "\r\n"),
    "CR": PLAIN.replace("\n", "\r"),
    "empty rows": PLAIN.replace("0,", "0 ,").replace("7\n", "7\n\n,\n"),
    "open quotes": table("t,ecg_mV,note\n", lambda i, v: f"{i / 250},{v}," + '"' * (i in (700, 705))),
    "title and footer": f"My ECG, day 1\n\n{PLAIN}\nExported by a device\nTotal,17",
    "header again": PLAIN.replace("\n2.000,", "\ntime_s,ecg_mV\n# a note\n2.000,"),
    "semicolons": table("Zeit [ms];Ableitung II in mV;\n", lambda i, v: f"{4 * i};{comma(v)};"),
    "quoted commas": table('"t (s)","ECG (mV)"\n', lambda i, v: f'"{comma(i / 250)}","{comma(v)}"'),
    "aligned": table("# time (s) ecg (mV)\n", lambda i, v: f"{i / 250:9.3f} {v:12.4e}"),
    "spaces and commas": table("time_s ecg_mV\n", lambda i, v: f"{comma(i / 250)} {comma(v)}"),
    "time last": table("Voltage/V|Time/s\n", lambda i, v: f"{v / 1000:.6f}|{i / 250}"),
    "data frame": table(",time,ECG (mV),note\n", lambda i, v: f"{i},{i / 250},{v},{'x' * (i % 7 == 0)}"),
    "row of units": table("t\tII\ns\tuV\n", lambda i, v: f"{i / 250}\t{v}", UV),
    "camel case": table("timeMs,ecgMicrovolts\n", lambda i, v: f"{4 * i},{v}", UV),
    "typeset minus": PLAIN.replace("-", "−"),
    "epoch, ragged": table(
        "time,ecg (mV),hr,rr\n",
        lambda i, v: f"{1_770_000_000 * 10**9 + i * 4_000_000},{v}" + ",61,980" * (i % 200 == 9),
    ),
    "ISO over a month's end": table(
        "timestamp,ecg_mV\n", lambda i, v: f"{stamp(i / 250).isoformat(timespec='milliseconds')}+01:00,{v}"
    ),
    "ISO without .000": table("timestamp,ecg_mV\n", lambda i, v: f"{stamp(i / 250)},{v}"),
    "12-hour clock": table("Time,ECG (mV)\n", lambda i, v: f"{stamp(i / 250):%m/%d/%Y %I:%M:%S.%f %p},{v}"),
    "date column": table("Datum;Zeit;EKG (mV)\n", lambda i, v: f"{stamp(i / 250):%d.%m.%Y;%H:%M:%S,%f};{v}"),
    "French watch": table(
        "Nom,Jo Doe\nFréquence cardiaque,72\nFréquence d’échantillonnage,250 hertz\n\n"
        "Dérivation,Dérivation I\nUnité,µV\n\n",
        lambda i, v: f'"{comma(v)}"',
        UV,
    ),
    "German watch": table(
        "Name,Jo Doe\nMessrate,250,0 Hertz\nAbleitung,Ableitung I\nEinheit,mV\n\n", lambda i, v: comma(v)
    ),
    "values before keys": table("250 Hz,Sample rate\nLead I,Lead\nmV,Unit\n", lambda i, v: f",{v}"),
    "unknown language": table("Jina,Jo Doe\nKiwango,250 hertz\nKitengo,mV\n\n", lambda i, v: f"{v}"),
    "filters named": "Low-pass filter: 150 Hz\nNotch: 50 Hz\nSample rate (Hz): 250\nUnit: mV\n" + BARE,
    "interval": "Interval=\t4.00000 ms\nUnits=\tmV\n" + BARE,
    "a rate for each column": table("Name,Jo Sr.,1970\nfs,250,250\nn,ecg_mV\n", lambda i, v: f"{i},{v}"),
    "a count of samples": "サンプル数,1500\nサンプルレート,250ヘルツ\n単位,mV\n" + BARE,
    "ticks": table("'sample interval','MLII'\n'0.00400000 sec','mV'\n", lambda i, v: f"{i},{v}"),
    "brackets": table("Zeit （s）,ECG (filtered) [mV]\n", lambda i, v: f"{i / 250},{v}"),
    "kilohertz": "# fs = 0.25 kHz\n# unit = mV\n" + BARE,
    "JSON": '# {"samplingRate": 250, "unit": "mV"}\n' + BARE,
    "rate column": table("ecg_mV,fs\n", lambda i, v: f"{v},250"),
    "sample numbers": table(
        "Sampling rate,250\n'sample #','MLII'\n'(0.004 s)','mV'\n", lambda i, v: f"{i},{v}"
    ),
    "Unicode text": table("time (s)\tECG (µV)\n", lambda i, v: f"{i / 250}\t{v}", UV, "\r\n").encode(
        "utf-16"
    ),
    "a Windows code page": table("t (s);EKG (µV)\n", lambda i, v: f"{comma(i / 250)};{v}", UV).encode(
        "cp1252"
    ),
    "gzip": gzip.compress(PLAIN.encode(), mtime=0),
    "units in the cells": table("time,ecg\n", lambda i, v: f"{4 * i} ms,{v}mV"),
    "units that change": table("fs=250\n", lambda i, v: f"{v} µV" if abs(v) < 500 else f"{v / 1000} mV", UV),
    "units and decimal commas": table("fs=250\nEKG\n", lambda i, v: f"{comma(v)} mV"),
    "one cell in another unit": PLAIN.replace(f"\n2.000,{MV[500]}", f"\n2.000,{UV[500]} uV"),
    "a column of units": table("time_s,ecg,unit\n", lambda i, v: f"{i / 250},{v},uV", UV),
    "labelled values": table("Ready\nfs=250\n", lambda i, v: f"ECG: {v} mV" + "\nBPM: 61" * (i % 200 == 9)),
    "several labels": table("", lambda i, v: f"time_ms:{4 * i},resp:{i % 7},ecg_uV:{v}", UV),
    "a serial monitor": table("", lambda i, v: f"{stamp(i / 250):%H:%M:%S.%f} -> ecg_mV={v}"),
    "a long table": table("t,kanava,mV\n", lambda i, v: f"{i / 250},Resp,{i % 7}\n{i / 250},ECG,{v}"),
    "a long table of one lead": table("t,lead,mV\n", lambda i, v: f"{i / 250},II,{v}"),
    "a device's name": table("t,sensor,ecg_mV\n", lambda i, v: f"{i / 250},ECG patch,{v}"),
    "a column of states": table(
        "t,ecg_mV,state\n", lambda i, v: f"{i / 250},{v},Lead {'on' if i < 900 else 'off'}"
    ),
    "beat labels": table("t,ecg_mV,type\n", lambda i, v: f"{i / 250},{v},{'NV'[i // 200 % 3 == 1]}"),
    "a packed cell": f'name,frequency,wearposition,signal,note\nJo Doe,250,1,"{PACKED}",\n',
    "a packed cell in brackets": f"Sample rate;ECG (uV)\n250;[{PACKED.replace(',', '  ')}]",
    "a packed cell with no quotes": f"fs;ecg_uV;note\nHz;;\n250;{PACKED};",
    "a long table with a footer": table("t,lead,mV\n", lambda i, v: f"{i / 250},Resp,1\n{i / 250},II,{v}")
    + "End",
    "LabChart with CR": (labchart(0, MV[:500]) + labchart(2, MV[500:])).replace("\n", "\r"),
    "AcqKnowledge": table(
        f"Jo Doe.acq\n4 msec/sample\n2 channels\nRSP\nVolts\nECG100C\nmV\nCH1\tCH2\t\n{N}\t{N}\t\n",
        lambda i, v: f"{np.sin(i / 99):.3f}\t{v}\t",
    ),
    "LabChart": labchart(0, MV[:500]) + labchart(2, MV[500:]),
    "other sensors": table(
        "time_s,Resp (mV),acc_x,ECG (mV),HR\n", lambda i, v: f"{i / 250},{np.sin(i / 99):.3f},{i % 7},{v},60"
    ),
}


@pytest.mark.parametrize("form", SAME_RECORDING)
def test_every_way_to_save_a_recording_gives_the_same_one(read, form):
    recording = read(SAME_RECORDING[form])
    assert (recording.fs, recording.in_millivolts, recording.signal.dtype) == (250, True, np.float32)
    np.testing.assert_allclose(recording.signal, [MV], atol=1e-6)


def broken(old, new):
    assert old in PLAIN
    return PLAIN.replace(old, new, 1)


REFUSED = {
    "It is empty": ["", "\n \n"],
    "no samples": ["time_s,ecg_mV\n", table("time_s,ecg\n", lambda i, v: f"{i / 250},nan")],
    "--fs": [
        BARE,
        table("sample,ecg\n", lambda i, v: f"{i},{v}"),
        table("time,ecg\n", lambda i, v: f"{4 * i},{v}"),
        "Heart rate,72\nFilter,250 Hz\n" + BARE,
    ],
    "cut off in line 1,502": [PLAIN + "6.0", PLAIN + "6.000,-1e"],
    "Line 502 has a value that is not": [broken("\n2.000,", "\nJo Doe,"), broken("\n2.000,", "\n2.000,x")],
    "Line 2 has a value that is not": [broken("\n0.000,", "\nstart,")],
    "Line 252 has a value that is not": [
        table("time,ecg\n", lambda i, v: f"{stamp(i / 250):%H:%M:%S.%f}{'x' * (i == 250)},{v}")
    ],
    "Line 502 has 3 columns": [broken("\n2.000,", "\n2,000,")],
    "decimal commas": [table("time_s,ecg\n", lambda i, v: f"{comma(i / 250)},{comma(v)}")],
    "two whole numbers": [table("", lambda i, v: f"{v + 2000},{v + 3000}", UV)],
    "may be a beat": ["".join(",".join(map(str, MV[i : i + 187])) + "\n" for i in range(0, 1300, 5))],
    "line 1 has over": ["1" * 40_000],
    "different leads": [table("t,id,mV\n", lambda i, v: f"{i / 250},0,{v}\n{i / 250},1,{-v}")],
    "thousands": [
        broken(f"\n2.000,{MV[500]}", '\n2.000,"-9,999"'),
        table("t_ms;ecg_uV\n", lambda i, v: f"{4 * i};{v:,}", UV),
    ],
    "backwards at row 1,501": [PLAIN + PLAIN],
    "backwards": [table("time_s,ecg\n", lambda i, v: f"{-i / 250},{v}")],
    "not evenly spaced": [table("time_s,ecg\n", lambda i, v: f"{(i + max(i - 700, 0) * 0.3) / 250},{v}")],
    "jump in its times": [PLAIN + "900000.0,0.1\n", PLAIN + "1e25,0.1\n"],
    "0.25 Hz": [table("time_s,ecg\n", lambda i, v: f"{4 * i},{v}")],
    "states a sampling rate of 500 Hz": ["Sample rate,500 Hz\n" + PLAIN],
    "different sampling rates": ["Sample rate,500 Hz\nSampling frequency,250\n" + BARE],
    "empty lines above line": ["fs=250\n" + BARE + "\n" * 300 + BARE],
    "one to a row": [",".join(map(str, MV))],
    "None of its channels": [table("time_s,resp,eeg\n", lambda i, v: f"{i / 250},{v},{v}")],
    "no table of numbers": ["Dear Jo Doe,\nthank you for your letter.\n" * 40],
    "a PDF": [b"%PDF-1.7\n"],
    "XML or HTML": ["<?xml version='1.0'?><name>Jo Doe</name>"],
    "several successive samples": [
        table("time_s,a,b,c\n", lambda i, v: f"{i * 0.012:.3f},{v[0]},{v[1]},{v[2]}", SMOOTH.reshape(-1, 3))
    ],
    "different units": [table("t,ecg,unit\n", lambda i, v: f"{i / 250},{v},{'mu'[i % 7 == 0]}V")],
    "rows for the same times": [
        table("t,lead,mV\n", lambda i, v: f"{i % 900 / 250},{'I' * (1 + i // 900)},{v}")
    ],
    "2 recordings": [f'fs,ecg\n250,"{PACKED}"\n250,"{PACKED}"\n'],
    "cut off in line 2": [f'fs,ecg\n250,"{PACKED}'],
    "Line 3 holds no samples": [f'id,fs,ecg\n1,250,"{PACKED}"\n2,250,\n'],
    "binary": [bytes(range(256))],
}


@pytest.mark.parametrize(
    ("cause", "text"),
    [pytest.param(cause, text, id=cause) for cause, texts in REFUSED.items() for text in texts],
)
def test_a_file_that_cannot_be_read_with_certainty_gets_its_cause(read, tmp_path, cause, text):
    with pytest.raises(InputError) as caught:
        read(text)
    assert cause in str(caught.value).removeprefix(f"{tmp_path / 'ecg.csv'}: ")
    assert "Doe" not in str(caught.value)


def test_options_supply_what_is_missing_and_never_override(read):
    assert not read(BARE, fs=250).in_millivolts
    recording = read(BARE, fs=250.5, unit="µV")
    assert (recording.fs, recording.in_millivolts) == (250.5, True)
    np.testing.assert_allclose(recording.signal[0], MV / 1000, rtol=1e-6)
    assert read(PLAIN, fs=250, unit="mv").fs == 250
    unitless = table("time,ecg\n", lambda i, v: f"{4 * i},{v}")
    assert read(unitless, fs=250).fs == 250
    for text in (PLAIN, unitless, "fs: 250\n" + BARE):
        with pytest.raises(InputError, match="250 Hz, but --fs says 360"):
            read(text, fs=360)
    for options in ({"unit": "uV"}, {"unit": "inch"}, {"fs": 0}, {"fs": float("nan")}):
        with pytest.raises(InputError, match=f"--{next(iter(options))}"):
            read(PLAIN, **options)


def test_leads_are_all_returned_or_chosen_by_name(read):
    text = table("t,Marker,I,aVR,Resp\n", lambda i, v: f"{i / 250},0,{v},{-v},{v / 2}")
    assert read(text).leads == ("I", "aVR")
    np.testing.assert_allclose(read(text, lead="lead AVR").signal, [-MV], atol=1e-6)
    assert read(text, lead="resp").leads == ("Resp",)
    with pytest.raises(InputError, match="--lead one of: Marker, I, aVR, Resp"):
        read(text, lead="V1")


def test_counters_and_switches_are_no_leads(read):
    values = table("", lambda i, v: f"{i % 16}\t0\t{i // 400 % 2}\t{v}\t{v // 2}\t", UV)
    np.testing.assert_array_equal(read(values, fs=100).signal, [UV, UV // 2])
    device = {"column": ["nSeq", "I1", "I2", "A1", "A2"], "label": ["A1", "A2"], "sensor": ["EDA", "ECG"]}
    text = f"# {json.dumps({'d': device | {'sampling rate': 100}})}\n# EndOfHeader\n{values}"
    for lead in (None, "a2", "ecg"):
        np.testing.assert_array_equal(read(text, lead=lead).signal, [UV // 2])


@pytest.mark.parametrize(
    ("name", "position"),
    [("I", 0), ("lead i", 0), ("ECG I", 0), ("DI", 0), ("Lead 2", 1), ("AVR", 2), ("v1", 3), ("III", None)],
)
def test_find_lead(name, position):
    assert find_lead(["Ableitung I", "ECG_II", "aVR", "ECG V1", "MLIII"], name) == position


@pytest.mark.parametrize(
    "top",
    ["Name,Jo Doe", "Jo Doe", "Doe,Jo", "ECG of Jo Doe", "Lead,Jo Doe", "Born,1970-03-04", "ECG,Doe,1970"],
)
@pytest.mark.parametrize("columns", [1, 2])
def test_names_and_birth_dates_go_nowhere(read, top, columns):
    text = table(f"{top}\n", lambda i, v: ",".join([str(v)] * columns))
    with pytest.raises(InputError) as caught:
        read(text, fs=250, lead="V9")
    shown = str(caught.value).split("ecg.csv")[1] + str(read(text, fs=250).leads)
    assert "Doe" not in shown and "1970" not in shown


def test_missing_values_and_jumps_become_nan(read):
    kept = np.setdiff1d(np.arange(N), [*range(300, 373), 900])
    lines = [f"{i / 250:.3f},{ {10: '', 11: 'NaN', 12: 'inf', 13: '#N/A'}.get(i, MV[i]) }\n" for i in kept]
    expected = np.full(N, np.nan)
    expected[kept] = MV[kept]
    expected[10:14] = np.nan
    np.testing.assert_allclose(read("time_s,ecg\n" + "".join(lines)).signal, [expected], atol=1e-6)
    counted = "fs,250\nsample,ecg\n" + "".join(f"{i},{MV[i]}\n" for i in kept)
    assert np.flatnonzero(np.isnan(read(counted).signal[0])).tolist() == [*range(300, 373), 900]


def read_times(folder, times, decimals):
    text = "time_s,ecg\n" + "".join(f"{t:.{decimals}f},{i}.5\n" for i, t in enumerate(times))
    (folder / "times.csv").write_text(text)
    return read_recording(folder / "times.csv")


@given(
    fs=st.sampled_from([50, 100, 128, 129.9, 250, 256, 360, 500, 511.25, 700, 900, 1000, 2000]),
    decimals=st.sampled_from([2, 3, 4, 6]),
    start=st.floats(0, 1000),
    gap=st.sampled_from([0, 0.6, 3, 40]),
)
def test_rounded_times_give_the_rate_and_the_dropout(tmp_path_factory, fs, decimals, start, gap):
    positions = np.arange(round(12 * fs))
    positions[round(5 * fs) :] += round(gap * fs)
    recording = read_times(tmp_path_factory.mktemp("times"), start + positions / fs, decimals)
    assert recording.fs == pytest.approx(fs, rel=2e-3 if decimals == 2 else 2e-4)
    found = np.flatnonzero(np.isfinite(recording.signal[0]))
    np.testing.assert_allclose(found / recording.fs, positions / fs, atol=0.025)


CLOCKS = {
    "whole seconds": lambda t, rng: np.floor(t + 0.4),
    "one stamp a packet": lambda t, rng: np.arange(len(t)) // 73 * 73 / 130 + (t - np.arange(len(t)) / 130),
    "bursts": lambda t, rng: t - np.arange(len(t)) % 73 * (1 / 130 - 1e-4),
    "jitter": lambda t, rng: np.maximum.accumulate(t + rng.exponential(0.004, len(t))),
    "stalls": lambda t, rng: np.maximum.accumulate(t + 0.08 * (rng.random(len(t)) < 0.005)),
}


@pytest.mark.parametrize("clock", CLOCKS)
@pytest.mark.parametrize("lost", [0, 730])
def test_coarse_and_uneven_clocks_invent_no_dropouts(tmp_path, clock, lost):
    positions = np.arange(7300)
    positions[3650:] += lost
    recording = read_times(tmp_path, CLOCKS[clock](positions / 130, np.random.default_rng(1)), 5)
    assert recording.fs == pytest.approx(130, rel=0.02 if lost and clock == "whole seconds" else 0.003)
    assert np.isnan(recording.signal).sum() == pytest.approx(
        lost, rel=0.2 if clock == "whole seconds" else 0.03
    )


def test_many_single_lost_samples_keep_the_rate(tmp_path):
    kept = np.flatnonzero(np.random.default_rng(2).random(5000) > 0.05)
    recording = read_times(tmp_path, kept / 250, 3)
    assert recording.fs == 250
    np.testing.assert_array_equal(np.flatnonzero(np.isfinite(recording.signal[0])), kept - kept[0])


def test_limits_and_paths(read, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="does not exist"):
        read_recording(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="folder"):
        read_recording(tmp_path)
    monkeypatch.setattr(formats, "MAX_TEXT_BYTES", 1000)
    with pytest.raises(InputError, match="too large"):
        read(PLAIN)


@pytest.mark.parametrize("mark", ["-9999", "-32768", "-999", "#DIV/0!", "#WERT!", "#NV", "Err:502", "!"])
@pytest.mark.parametrize("top", ["fs=250\n", "time_s,ecg\n"])
def test_marks_and_error_cells_are_missing_samples(read, mark, top):
    lost = [0, 40, 41, 42, 900]
    text = table(top, lambda i, v: f"{i / 250}," * ("time" in top) + (mark if i in lost else f"{v}"))
    expected = np.where(np.isin(np.arange(N), lost), np.nan, MV)
    np.testing.assert_allclose(read(text).signal, [expected], atol=1e-6)


def test_a_label_of_ventricular_beats_is_no_unit(read):
    for title, is_unit in (("label", False), ("unit", True)):
        assert read(table(f"time,ecg,{title}\n", lambda i, v: f"{i / 250},{v},V")).in_millivolts == is_unit


def test_a_signal_may_pass_through_the_value_of_a_mark(read):
    values = [*UV, *range(0, -10_100, -101), *range(0, -1400, -333), 0]
    assert {-999, -9999} < set(values)
    np.testing.assert_array_equal(read(table("fs=250\n", lambda i, v: f"{v}", values)).signal, [values])


@pytest.mark.parametrize("order", ["in turn", "one after another"])
@pytest.mark.parametrize("names", [("MLII", "V1"), ("1", "2")])
def test_a_long_table_gives_each_lead(read, order, names):
    lines = [
        [f"{i / 250},{name},{sign * v}" for i, v in enumerate(MV)]
        for name, sign in zip(names, (1, -1), strict=True)
    ]
    text = "time_s,lead,mV\n" + "\n".join(np.ravel(lines, "F" if order == "in turn" else "C"))
    recording = read(text)
    assert (recording.fs, recording.leads) == (250, names)
    np.testing.assert_allclose(recording.signal, [MV, -MV], atol=1e-6)
    np.testing.assert_allclose(read(text, lead=names[1]).signal, [-MV], atol=1e-6)


@pytest.mark.parametrize("width", [2, 5, 16])
def test_successive_samples_in_a_row_are_one_lead_and_similar_leads_are_not(read, width):
    lines = [",".join(map(str, SMOOTH[i : i + width])) for i in range(0, N, width)]
    np.testing.assert_allclose(read("\n".join(lines), fs=250).signal, [SMOOTH], atol=1e-6)
    leads = table("", lambda i, v: ",".join(f"{v * (1 + k / 100):.4f}" for k in range(width)), SMOOTH)
    assert read(leads, fs=250).signal.shape == (width, N)


def test_a_loose_electrode_in_a_serial_log(read):
    text = table("", lambda i, v: "!" if 700 < i < 1490 else f"ECG:{v}", UV)
    assert np.flatnonzero(np.isnan(read(text, fs=250).signal[0])).tolist() == [*range(701, 1490)]


def test_blocks_are_placed_by_their_starts_or_else_kept_apart(read, tmp_path):
    paused = read(labchart(0, MV[:500]) + labchart(3, MV[500:]))
    np.testing.assert_allclose(paused.signal, [[*MV[:500], *[np.nan] * 250, *MV[500:]]], atol=1e-6)
    with pytest.raises(InputError, match="Line 1,009 has a value"):
        read(labchart(0, MV[:500]) + labchart(3, MV[500:]).replace("\n2.0\t", "\n2.0x\t"))
    (tmp_path / "blocks.txt").write_text(labchart(None, MV[:500]) + labchart(None, MV[500:]))
    assert [each.signal.shape[1] for each in read_recordings(tmp_path / "blocks.txt")] == [500, 1000]


def test_each_packed_row_has_its_own_rate(tmp_path):
    (tmp_path / "rows.csv").write_text(f'fs,I,II\n250,"{PACKED}","{PACKED}"\n300,"{PACKED}","{PACKED}"\n')
    found = [(each.fs, each.leads) for each in read_recordings(tmp_path / "rows.csv")]
    assert found == [(250, ("I", "II")), (300, ("I", "II"))]


@pytest.mark.parametrize("name", ["recordings", "more-recordings"])
def test_every_exporter_gives_the_expected_beats(recordings, name):
    with (recordings / "expected.csv").open() as file:
        expected = np.array([float(row["time_s"]) for row in csv.DictReader(file)])
    files = recordings_in(shared_folder(name))
    assert len(files) == {"recordings": 9, "more-recordings": 14}[name]
    for path in files:
        for recording in read_recordings(path, fs=250 if re.search("250hz|fitbit", path.name) else None):
            found = ecgpipe.detect_beats(recording.signal[0], recording.fs) / recording.fs
            apart = np.abs(found[:, None] - expected)
            assert apart.min(axis=0)[1:-1].max() < 0.15, path.name
            assert apart.min(axis=1)[1:-1].max() < 0.15, path.name


def test_a_default_unit_applies_only_where_none_is_stated(read):
    for text in (PLAIN, table("", lambda i, v: f"{v}", UV)):
        recording = read(text, fs=250, default_unit="uV")
        assert recording.in_millivolts and recording.signal.dtype == np.float32
        np.testing.assert_allclose(recording.signal, [MV], atol=1e-6)
