"""The built-in studies' records, on real data."""

from collections import Counter

import pytest

from ecgpipe.params import load_params
from ecgpipe.sources.patients import patient_of
from tests.conftest import ROOT


@pytest.fixture
def gather(mirror, monkeypatch, tmp_path):
    monkeypatch.setenv("ECGPIPE_MIRROR", str(mirror))
    studies = load_params(ROOT / "params.yaml").studies
    return lambda study: studies[study].source.gather(tmp_path, lambda done, total: None).items


def test_infarction(gather):
    items = gather("infarction")
    assert Counter(item.label for item in items) == {"normal": 1007, "infarction": 370}
    assert sum(item.split == "test" for item in items) == 348


def test_arrhythmia_fetches_only_its_own_records(gather, tmp_path):
    items = gather("arrhythmia")
    assert Counter(item.split for item in items) == {None: 21, "test": 22}
    assert {path.stem for path in tmp_path.iterdir()}.isdisjoint({"102", "104", "107", "201", "217"})


def test_holter_knows_which_records_are_one_person(gather):
    items = gather("holter")
    expected = {"normal": 10, "supraventricular": 13, "st_t_change": 33, "sudden_death": 23}
    assert Counter(item.label for item in items) == expected
    assert len({item.patient for item in items}) == 76


@pytest.mark.parametrize(
    ("record", "database", "comment", "patient"),
    [
        ("201", "mitdb", "", "201+202"),
        ("201", None, "", "201"),
        ("s20272", "ltstdb", "", "s027"),
        ("patient007/s0026", None, "", "patient007"),
        ("I02", "incartdb", "# patient 1", "patient 1"),
    ],
)
def test_patients_of_annotated_records(tmp_path, record, database, comment, patient):
    (tmp_path / "header").write_text(f"record 1 250\n{comment}\n")
    assert patient_of(record, database, tmp_path / "header") == patient
