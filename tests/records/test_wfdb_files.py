import numpy as np
import pytest
import wfdb

from ecgpipe.errors import InputError
from ecgpipe.records import wfdb_files
from ecgpipe.records.read import files_of, read_recording
from ecgpipe.records.wfdb_files import read_reference_beats, read_wfdb, wfdb_parts, write_annotations

COUNTS = np.random.default_rng(0).integers(-900, 900, (1000, 4)).astype("<i2")


def write(folder, name, signals, counts, fs=250):
    """Each of `signals` is (samples a frame, gain and unit, name)."""
    lines, column = [f"{name} {len(signals)} {fs} {len(counts)}"], 0
    for per_frame, gain, lead in signals:
        checksum = counts[:, column : column + per_frame].sum() % 65536
        lines.append(f"{name}.dat 16x{per_frame} {gain} 16 0 0 {checksum} 0 {lead}")
        column += per_frame
    (folder / f"{name}.hea").write_text("\n".join(lines) + "\n# Jo Doe\n")
    counts[:, :column].tofile(folder / f"{name}.dat")
    return folder / name


@pytest.fixture
def record(tmp_path):
    signals = [(1, "10/mmHg", "ABP"), (1, "200(50)/mV", "II"), (1, "2/uV", "V1"), (1, "100000/V", "V2")]
    return write(tmp_path, "rec", signals, COUNTS)


@pytest.mark.parametrize("suffix", ["", ".hea", ".dat"])
def test_ecg_leads_come_back_in_millivolts(record, suffix, monkeypatch):
    monkeypatch.setattr(wfdb_files, "_VALUES_AT_ONCE", 1234)
    recording = read_recording(f"{record}{suffix}")
    assert (recording.leads, recording.fs, recording.in_millivolts) == (("II", "V1", "V2"), 250, True)
    expected = [(COUNTS[:, 1] - 50) / 200, COUNTS[:, 2] / 2000, COUNTS[:, 3] / 100]
    np.testing.assert_allclose(recording.signal, expected, rtol=1e-6)


def test_options_choose_a_channel_and_cannot_contradict_the_header(record):
    assert not read_recording(record, lead="abp").in_millivolts
    for option, value in (("fs", 360), ("unit", "nV"), ("lead", "V6")):
        with pytest.raises(InputError, match=f"--{option}"):
            read_recording(record, **{option: value})


def test_a_fast_lead_keeps_every_sample_and_beats_follow_its_rate(tmp_path):
    path = write(tmp_path, "m", [(2, "1/mV", "I"), (1, "1/mV", "II"), (1, "1/mV", "Resp")], COUNTS, fs=125)
    recording = read_wfdb(path)
    assert recording.fs == 250
    np.testing.assert_array_equal(recording.signal[0], COUNTS[:, :2].ravel())
    np.testing.assert_array_equal(recording.signal[1, ::2], COUNTS[:, 2])
    for fs, expected in ((125, [20, 200]), (250, [10, 100])):
        write_annotations(tmp_path / "m.atr", [10, 100], ["N", "V"], fs, [])
        assert read_reference_beats(path).samples.tolist() == expected


def test_segments_are_joined_by_lead_name_and_unit(tmp_path):
    write(tmp_path, "a", [(1, "1/mV", "II"), (1, "1/mV", "V")], COUNTS[:300])
    write(tmp_path, "b", [(1, "1/uV", "V")], COUNTS[:200])
    (tmp_path / "lay.hea").write_text("lay 2 250 0\n~ 0 1/mV 16 0 0 0 0 II\n~ 0 1/mV 16 0 0 0 0 V\n")
    (tmp_path / "all.hea").write_text("all/4 2 250 600\nlay 0\na 300\n~ 100\nb 200\n")
    expected = np.full((2, 600), np.nan)
    expected[:, :300], expected[1, 400:] = COUNTS[:300, :2].T, COUNTS[:200, 0] / 1000
    np.testing.assert_allclose(read_wfdb(tmp_path / "all").signal, expected, rtol=1e-6)
    assert wfdb_parts(tmp_path / "all.hea") == ["lay.hea", "a.hea", "b.hea"]
    assert (wfdb_parts(tmp_path / "a.hea"), wfdb_parts(tmp_path / "lay.hea")) == (["a.dat"], [])
    assert set(files_of(tmp_path / "all")) == set(tmp_path.iterdir())

    (tmp_path / "twice.hea").write_text("twice/2 2 250 600\na 300\na 300\n")
    np.testing.assert_array_equal(read_wfdb(tmp_path / "twice").signal, np.tile(COUNTS[:300, :2].T, 2))
    (tmp_path / "long.hea").write_text("long/2 2 250 400000300\na 300\n~ 400000000\n")
    with pytest.raises(InputError, match="missing samples"):
        read_wfdb(tmp_path / "long")


