import gzip
import zipfile

import numpy as np
import pydicom
import pytest
from pydicom.data import get_testdata_file
from scipy.io import savemat

import ecgpipe
from ecgpipe.errors import InputError
from ecgpipe.records import formats, hospital, limits
from ecgpipe.records.read import read_recording, read_recordings
from tests.conftest import shared_folder
from tests.records.writers import COUNTS, FS, MEASURED, MILLIVOLTS, aecg, ishne, muse, saved, scp, xlsx

TWELVE = ("I", "II", "III", "aVR", "aVL", "aVF", "V1", "V2", "V3", "V4", "V5", "V6")
ONE, TWO = MILLIVOLTS[:2]
TIMES = np.arange(len(ONE)) / FS


@pytest.fixture
def read(tmp_path):
    def read(data, name="ecg", **options):
        (tmp_path / name).write_bytes(data)
        return read_recording(tmp_path / name, **options)

    return read


@pytest.mark.parametrize("write", [muse, aecg, ishne, scp, lambda: gzip.compress(muse())])
def test_hospital_files_give_twelve_leads_in_millivolts(read, write):
    recording = read(write())
    assert (recording.leads, recording.fs, recording.in_millivolts) == (TWELVE, FS, True)
    limb = [ONE, TWO, TWO - ONE, -(ONE + TWO) / 2, ONE - TWO / 2, TWO - ONE / 2]
    np.testing.assert_allclose(recording.signal, [*limb, *MILLIVOLTS[2:]], atol=1e-6)
    np.testing.assert_allclose(read(write(), lead="v2").signal, MILLIVOLTS[3:4], atol=1e-6)
    for option, value in (("fs", 360), ("unit", "V"), ("lead", "V9")):
        with pytest.raises(InputError, match=f"--{option}"):
            read(write(), **{option: value})


def deflated_dicom(padding=0):
    dataset = pydicom.dcmread(get_testdata_file("waveform_ecg.dcm", download=False))
    dataset.file_meta.TransferSyntaxUID = pydicom.uid.DeflatedExplicitVRLittleEndian
    dataset.EncapsulatedDocument = bytes(padding)
    return saved(dataset.save_as)


def test_dicom_agrees_with_pydicom(read):
    path = get_testdata_file("waveform_ecg.dcm", download=False)
    recording = read_recording(path)
    assert (recording.leads, recording.fs, recording.in_millivolts) == (TWELVE, 1000, True)
    np.testing.assert_allclose(recording.signal, pydicom.dcmread(path).waveform_array(0).T / 1000, atol=1e-6)
    np.testing.assert_array_equal(read(deflated_dicom()).signal, recording.signal)


def test_a_lead_fault_is_missing_and_a_calibration_pulse_is_cut(read):
    counts = COUNTS.copy()
    counts[2, 10:20], counts[:, 800:], counts[:, 850:950] = -32768, 0, 200
    signal = read(ishne(counts), lead="V1").signal
    assert signal.shape == (1, 800) and np.flatnonzero(np.isnan(signal)).tolist() == [*range(10, 20)]


def mat(**variables):
    return saved(savemat, variables, do_compression=True)


ARRAYS = {
    "a column and its rate": (mat(ecg_mV=ONE[:, None], Fs=FS, name="Jo Doe"), ("ecg",)),
    "not compressed": (saved(savemat, {"ecg_mV": ONE, "fs": FS}), ("ecg",)),
    "times": (mat(t=TIMES, ecg=ONE * 1000, units="uV", rr=np.ones(200)), ("ecg",)),
    "a structure": (mat(Doe={"data": ONE, "sampling_rate": FS, "unit": "mV"}), ("column 1",)),
    "AcqKnowledge": (
        mat(data=np.c_[TWO, ONE], labels=["RSP", "ECG"], units=["Volts", "mV"], isi=2, isi_units="ms"),
        ("ECG",),
    ),
    "leads in rows": (saved(np.savez, x=[ONE, TWO], leads=["I", "II"], fs=FS, unit="mV"), ("I", "II")),
    "a variable a lead": (saved(np.savez_compressed, I=ONE, II=TWO, fs=FS, unit="mV"), ("I", "II")),
    "fields": (saved(np.save, np.rec.fromarrays([TIMES, ONE], names="time_s,II_mV")), ("II",)),
    "a spreadsheet": (
        xlsx([["Name", "Jo Doe"]], [["Time (s)", "II (mV)"], *zip(TIMES, ONE, strict=True)]),
        ("II",),
    ),
}


@pytest.mark.parametrize("form", ARRAYS)
def test_arrays_and_sheets_are_understood_as_tables(read, form):
    data, leads = ARRAYS[form]
    recording = read(data)
    assert (recording.leads, recording.fs, recording.in_millivolts) == (leads, FS, True)
    np.testing.assert_allclose(recording.signal, MILLIVOLTS[: len(leads)], atol=1e-6)


@pytest.mark.parametrize("array", [COUNTS, COUNTS.T, COUNTS[None], COUNTS.astype(">f4")])
def test_a_bare_array_lies_either_way(read, array):
    recording = read(saved(np.save, array), fs=FS)
    assert not recording.in_millivolts and len(recording.leads) == len(MEASURED)
    np.testing.assert_array_equal(recording.signal, COUNTS)


