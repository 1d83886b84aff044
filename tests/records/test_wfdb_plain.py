import numpy as np
import pytest
import wfdb

from ecgpipe.errors import InputError
from ecgpipe.records import on_disk, wfdb_files
from ecgpipe.records.wfdb_files import read_wfdb
from ecgpipe.records.wfdb_plain import plain_header, plain_values

FRAMES = 101
FIELDS = ("200 12 1024 0 0 0 MLII", "0(-7)/uV 12 3 0 0 0 lead  I ", "1000.5/mV 12 -2 0 0 0 V1")


def random_record(folder, form, signals):
    """Any bytes are samples. The first is the mark of a missing one."""
    bits, mark = (16, b"\x00\x80") if form.startswith("16") else (12, b"\x00\x08")
    data = np.random.default_rng(0).bytes(-(-FRAMES * signals * bits // 8) - 2)
    (folder / "r.dat").write_bytes(bytes(24 * ("+" in form)) + mark + data)
    lines = [
        f"r {signals} 360 {FRAMES} 06:10:13 ",
        *(f"r.dat {form} {own}" for own in FIELDS[:signals]),
        "# x",
    ]
    (folder / "r.hea").write_bytes("\r\n".join(lines).encode())
    return folder / "r.hea"


@pytest.mark.parametrize("signals", [1, 2, 3])
@pytest.mark.parametrize("form", ["16", "16x1+24", "212", "212+24"])
def test_a_plain_record_is_read_as_wfdb_reads_it(tmp_path, form, signals):
    path = random_record(tmp_path, form, signals)
    header, theirs = plain_header(path.read_bytes()), wfdb.read_header(path)
    assert [(s.name, s.units) for s in header.signals] == [(s.name, s.units) for s in theirs.signals]
    expected = np.array(wfdb.read_record(path, layout="expanded").signals.values)
    assert np.isnan(expected[0, 0])
    wanted = list(range(signals))[::-1]
    for start, stop in ((0, FRAMES), (1, 2), (33, 100), (100, FRAMES)):
        np.testing.assert_array_equal(
            plain_values(path, header, wanted, start, stop), expected[wanted, start:stop]
        )


@pytest.mark.parametrize("form", ["80", "16x2", "16:3"])
def test_other_kinds_are_left_to_wfdb(tmp_path, form):
    assert plain_header(random_record(tmp_path, form, 1).read_bytes()) is None


def test_a_long_record_stays_on_disk_and_is_still_checked(tmp_path, monkeypatch):
    monkeypatch.setattr(wfdb_files, "LONG_FROM", 1)
    monkeypatch.setattr(on_disk, "_VALUES_AT_ONCE", 50)
    path = random_record(tmp_path, "212", 3)
    whole, stored = read_wfdb(path).signal, read_wfdb(path, leave_on_disk=True)
    assert isinstance(stored.signal, on_disk.OnDisk)
    np.testing.assert_array_equal(stored.signal[:, 7:90], whole[:, 7:90])
    np.testing.assert_array_equal(stored.in_memory().signal, whole)

    path.write_bytes(path.read_bytes().replace(b"0 0 0 V1", b"0 1 0 V1"))
    with pytest.raises(InputError, match="checksum"):
        read_wfdb(path, leave_on_disk=True)
    (tmp_path / "r.dat").write_bytes(b"short")
    with pytest.raises(InputError, match="cut off"):
        stored.signal[:, :10]
