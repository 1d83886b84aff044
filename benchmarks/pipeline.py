"""The waits of everyday work, in a copy of this checkout's finished project."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import ROOT, Row, command
from ecgpipe.project.init import edit_params


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "project")
        shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns(".venv", ".*_cache", "cache", "tmp"))
        command("ecgpipe", "repro", folder=folder)
        for tool in ("dvc", "ecgpipe"):
            yield Row(f"{tool} repro", "nothing to do", command(tool, "repro", folder=folder, repeats=3)[0])
        yield Row(
            "ecgpipe results HEAD", "", command("ecgpipe", "results", "HEAD", folder=folder, repeats=3)[0]
        )
        yield Row(
            "Start-up of a stage",
            "train --help",
            command("python", "-m", "stages.train", "ga", "--help", folder=folder, repeats=3)[0],
        )
        edit_params(folder, lambda params: params["learners"]["ga"].update(random_state=1))
        for study in ("arrhythmia", "rhythm", "diagnosis", "infarction"):
            seconds, _ = command("ecgpipe", "repro", f"champion@{study}", folder=folder)
            yield Row(f"ecgpipe repro champion@{study}", "one changed ga parameter", seconds)
        yield Row("ecgpipe demo", "compiled code cached", command("ecgpipe", "demo")[0])
        cold = command("ecgpipe", "demo", XDG_CACHE_HOME=str(Path(scratch, "empty")))[0]
        yield Row("ecgpipe demo", "the first run ever", cold)
