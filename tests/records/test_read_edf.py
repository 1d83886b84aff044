import gzip

import edfio
import numpy as np
import pytest

from ecgpipe.errors import InputError
from ecgpipe.records import edf
from ecgpipe.records.read import read_recording, read_recordings

WAVE = np.sin(np.arange(2000) / 20)


@pytest.fixture
def path(tmp_path):
    def signal(label, values, fs, unit):
        return edfio.EdfSignal(values, fs, label=label, physical_dimension=unit)

    signals = [
        signal("C3-A2", np.tile(WAVE, 2), 400, "uV"),
        signal("Chin", WAVE, 200, "uV"),
        signal("ECG II", WAVE * 1000, 200, "uV"),
        signal("Resp", WAVE[:100], 10, "mV"),
        signal("EKG2", WAVE[::2], 100, "mV"),
    ]
    notes = [edfio.EdfAnnotation(1, None, "Jo Doe sits up")]
    edfio.Edf(signals, patient=edfio.Patient(name="Jo_Doe"), annotations=notes).write(tmp_path / "night.edf")
    return tmp_path / "night.edf"


def test_ecg_leads_of_mixed_rates_come_back_at_the_fastest(path, monkeypatch):
    monkeypatch.setattr(edf, "_BYTES_AT_ONCE", 7000)
    recording = read_recording(path.rename(path.with_suffix(".rec")))
    assert (recording.leads, recording.fs, recording.in_millivolts) == (("ECG II", "EKG2"), 200, True)
    np.testing.assert_allclose(recording.signal[0], WAVE, atol=1e-4)
    np.testing.assert_allclose(recording.signal[1, ::2], WAVE[::2], atol=1e-4)


def test_options(path):
    assert read_recording(path, lead="ekg2").fs == 100
    for option, value in (("fs", 360), ("unit", "V"), ("lead", "V6")):
        with pytest.raises(InputError, match=f"--{option}"):
            read_recording(path, **{option: value})


def paused(data, last_onset):
    """The file as EDF+D, with its last record starting at another time."""
    new = b"+%b\x14\x14" % last_onset
    return data.replace(b"EDF+C", b"EDF+D").replace(b"+9\x14\x14".ljust(len(new), b"\0"), new)


def test_a_long_file_stays_on_disk_unless_it_was_unpacked(path, monkeypatch):
    monkeypatch.setattr(edf, "LONG_FROM", 1)
    path.write_bytes(paused(path.read_bytes(), b"12"))
    whole = read_recording(path).signal
    (stored,) = read_recordings(path, leave_on_disk=True)
    assert not isinstance(stored.signal, np.ndarray)
    for start, stop in ((0, 200), (199, 601), (1700, 2500), (1900, 2000), (2599, 9999)):
        np.testing.assert_array_equal(stored.signal[:, start:stop], whole[:, start:stop])
    (packed := path.with_suffix(".edf.gz")).write_bytes(gzip.compress(path.read_bytes()))
    np.testing.assert_array_equal(read_recordings(packed, leave_on_disk=True)[0].signal, whole)


def test_a_pause_is_a_gap(path):
    path.write_bytes(paused(path.read_bytes(), b"11.5"))
    expected = np.concatenate([WAVE[:1800], np.full(500, np.nan), WAVE[1800:]])
    np.testing.assert_allclose(read_recording(path).signal[0], expected, atol=1e-4)


def test_a_recorder_that_was_not_stopped(path):
    data = path.read_bytes()
    path.write_bytes(data[:236] + b"-1      " + data[244:-10])
    np.testing.assert_allclose(read_recording(path).signal[0], WAVE[:1800], atol=1e-4)


def test_records_beyond_the_count_in_the_header_are_read(path):
    data = path.read_bytes()
    path.write_bytes(data[:236] + b"4       " + data[244:])
    np.testing.assert_allclose(read_recording(path).signal[0], WAVE, atol=1e-4)


@pytest.mark.parametrize("unit", ["µV".encode(), "μV".encode(), "µV".encode("latin-1")])
def test_microvolts_in_any_encoding(path, unit):
    path.write_bytes(path.read_bytes().replace(b"uV      ", unit.ljust(8), 3))
    recording = read_recording(path)
    assert recording.in_millivolts
    np.testing.assert_allclose(recording.signal[0], WAVE, atol=1e-4)


def write_bdf(path, labels):
    signals = [
        edfio.BdfSignal(WAVE * (i + 1), 200, label=label, physical_dimension="mV")
        for i, label in enumerate(labels)
    ]
    edfio.Bdf(signals, annotations=[edfio.EdfAnnotation(1, None, "Jo Doe")]).write(path)
    return path


def test_the_ecg_of_an_eeg_is_found_by_name_and_never_guessed(tmp_path, monkeypatch):
    monkeypatch.setattr(edf, "_BYTES_AT_ONCE", 7000)
    recording = read_recording(write_bdf(tmp_path / "a.bdf", ["EEG FP1-REF", "DC1", "EEG EKG1-REF"]))
    assert recording.leads == ("EEG EKG1-REF",)
    np.testing.assert_allclose(recording.signal[0], 3 * WAVE, atol=1e-6)
    with pytest.raises(InputError, match="name it with --lead: Fp1, F3, EXG1"):
        read_recording(write_bdf(tmp_path / "b.bdf", ["Fp1", "F3", "EXG1"]))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data[:-1], "cut off: it holds 9 of the 10"),
        (lambda data: data[:100], "cut off inside its EDF header"),
        (lambda data: data[:900], "cut off inside its EDF header"),
        (lambda data: data[:236] + b"99999999" + data[244:], "of the 99,999,999"),
        (lambda data: data[:244] + b"0       " + data[252:], "header is damaged"),
        (lambda data: data[:252] + b"Doe " + data[256:], "header is damaged"),
        (lambda data: data.replace(b"-32768 ", b"32767  "), "no range of values"),
        (lambda data: b"time,ecg\n", "not an EDF file"),
        (lambda data: paused(data, b"3"), "overlap"),
        (lambda data: paused(data, b"99999999"), "jump in its times"),
    ],
)
def test_damage_is_named(path, damage, cause):
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=cause) as caught:
        read_recording(path)
    assert "Doe" not in str(caught.value)
