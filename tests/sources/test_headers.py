import hashlib
from contextlib import chdir

import numpy as np
import pytest
from scipy.io import savemat

from ecgpipe import load_study
from ecgpipe.errors import InputError
from ecgpipe.sources.kinds import source_of
from tests.projects import make_project, prepare, write_labelled_cohort

SINUS, FIBRILLATION, BLOCK, OTHER = 426783006, 164889003, 59118001, 164934002
CLASSES = {"fibrillation": FIBRILLATION, "block": [BLOCK, 713427006], "sinus": [SINUS]}
COUNTS = np.random.default_rng(0).integers(-900, 900, (2, 1000)).astype(np.int16)
RECORDS = {
    "georgia/g1/E00001": f"#Dx: {SINUS}",
    "georgia/g1/E00002": f"# Dx: {BLOCK}, {FIBRILLATION}\r",
    "georgia/g2/E00003": f"#Dx: {OTHER}",
    "georgia/g2/E00004": "#Dx: Unknown",
    "cpsc/A0001": f"#Dx: {BLOCK}",
}


def write(folder, records):
    """Records in the form of the Challenge 2020."""
    for record, diagnoses in records.items():
        path = folder / record
        path.parent.mkdir(parents=True, exist_ok=True)
        savemat(f"{path}.mat", {"val": COUNTS}, format="4")
        signals = "".join(f"{path.name}.mat 16+24 1000/mV 16 0 0 0 0 {lead}\n" for lead in ("I", "II"))
        top = f"{path.name}.mat 2 500 1000 05-May-2020 14:50:55\n"
        path.with_suffix(".hea").write_text(f"{top}{signals}#Age: 74\n{diagnoses}\n#Rx: Unknown\n")
    return folder


def publish(folder):
    files = [file for file in folder.rglob("*") if file.is_file()]
    sums = (
        f"{hashlib.sha256(f.read_bytes()).hexdigest()} {f.relative_to(folder).as_posix()}\n" for f in files
    )
    (folder / "SHA256SUMS.txt").write_text("".join(sums))


def catalogue(**settings):
    return source_of({"kind": "headers", "classes": CLASSES} | settings, "source").catalogue()


def labels(**settings):
    return {item.record.rpartition("/")[2]: item.labels for item in catalogue(**settings).items}


@pytest.fixture
def folder(tmp_path):
    return str(write(tmp_path / "own", RECORDS))


@pytest.fixture
def physionet(tmp_path, monkeypatch):
    monkeypatch.setenv("ECGPIPE_MIRROR", str(tmp_path / "mirror"))
    monkeypatch.setenv("ECGPIPE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "mirror"


def test_codes_become_labels(folder, capsys):
    first_that_fits = {"A0001": ("block",), "E00001": ("sinus",), "E00002": ("fibrillation",)}
    assert labels(watch=folder) == first_that_fits
    notes = capsys.readouterr().err
    assert "Left out 1 records" in notes and "713427006" in notes
    assert labels(watch=folder, otherwise="other") == first_that_fits | {"E00003": ("other",)}
    several = labels(watch=folder, several_labels=True, under="georgia/")
    assert several == {"E00001": ("sinus",), "E00002": ("fibrillation", "block"), "E00003": ()}


def test_only_the_chosen_part_of_a_database_is_downloaded(physionet, tmp_path):
    publish(write(physionet / "challenge-2020/1.0.2", RECORDS))
    listed = catalogue(database="challenge-2020", version="1.0.2", under="georgia")
    listed.fetch()
    assert sorted(path.name for path in (tmp_path / "cache").rglob("*.mat")) == ["E00001.mat", "E00002.mat"]
    np.testing.assert_allclose(listed.read(listed.items[0]).signal, COUNTS / 1000, atol=1e-6)


def test_records_that_may_be_one_person_share_a_patient(physionet, tmp_path):
    (physionet / "ptb-xl/1.0.3").mkdir(parents=True)
    (physionet / "ptb-xl/1.0.3/ptbxl_database.csv").write_text("ecg_id,patient_id\n1,7.0\n2,7.0\n3,8.0\n")
    publish(physionet / "ptb-xl/1.0.3")
    people = [
        {"ptb-xl/HR00001", "ptb-xl/HR00002"},
        {"ptb-xl/HR00003"},
        {"ptb/S0001", "ptb/S0002"},
        {"chapman/JS00001", "ningbo/JS00001"},
        {"patient7/a", "patient7/b"},
        {"c", "d"},
        {"S0003"},
        {"S0004"},
    ]
    write(tmp_path / "own", dict.fromkeys(set().union(*people), f"#Dx: {SINUS}"))
    found = {}
    for item in catalogue(
        watch=str(tmp_path / "own"), classes={"sinus": SINUS}, patients={"c": "x", "d": "x"}
    ).items:
        found.setdefault((item.cohort, item.patient), set()).add(item.record)
    assert sorted(map(sorted, found.values())) == sorted(map(sorted, people))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"under": "georgai"}, "no record under 'georgai'. Did you mean 'georgia'"),
        ({"classes": {"sinus": SINUS + 1}}, f"a code of 'sinus'. Did you mean '{SINUS}'"),
        ({"patients": {"A0001": "p1"}}, "no record 'A0001'. Did you mean 'cpsc/A0001'"),
    ],
)
def test_mistakes_are_named(folder, settings, cause):
    with pytest.raises(InputError, match=cause):
        catalogue(watch=folder, **settings)


def test_a_study_sets_aside_the_records_that_have_no_signals(physionet, tmp_path):
    database = physionet / "db/1.0.0"
    write_labelled_cohort(database, 16)
    for number, header in enumerate(sorted(database.glob("*.hea"))):
        header.write_text(f"{header.read_text()}#Dx: {SINUS if number % 2 else FIBRILLATION}\n")
    (database / "sim000.hea").write_text(f"sim000 0 250 0\n#Dx: {SINUS}\n")
    (database / "sim001.dat").unlink()
    publish(database)
    classes = {"sinus": SINUS, "fibrillation": FIBRILLATION}
    source = {"kind": "headers", "database": "db", "version": "1.0.0", "classes": classes}
    project = make_project(tmp_path / "project", {"coded": {"source": source}}, ["backprop"])
    prepare(project, "coded")
    set_aside = (project / "data/beats/coded/set_aside.csv").read_text()
    assert "sim000,It holds no signals" in set_aside and "sim001.dat does not exist" in set_aside
    with chdir(project):
        assert len(set(load_study("coded").groups)) == 14


def test_a_folder_without_records_or_diagnoses(tmp_path):
    with pytest.raises(InputError, match="no WFDB record"):
        catalogue(watch=str(tmp_path))
    with pytest.raises(InputError, match="line of diagnoses"):
        catalogue(watch=str(write(tmp_path, {"a": "# 69 M"})))
