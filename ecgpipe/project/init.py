"""Create a git and DVC project: its stages, its settings, and the pinned requirement that they depend on."""

import json
import shutil
from collections.abc import Callable
from importlib.metadata import distribution, version
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from ecgpipe.errors import InputError
from ecgpipe.fingerprint import PACKAGE
from ecgpipe.git import git
from ecgpipe.output import write_text

# A wheel carries the project's files inside the package. In a checkout they lie beside it.
TEMPLATE = PACKAGE / "_template" if (PACKAGE / "_template").is_dir() else PACKAGE.parent
# The other stages build the models that the package ships.
STAGES = (
    "plan",
    "watch",
    "download",
    "segment",
    "split",
    "train",
    "evaluate",
    "champion",
    "compare",
    "report",
)
_COPIED = (
    *(f"stages/{name}.py" for name in ("__init__", *STAGES)),
    "stages/confusion.json",
    "dvc.yaml",
    "params.yaml",
    ".dvc/config",
    ".dvc/.gitignore",
    ".dvcignore",
    ".gitattributes",
    "data/.gitignore",
)
_WRITTEN = {
    ".gitignore": """\
# Recordings must not reach git by accident, so it ignores every file and folder here that is not named below.
/*
!/.dvc/
!/.dvcignore
!/.git?*
!/data/
!/learners/
!/metrics/
!/stages/
!/*.dvc
!/*.md
!/*.py
!/dvc.lock
!/dvc.yaml
!/params.yaml
!/requirements.txt
!/watched.json
__pycache__/
""",
    "learners/__init__.py": '"""Your own learners, one module each, named as their blocks in params.yaml."""\n',
    "watched.json": '{\n  "watched": {}\n}\n',
}
_WRITTEN_LATER = (".git", ".dvc", "dvc.lock", "metrics", "data", "stages", "learners")
_NUMERICAL_LIBRARIES = ("numba", "numpy", "pandas", "scikit-learn", "scipy", "wfdb")


def _edit_yaml(path: Path, change: Callable[[Any], None]) -> None:
    yaml = YAML()
    yaml.width = 200
    yaml.indent(sequence=4, offset=2)
    document = yaml.load(path)
    change(document)
    with path.open("w", encoding="utf-8", newline="\n") as file:
        yaml.dump(document, file)


def edit_params(folder: Path, change: Callable[[Any], None]) -> None:
    """Change params.yaml, keeping its comments."""
    _edit_yaml(folder / "params.yaml", change)


def _for_a_project(pipeline: Any) -> None:
    for name in [name for name in pipeline["stages"] if name not in STAGES]:
        del pipeline["stages"][name]
    pipeline["stages"]["plan"]["deps"] = ["requirements.txt", "stages", "learners"]


def requirements() -> str:
    origin = json.loads(distribution("ecgpipe").read_text("direct_url.json") or "{}")
    commit = origin.get("vcs_info", {}).get("commit_id")
    lines = [
        "# Every stage depends on this file. To upgrade, install the new version and change its pin here.",
        "# ecgpipe is on no package index. Install it from its repository before you install this file.",
        f"ecgpipe=={version('ecgpipe')}" + (f"  # commit {commit}" if commit else ""),
        *(f"{name}=={version(name)}" for name in _NUMERICAL_LIBRARIES),
    ]
    return "\n".join(lines) + "\n"


def init_project(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Nothing was changed.")
    written = {**_WRITTEN, "requirements.txt": requirements()}
    taken = [name for name in (*_WRITTEN_LATER, *_COPIED, *written) if (folder / name).exists()]
    if taken:
        shown = ", ".join(dict.fromkeys(name.partition("/")[0] for name in taken))
        raise InputError(f"{folder} already holds {shown}. Nothing was changed. Choose a new folder.")
    if not shutil.which("git"):
        raise InputError("git is needed to make a project, and it is not installed.")
    # Contents only: the modes of a read-only install would make a read-only project.
    for name, text in ({name: (TEMPLATE / name).read_text("utf-8") for name in _COPIED} | written).items():
        write_text(folder / name, text)
    edit_params(folder, lambda params: params.pop("bundled"))
    _edit_yaml(folder / "dvc.yaml", _for_a_project)

    # `dvc exp run` needs a commit to start from, also on a machine where git knows no author.
    known = git(folder, "var", "GIT_AUTHOR_IDENT").returncode == 0
    author = () if known else ("-c", "user.name=ecgpipe", "-c", "user.email=")
    for step in (
        ("init",),
        ("add", *_COPIED, *written),
        (*author, "commit", "-m", "Start an ecgpipe project"),
    ):
        if (result := git(folder, *step)).returncode:
            raise InputError(f"The files are in {folder}, but git failed: {result.stderr.strip()}")