@pytest.mark.parametrize(
    ("line", "folder"),
    [
        ("rec.mat 4 250 1000 05-May-2020 14:50:55", ""),
        ("rec 4 250 1000 05-May-2020 14:50:55", ""),
        ("data/rec 4 250 1000", ""),
        ("data/100 4 250 1000", "data/"),
        ("rec 4 250 0", ""),
    ],
)
def test_record_lines_as_databases_publish_them(record, line, folder, monkeypatch):
    monkeypatch.setattr(wfdb_files, "_VALUES_AT_ONCE", 1234)
    expected, header = read_recording(record), record.with_suffix(".hea")
    header.write_text(
        header.read_text().replace("rec 4 250 1000", line).replace("rec.dat", f"{folder}rec.dat")
    )
    np.testing.assert_array_equal(read_recording(record).signal, expected.signal)
    assert files_of(record) == [header, record.with_suffix(".dat")]


def test_lead_v_is_a_lead_among_other_signals(tmp_path):
    signals = [(1, "1/mV", "II"), (1, "1/mV", "V"), (1, "1/NU", "PLETH")]
    assert read_recording(write(tmp_path, "icu", signals, COUNTS)).leads == ("II", "V")


def test_a_bare_header_and_missing_samples(tmp_path):
    (tmp_path / "bare.hea").write_text("bare 1 360\nbare.dat 16\n")
    np.array([200, -32768, 100], "<i2").tofile(tmp_path / "bare.dat")
    np.testing.assert_array_equal(read_wfdb(tmp_path / "bare").signal, [[1, np.nan, 0.5]])


@pytest.mark.parametrize(
    ("suffix", "damage", "cause"),
    [
        (".dat", lambda data: data[:4000], "cut off: it holds 500 of the 1,000"),
        (".dat", lambda data: b"", "rec.dat is empty"),
        (".dat", lambda data: data[:2] + b"\1\1" + data[4:], "lead II does not match the checksum"),
        (".dat", None, "rec.dat does not exist"),
        (".hea", None, "rec.hea is missing"),
        (".hea", lambda data: b"", "rec.hea is empty"),
        (".hea", lambda data: b"Jo Doe, born 1970\n", "not a WFDB header"),
        (".hea", lambda data: b"\n".join(data.split(b"\n")[:3]), "cut off"),
        (".hea", lambda data: data.replace(b" 250 1000", b" 250 99999999999"), "too large"),
        (".hea", lambda data: data.replace(b" 250 ", b" 49 "), "rate of 49 Hz, but an ECG needs 50"),
        (".hea", lambda data: data.replace(b"16x1", b"17x1"), "unknown format|not a WFDB header"),
    ],
)
def test_damage_is_named(record, suffix, damage, cause):
    file = record.with_suffix(suffix)
    if damage:
        file.write_bytes(damage(file.read_bytes()))
    else:
        file.unlink()
    with pytest.raises(InputError, match=cause) as caught:
        read_recording(record.with_suffix(".dat"))
    assert "Doe" not in str(caught.value)


def test_reference_beats_leave_out_other_marks_and_a_cut_file_is_refused(record):
    samples, symbols = np.array([5, 20, 30, 40, 50, 60, 900, 5000]), list("+N[!]V[|")
    notes = ["(N\0", *[""] * 7]
    wfdb.Annotation("rec", "atr", samples, symbols, aux_note=notes).write(record.with_suffix(".atr"))
    beats = read_reference_beats(record)
    assert (beats.samples.tolist(), beats.symbols.tolist()) == ([20, 60], ["N", "V"])
    assert beats.unscored.tolist() == [[30, 50], [900, 999]]
    whole = record.with_suffix(".atr").read_bytes()
    for length in range(len(whole)):
        record.with_suffix(".atr").write_bytes(whole[:length])
        with pytest.raises(InputError, match="cut off"):
            read_reference_beats(record)


def test_wfdb_reads_our_annotations_back(tmp_path):
    rng = np.random.default_rng(1)
    samples = 100 + np.cumsum(rng.choice([1, 300, 1023, 1024, 70_000], 500))
    symbols = rng.choice(["N", "S", "V", "F", "Q"], 500)
    path = tmp_path / "my ECG (é).v2.beats"
    write_annotations(path, [0, *samples], ["MI", *symbols], 511.25, np.array([[10, 90]]))
    read = wfdb.read_annotations(path)
    assert (read.sample.tolist(), read.symbol) == ([0, 10, 90, *samples], ["Q", "~", "~", *symbols])
    assert (read.fs, read.aux_note[0], read.subtype[:4].tolist()) == (511.25, "MI", [0, -1, 0, 0])
    write_annotations(path, np.array([], int), np.array([], str), 360, np.empty((0, 2)))
    assert len(wfdb.read_annotations(path).sample) == 0


def test_real_records_agree_with_wfdb_and_the_published_beat_count(mirror):
    folder = mirror / "mitdb/1.0.0"
    assert sum(len(read_reference_beats(path).samples) for path in folder.glob("*.hea")) == 109_494
    for path in (
        folder / "114",
        mirror / "qtdb/1.0.0/sel820",
        mirror / "ptb-xl/1.0.3/records100/00000/00001_lr",
    ):
        expected = wfdb.read_record(path, layout="expanded").signals.values
        np.testing.assert_allclose(read_wfdb(path).signal, expected, rtol=1e-6)
