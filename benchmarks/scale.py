"""Every stage of the largest studies, on as many records as all of PTB-XL and all of Challenge 2017 have.

The mirror's records are copied to make up the numbers. The copies are for timing only: one recording stands
under many patients, so their scores mean nothing. `python -m benchmarks scale` needs 8 GB of disk.
"""

import hashlib
import tempfile
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

import pandas as pd

from benchmarks.common import Row, command, mirror
from ecgpipe.params import read_params
from ecgpipe.project.init import edit_params, init_project

STUDIES = ("arrhythmia", "rhythm", "diagnosis", "infarction")
PTBXL, CHALLENGE = "ptb-xl/1.0.3", "challenge-2017/1.0.0"


def write_database(target: Path, files: Iterator[tuple[str, bytes]]) -> None:
    sums = []
    for name, content in files:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (target / name).write_bytes(content)
        sums.append(f"{hashlib.sha256(content).hexdigest()} {name}\n")
    (target / "SHA256SUMS.txt").write_text("".join(sums))


def copied(source: Path, originals: list[str], names: list[str], signal: str) -> Iterator[tuple[str, bytes]]:
    """Each of `names` gets the signal of one of the `originals`."""
    for name, original in zip(names, cycle(originals)):
        header = (source / f"{original}.hea").read_text().replace(Path(original).name, Path(name).name)
        yield f"{name}.hea", header.encode()
        yield f"{name}{signal}", (source / f"{original}{signal}").read_bytes()


def all_of_ptbxl() -> Iterator[tuple[str, bytes]]:
    source = mirror() / PTBXL
    yield from ((name, (source / name).read_bytes()) for name in ("ptbxl_database.csv", "scp_statements.csv"))
    names = pd.read_csv(source / "ptbxl_database.csv")["filename_lr"].tolist()
    yield from copied(source, [name for name in names if (source / f"{name}.hea").is_file()], names, ".dat")


def all_of_challenge() -> Iterator[tuple[str, bytes]]:
    source = mirror() / CHALLENGE
    table = (source / "REFERENCE-v3.csv").read_bytes()
    yield "REFERENCE-v3.csv", table
    names = [f"training/{line[:3]}/{line[:6]}" for line in table.decode().split()]
    yield from copied(source, [name for name in names if (source / f"{name}.hea").is_file()], names, ".mat")


def without_limits(block: object) -> None:
    if isinstance(block, dict):
        block.update({name: None for name in ("ecg_id_below", "number_below") if name in block})
        for inner in block.values():
            without_limits(inner)


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        source, folder = Path(scratch, "mirror"), Path(scratch, "project")
        write_database(source / PTBXL, all_of_ptbxl())
        write_database(source / CHALLENGE, all_of_challenge())
        for name in ("mitdb", "svdb", "nstdb"):
            (source / name).symlink_to(mirror() / name)
        init_project(folder)
        edit_params(folder, without_limits)
        variables = {"ECGPIPE_MIRROR": str(source), "ECGPIPE_CACHE": str(folder / "downloads")}
        learners = read_params(folder / "params.yaml").learners
        stages = [f"{stage} {name}" for stage in ("train", "evaluate") for name in learners]
        for study in STUDIES:
            runs = {
                stage: command("python", "-m", *f"stages.{stage}".split(), study, folder=folder, **variables)
                for stage in ("download", "segment", "split", *stages, "champion", "compare")
            }
            slowest, largest = (max(runs, key=lambda stage: runs[stage][at]) for at in (0, 1))
            note = f"Slowest: {slowest}, {runs[slowest][0]:.0f} s. Largest: {largest}, {runs[largest][1]:,.0f} MB"
            yield Row(
                study,
                "every stage, one after another",
                sum(seconds for seconds, _ in runs.values()),
                note=note,
            )
