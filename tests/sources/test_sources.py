"""The built-in studies' records, on real data."""

from collections import Counter

import pytest

from ecgpipe.datasets.study import Study
from ecgpipe.params import read_params
from ecgpipe.records.simulate import write_cohort
from ecgpipe.sources.annotated import Annotated
from ecgpipe.sources.patients import patient_of
from tests.conftest import ROOT


@pytest.fixture
def listed(mirror, monkeypatch):
    monkeypatch.setenv("ECGPIPE_MIRROR", str(mirror))

    def listed(study, source=None):
        sources = Study(**read_params(ROOT / "params.yaml").studies[study]).named_sources
        return sources[source or next(iter(sources))].catalogue().items

    return listed


def labels(items):
    return Counter(label for item in items for label in item.labels)


def test_diagnosis(listed):
    items = listed("diagnosis")
    assert labels(items) == {"NORM": 1051, "MI": 370, "STTC": 467, "CD": 410, "HYP": 215}
    assert sum(item.split == "test" for item in items) == 484


def test_infarction_is_set_against_every_other_record(listed):
    assert labels(listed("infarction")) == {"infarction": 370, "other": len(listed("diagnosis")) - 370}


def test_rhythm(listed):
    items = listed("rhythm")
    assert Counter(item.split for item in items) == {"development": 3750, "test": 1249}
    assert labels(items)["normal"] == len(listed("arrhythmia", "handheld"))


def test_arrhythmia(listed):
    items = listed("arrhythmia", "mitdb")
    assert Counter(item.split for item in items) == {"development": 21, "test": 22}
    assert {item.record for item in items}.isdisjoint({"102", "104", "107", "201", "217"})
    items = listed("arrhythmia", "svdb")
    assert len(items) == 53
    assert all((item.split == "test") == (int(item.record) % 3 == 0) for item in items)


def test_holter_knows_which_records_are_one_person(listed):
    items = listed("holter")
    assert labels(items) == {"normal": 10, "supraventricular": 13, "st_t_change": 33, "sudden_death": 23}
    assert len({item.patient for item in items}) == 76


def test_records_that_a_databases_own_list_leaves_out_are_not_taken(tmp_path):
    write_cohort(tmp_path, patients=2, seconds=30)
    write_cohort(tmp_path / "x_copies", patients=2, seconds=30)
    source = Annotated(kind="annotated", watch=str(tmp_path))
    assert len(source.catalogue().items) == 4
    (tmp_path / "RECORDS").write_text("sim000\nsim001\n")
    assert [item.record for item in source.catalogue().items] == ["sim000", "sim001"]


def test_every_beat_symbol_of_the_aami_classes_is_kept():
    assert set("".join(Annotated(kind="annotated", watch=".").classes.values())) == set("NLRBejAaJSnVErF")


@pytest.mark.parametrize(
    ("record", "database", "comment", "patient"),
    [
        ("201", "mitdb", "", ("mitdb", "201+202")),
        ("201", None, "", ("", "201")),
        ("x_mitdb/x_108", "mitdb", "", ("mitdb", "108")),
        ("x_mitdb/x_108", None, "", ("", "108")),
        ("sel803", "qtdb", "", ("svdb", "803")),
        ("sele0121", "qtdb", "", ("edb", "e0118+e0119+e0121+e0122")),
        ("119e_6", "nstdb", "", ("mitdb", "119")),
        ("s20272", "ltstdb", "", ("ltstdb", "s027")),
        ("patient007/s0026", None, "", ("", "patient007")),
        ("I02", "incartdb", "# patient 1", ("incartdb", "patient 1")),
    ],
)
def test_patients_of_annotated_records(tmp_path, record, database, comment, patient):
    (tmp_path / "header").write_text(f"record 1 250\n{comment}\n")
    assert patient_of(record, database, tmp_path / "header") == patient
