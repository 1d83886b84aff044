"""Create a git and DVC project that holds its own copy of the code, so that its results stay reproducible."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from ecgpipe.errors import InputError
from ecgpipe.fingerprint import PACKAGE
from ecgpipe.git import git

# A wheel carries the project's files inside the package. In a checkout they lie beside it.
TEMPLATE = PACKAGE / "_template" if (PACKAGE / "_template").is_dir() else PACKAGE.parent
_FILES = (
    "stages",
    "dvc.yaml",
    "params.yaml",
    ".dvc/config",
    ".dvc/.gitignore",
    ".dvcignore",
    ".gitattributes",
    ".gitignore",
    "data/.gitignore",
)
_WRITTEN_LATER = (".git", ".dvc", "dvc.lock", "metrics", "data")


def edit_params(folder: Path, change: Callable[[Any], None]) -> None:
    """Change params.yaml, keeping its comments."""
    yaml = YAML()
    yaml.width = 200
    params = yaml.load(folder / "params.yaml")
    change(params)
    with (folder / "params.yaml").open("w", encoding="utf-8", newline="\n") as file:
        yaml.dump(params, file)


def _copy(source: Path, target: Path) -> None:
    """Contents only: the modes of a read-only install would make a read-only project."""
    if source.is_dir():
        for child in source.iterdir():
            if child.name not in ("__pycache__", "_template"):
                _copy(child, target / child.name)
    else:
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)


def init_project(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Nothing was changed.")
    taken = [name for name in ("ecgpipe", *_FILES, *_WRITTEN_LATER) if (folder / name).exists()]
    if taken:
        raise InputError(
            f"{folder} already holds {', '.join(taken)}. Nothing was changed. Choose a new folder."
        )
    if not shutil.which("git"):
        raise InputError("git is needed to make a project, and it is not installed.")
    _copy(PACKAGE, folder / "ecgpipe")
    for name in _FILES:
        _copy(TEMPLATE / name, folder / name)
    edit_params(folder, lambda params: params.update(bundled={}))

    # `dvc exp run` needs a commit to start from, also on a machine where git knows no author.
    known = git(folder, "var", "GIT_AUTHOR_IDENT").returncode == 0
    author = () if known else ("-c", "user.name=ecgpipe", "-c", "user.email=")
    for step in (
        ("init",),
        ("add", "ecgpipe", *_FILES),
        (*author, "commit", "-m", "Start an ecgpipe project"),
    ):
        if (result := git(folder, *step)).returncode:
            raise InputError(f"The files are in {folder}, but git failed: {result.stderr.strip()}")
