from ecgpipe.records.read import recordings_in

SAMPLES = "time_s,ecg_mV,label\n0.000,0.1,N\n0.004,0.2,N\n"
LISTED = {
    "100.hea": "100 1 360 4\n100.dat 16 200 16 0 0 0 0 MLII\n",
    "broken.hea": "",
    "day 2/empty.csv": "",
    "day 2/IM0001": "\0" * 128 + "DICM",
    "day 2/WALK.CSV": SAMPLES,
    "joined.hea": "joined/2 1 360 8\npart1 4\n~ 4\n",
    "night.edf": "0       ",
    "walk.txt.gz": "",
}
PASSED_OVER = {
    "100.atr": "",
    "100.dat": "",
    "100annotations.txt": "0:00.050 18 +\n",
    "broken.dat": "",
    "part1.hea": "part1 1 360 4\nshared.dat 16 200 16 0 0 0 0 MLII\n",
    "shared.dat": "",
    ".hidden/walk.csv": SAMPLES,
    "._walk.csv": "",
    "~$book.xlsx": "",
    "README.txt": "About these files",
    "RECORDS": "100\n",
    "SHA256SUMS.txt": "",
    "photo.png": "",
    "cohort.csv": "Our cohort\nFile;Patient;Label\nnight.edf;1;MI\n",
    "results/beats.csv": "sample,time_s,label\n77,0.214,N\n370,1.028,N\n",
}


def test_each_recording_is_listed_once_and_nothing_else(tmp_path):
    for name, text in (LISTED | PASSED_OVER).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    assert recordings_in(tmp_path) == sorted(tmp_path / name for name in LISTED)
