import pytest

from ecgpipe.errors import InputError
from ecgpipe.sources.manifest_file import Entry, read_manifest

CLEAN = """file,patient,label,split,fs
ecg/a.csv,P01,MI,train,250
ecg/b.csv,P01,MI,train,511.25
ecg/rec,007,healthy,validation,
ecg/é.csv,Zoë K,healthy,,
"""


@pytest.fixture
def read(tmp_path):
    (tmp_path / "ecg").mkdir()
    for name in ("a.csv", "b.csv", "c.csv", "é.csv", "rec.hea", "rec.dat"):
        (tmp_path / "ecg" / name).touch()

    def read(text):
        (tmp_path / "manifest.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_manifest(tmp_path / "manifest.csv")

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace("511.25", "511,25 Hz"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , ").replace("/", "\\"),
        CLEAN.replace("file,patient,label,split,fs", "My study\n\nFile,PATIENT,Label,Split,fs (Hz),notes"),
        CLEAN.replace("b.csv,P01,MI,train", "b.csv,p01 ,mi,TRAINING"),
        CLEAN.replace("b.csv,P01,MI,train", "b.csv,P01,MI,"),
        CLEAN.replace("validation,\n", "val\n,,,,\n# a note\n"),
    ],
)
def test_ways_to_save_one_manifest(read, tmp_path, text):
    assert read(text) == [
        Entry(tmp_path / "ecg/a.csv", "P01", ("MI",), "train", 250),
        Entry(tmp_path / "ecg/b.csv", "P01", ("MI",), "train", 511.25),
        Entry(tmp_path / "ecg/rec", "007", ("healthy",), "validation", None),
        Entry(tmp_path / "ecg/é.csv", "Zoë K", ("healthy",), None, None),
    ]


def test_accents_match_in_either_unicode_form(read):
    assert read(CLEAN.replace("é", "e\u0301"))[-1].file.is_file()


def test_similar_names_that_differ_stay_apart(read):
    entries = read("file,patient,label\necg/a.csv,1-11,ST+\necg/b.csv,11-1,ST-\necg/c.csv,111,none\n")
    assert [(entry.patient, *entry.labels) for entry in entries] == [
        ("1-11", "ST+"),
        ("11-1", "ST-"),
        ("111", "none"),
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("ecg/c.csv,7.0,MI", "Rows 4, 6: '007' and '7.0' may be one patient"),
        ("ecg/c.csv,P-1,MI", "Rows 2, 6: 'P01' and 'P-1' may be one patient"),
        ("ecg/c.csv,P02,M.I.", "Rows 2, 6: 'MI' and 'M.I.' may be one label"),
        ("ecg/c.csv,P02,A\necg/rec.dat,P03,a", "Rows 6, 7: 'A' and 'a' may be one label"),
        ("ecg/c.csv,1.23E+11,MI", "Row 6: a spreadsheet has rounded"),
        ("ecg/c.csv,P02,NA", "Row 6: the label 'NA' usually stands for a missing value"),
        ("ecg/c.csv,,MI", "Row 6: there is no patient"),
        ("ecg/c.csv,p01,MI,test", "Rows 2, 3, 6: patient 'P01' is in more than one split"),
        ("ecg/c.csv,P02,MI,holdout", "Row 6: the split must be"),
        ("ecg/c.csv,P02,MI,test,1.000", "Row 6: fs must be"),
        ("ecg/c.csv,P02,MI,test,511,25", "Row 6: there are more cells than columns"),
        ('ecg/c.csv,P02,"MI\necg/d.csv,P03,MI', "Row 6: a cell runs over several lines"),
        ("\necg/d.csv,P02,MI", "Row 7: there is no file ecg/d.csv"),
        ("./ecg/../ecg/a.csv,P02,MI", "Rows 2, 6: ecg/a.csv is listed more than once"),
        ("ecg/rec.dat,P02,MI", "Rows 4, 6: ecg/rec is listed more than once"),
    ],
)
def test_what_could_leak_or_mislabel_is_refused_with_its_rows(read, row, message):
    with pytest.raises(InputError) as caught:
        read(CLEAN + row)
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("file,patient,label\n", "lists no recordings"),
        ("ecg/a.csv,P01,MI\n", "needs a header row"),
        (CLEAN.replace("patient", "patient_id"), "If 'patient_id' is that column"),
        (CLEAN.replace("split", "spilt"), "call it 'split'"),
        (CLEAN.replace("split", "label"), "two columns called 'label'"),
        (CLEAN.encode("cp1252"), "not UTF-8"),
    ],
)
def test_a_bad_header_or_file(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_a_cell_may_hold_several_labels_in_any_order_and_case(read):
    entries = read(
        "file,patient,labels\necg/a.csv,1,MI; CD\necg/b.csv,2,cd|MI|\necg/c.csv,3,None\necg/rec,4,CD\n"
    )
    assert [entry.labels for entry in entries] == [("CD", "MI"), ("CD", "MI"), (), ("CD",)]