def test_the_ecg_is_chosen_by_name_unless_it_is_a_list_of_beats(read):
    long = np.tile(ONE, 5)
    assert read(mat(eeg=np.c_[long, long], ecg=ONE, fs=FS)).signal.shape == (1, len(ONE))
    assert read(mat(data=long, ecg_peaks=np.arange(100), fs=FS)).signal.shape == (1, len(long))


def test_each_sheet_is_a_recording_and_an_error_cell_is_missing(tmp_path):
    (tmp_path / "a.xlsx").write_bytes(
        xlsx([["II"], *ONE[:, None]], [["I"], *TWO[:9, None], ["#DIV/0!"], *TWO[10:, None]])
    )
    first, second = read_recordings(tmp_path / "a.xlsx", fs=FS)
    assert (first.leads, second.leads) == (("II",), ("I",))
    np.testing.assert_allclose(second.signal[0], [*TWO[:9], np.nan, *TWO[10:]], atol=1e-6)


def zipped(file):
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("Jo Doe.csv", "1\n")


REFUSED = [
    ("checksum", muse().replace(b"CRC32>", b"CRC32>1", 1)),
    ("checksum", scp()[:-9] + b"x" + scp()[-8:]),
    ("GE MUSE file that is cut off", muse()[:-500]),
    ("SCP-ECG file that is cut off", scp()[:-500]),
    ("It is cut off", ishne()[:-2]),
    ("several parts", aecg(parts=2)),
    ("gzip archive that is cut off", gzip.compress(muse())[:-500]),
    ("MATLAB file that is cut off", mat(Doe=ONE)[:-500]),
    ("MATLAB 7.3", b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM"),
    ("no array of samples", mat(name="Jo Doe")),
    ("different sampling rates", mat(ecg=ONE, fs=250, resp_fs=25)),
    ("--fs", saved(np.save, ONE)),
    ("many recordings", saved(np.save, np.ones((100, 200)))),
    ("many recordings", saved(np.save, np.ones((3, 2, 200)))),
    ("Python objects", saved(np.save, {"Doe": ONE})),
    ("NumPy file that is cut off", saved(np.save, ONE)[:-8]),
    ("ZIP archive", saved(zipped)),
    ("cut off", xlsx([[1]])[:-50]),
    ("It is empty", xlsx([])),
    ("Sheet 2: It states no sampling rate", xlsx([["Jo Doe"]], ONE[:, None])),
]


@pytest.mark.parametrize(("cause", "data"), REFUSED, ids=[cause for cause, _ in REFUSED])
def test_a_refusal_gives_the_cause_and_no_name(read, capfd, cause, data):
    with pytest.raises(InputError) as caught:
        read(data)
    message = str(caught.value).partition("ecg: ")[2]
    assert cause in message and "Doe" not in message
    assert capfd.readouterr() == ("", "")


def test_a_file_that_is_not_biopacs(read, capfd):
    with pytest.raises(InputError, match="no BIOPAC"):
        read(ishne(), "ecg.acq")
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    "data",
    [
        gzip.compress(b"0\n" * 100_000),
        saved(np.savez_compressed, ecg=np.zeros(100_000)),
        mat(ecg=np.zeros(1_000_000)),
        xlsx([[0]] * 10_000),
        mat(patient={"ecg": np.zeros(100_000)}),
        deflated_dicom(padding=3 * 10**7),
    ],
    ids=["gzip", "npz", "mat", "xlsx", "structure", "DICOM"],
)
def test_what_unpacks_to_too_much_is_refused(read, monkeypatch, data):
    monkeypatch.setattr(limits, "_FREELY_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="too large: it unpacks"):
        read(data, fs=FS)


@pytest.mark.parametrize(
    ("module", "limit", "data"),
    [
        (formats, "MAX_XML_BYTES", muse()),
        (hospital, "MAX_WHOLE_BYTES", ishne()),
        (limits, "MAX_SAMPLES", scp()),
        (limits, "MAX_SAMPLES", saved(np.save, COUNTS)),
    ],
    ids=["XML", "ISHNE", "SCP-ECG", "NumPy"],
)
def test_limits_cover_every_format(read, monkeypatch, module, limit, data):
    monkeypatch.setattr(module, limit, 2000)
    with pytest.raises(InputError, match="too large"):
        read(data, fs=FS)


def test_running_out_of_memory_names_the_file(read, monkeypatch):
    def fail(*_):
        raise MemoryError

    monkeypatch.setattr(hospital, "assemble", fail)
    with pytest.raises(InputError, match=r"holter\.ecg: There is not enough memory"):
        read(ishne(), "holter.ecg")


@pytest.mark.parametrize(
    ("name", "fs", "seconds", "beats"),
    [
        ("ge_muse.xml", 500, 10, (8, 8)),
        ("philips_sierra.xml", 500, 10.6, (11, 12)),
        ("hl7_aecg.xml", 500, 10, (12, 12)),
        ("biopac.acq", 1000, 7.901, (6, 14)),
    ],
)
def test_real_files(name, fs, seconds, beats):
    recording = read_recording(shared_folder("formats") / name)
    assert (recording.fs, recording.signal.shape[1] / fs, recording.in_millivolts) == (fs, seconds, True)
    assert recording.leads == TWELVE or (len(recording.leads) == 1 and recording.leads[0].startswith("ECG"))
    assert 1 < np.ptp(recording.signal) < 5
    assert beats[0] <= len(ecgpipe.detect_beats(recording.signal[-1], fs)) <= beats[1]
