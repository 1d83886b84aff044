"""Every stage of `infarction` on the mirror's records, and on 21,799 made by copying them.

The copies are for timing only: one recording stands under many patients, so their scores mean nothing.
`python -m benchmarks scale` takes about ten minutes and 8 GB of disk.
"""

import hashlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.common import Row, command, mirror
from ecgpipe.params import load_params
from ecgpipe.project.init import edit_params, init_project

ALL_RECORDS = 21_799
DATABASE = "ptb-xl/1.0.3"


def replicate(target: Path) -> None:
    source, sums = mirror() / DATABASE, []

    def put(name: str, content: bytes) -> None:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (target / name).write_bytes(content)
        sums.append(f"{hashlib.sha256(content).hexdigest()} {name}\n")

    table = pd.read_csv(source / "ptbxl_database.csv")
    copies = table.iloc[[number % len(table) for number in range(ALL_RECORDS)]].reset_index(drop=True)
    rounds = copies.index // len(table)
    for number, name in zip(rounds, copies["filename_lr"], strict=True):
        for suffix in (".hea", ".dat"):
            put(f"copy{number}/{name}{suffix}", (source / f"{name}{suffix}").read_bytes())
    copies["ecg_id"], copies["patient_id"] = copies.index + 1, copies["patient_id"] + rounds * 100_000
    copies["filename_lr"] = "copy" + rounds.astype(str) + "/" + copies["filename_lr"]
    put("ptbxl_database.csv", copies.to_csv(index=False).encode())
    put("scp_statements.csv", (source / "scp_statements.csv").read_bytes())
    (target / "SHA256SUMS.txt").write_text("".join(sums))


def time_stages(folder: Path, source: Path, limit: int | None) -> dict[str, tuple[float, float]]:
    def one_study(params):
        params["studies"] = {"infarction": params["studies"]["infarction"]}
        params["studies"]["infarction"]["source"]["ecg_id_below"] = limit

    init_project(folder)
    edit_params(folder, one_study)
    learners = [f"train {name}" for name in load_params(folder / "params.yaml").learners]
    variables = {"ECGPIPE_MIRROR": str(source), "ECGPIPE_CACHE": str(folder / "downloads")}
    return {
        stage: command(
            "python",
            "-m",
            *f"stages.{stage}".split(),
            *["infarction"][: stage != "report"],
            folder=folder,
            **variables,
        )
        for stage in ("download", "segment", "split", *learners, "champion", "compare", "report")
    }


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        replicate(Path(scratch, "mirror", DATABASE))
        small = time_stages(Path(scratch, "small"), mirror(), 2000)
        large = time_stages(Path(scratch, "large"), Path(scratch, "mirror"), None)
    for stage, (seconds, megabytes) in large.items():
        note = f"{megabytes:,.0f} MB. With an eleventh: {small[stage][0]:.1f} s, {small[stage][1]:,.0f} MB"
        yield Row(stage, f"{ALL_RECORDS:,} records", seconds, note=note)
