"""Tell DVC which folders hold the user's own files.

DVC has no optional dependency, so dvc.yaml cannot take them from the studies. It reads watched.json instead.
"""

import re
import subprocess
import sys
from pathlib import Path

from ecgpipe.datasets.study import Study
from ecgpipe.errors import InputError
from ecgpipe.git import git
from ecgpipe.output import read_json, write_json
from ecgpipe.params import Params
from ecgpipe.pipeline.watch import NO_FOLDER, WATCHED, watch
from ecgpipe.settings import check


def update_watched(params: Params) -> list[str]:
    """Lists the studies' own folders for dvc.yaml, and keeps them out of git. Returns the new entries' names."""
    before = read_json(WATCHED)["watched"] if WATCHED.is_file() else {}
    studies = {name: check(Study, block, f"studies.{name}") for name, block in params.studies.items()}
    now = {
        f"{name}-{number}" if number else name: {"study": name, "number": number, "folder": folder}
        for name, study in studies.items()
        for number, folder in enumerate(study.folders or [NO_FOLDER])
    }
    if now != before:
        write_json(WATCHED, {"watched": now})
    for study in studies.values():
        for source in [*study.named_sources.values(), *study.external.values()]:
            if source.folder and not source.simulated:
                _keep_out_of_git(source.folder)
    return [name for name in now if now[name] != before.get(name)]


def _keep_out_of_git(folder: str) -> None:
    """git exits with 1 for a path inside the project that it does not ignore."""
    if git(Path(), "check-ignore", "--quiet", "--no-index", "--", folder).returncode == 1:
        pattern = re.sub(
            r"([\\*?\[])", r"\\\1", Path(folder).resolve().relative_to(Path.cwd().resolve()).as_posix()
        )
        with Path(".gitignore").open("a", encoding="utf-8", newline="\n") as file:
            file.write(f"\n/{pattern}\n")


def record_in_lock(names: list[str]) -> None:
    """The DVC that runs this stage read dvc.yaml before these watch stages existed, so it will not run them."""
    for name in names:
        watch(name)
    command = [sys.executable, "-m", "dvc", "--wait-for-lock", "commit", "--force", "--quiet"]
    done = subprocess.run([*command, *(f"watch@{name}" for name in names)], capture_output=True, text=True)
    if done.returncode:
        raise InputError(f"DVC could not record the watched folders: {done.stderr.strip()}")
